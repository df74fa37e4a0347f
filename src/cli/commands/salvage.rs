//! `stateguard salvage`

use crate::{
    cli::{Answer, Context, writing},
    error::Result,
    guard::{Guard, Recovery, Selection},
    history::EntryId,
    report,
};

/// Apply only the harmless part of a rejected write
///
/// It keeps what the write added or updated, puts back what it lost, and says what it left out. Work saved since
/// then stays.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard salvage --dry-run   See what would be kept
  stateguard salvage 17
  stateguard salvage --all       Bring back all that `status` lists as missing")]
pub struct Args {
    /// A rejected write; the latest by default
    id: Option<EntryId>,
    /// All missing work, oldest first: from rejected and stale writes, and what git discarded
    #[arg(long, conflicts_with = "id")]
    all: bool,
    /// Let the missing work go, so that it is no longer reported; the file is not changed
    #[arg(long, conflicts_with_all = ["id", "all", "dry_run"])]
    dismiss: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        if self.dismiss {
            let guarded = context.guarded_file()?;
            let entry = Guard::new(guarded.clone()).dismiss_missing_work()?;
            let words = report::entry::describe(&entry, &context.audience(&guarded), 0);
            context.report(&entry.to_json(&guarded.path), &words)?;
            return Ok(Answer::Yes);
        }
        let selection = if self.all {
            Selection::All
        } else {
            self.id.into()
        };
        writing::recover(context, Recovery::Salvage, selection, self.dry_run)
    }
}
