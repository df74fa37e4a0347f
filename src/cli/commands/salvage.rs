//! `stateguard salvage`

use crate::{
    cli::{Answer, Context, writing},
    error::Result,
    guard::Recovery,
    history::EntryId,
};

/// Apply only the harmless part of a rejected write
///
/// It keeps what the write added or updated, puts back what it lost, and says what it left out. Work saved since
/// then stays.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard salvage --dry-run   See what would be kept
  stateguard salvage 17")]
pub struct Args {
    /// A rejected write; the latest by default
    id: Option<EntryId>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        writing::recover(context, Recovery::Salvage, self.id, self.dry_run)
    }
}
