//! `stateguard restore`

use crate::{
    cli::{Answer, Context, writing},
    commands::Recovery,
    error::Result,
    history::EntryId,
};

/// Put a kept version back
///
/// What it replaces is kept, so another restore undoes it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard restore                The last good version
  stateguard restore 12 --dry-run   See what going back to #12 would change")]
pub struct Args {
    /// A good version; the last one by default
    id: Option<EntryId>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        writing::recover(context, Recovery::Restore, self.id, self.dry_run)
    }
}
