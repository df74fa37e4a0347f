//! `stateguard accept`

use crate::{
    cli::{Answer, Context, writing},
    commands::Recovery,
    error::Result,
    history::EntryName,
};

/// Keep a write that was undone or denied, because it was meant
///
/// What it replaces is pinned, so a restore undoes it. It also shows the line of configuration that would let
/// such a write stand from now on.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard accept            The latest
  stateguard accept kxqmb:17   That entry of the log")]
pub struct Args {
    /// A rejected write or a denied edit; the latest by default
    id: Option<EntryName>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        writing::recover(context, Recovery::Accept, self.id, self.dry_run)
    }
}
