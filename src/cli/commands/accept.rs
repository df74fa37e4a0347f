//! `stateguard accept`

use crate::{
    cli::{Answer, Context, writing},
    commands::Recovery,
    error::Result,
    history::EntryId,
};

/// Let a rejected write through after all
///
/// What it replaces is pinned, so a restore undoes it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard accept      The latest rejected write
  stateguard accept 17")]
pub struct Args {
    /// A rejected write; the latest by default
    id: Option<EntryId>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        writing::recover(context, Recovery::Accept, self.id, self.dry_run)
    }
}
