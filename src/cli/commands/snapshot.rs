//! `stateguard snapshot`

use crate::{
    cli::{Answer, Context},
    error::Result,
    guard::Guard,
    history::EntryId,
    report,
};

/// Pin the current good version, so that it is never pruned
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  stateguard snapshot -m "before the rewrite"
  stateguard snapshot --unpin 12"#)]
pub struct Args {
    /// A note to keep with it
    #[arg(short = 'm', long = "message", value_name = "NOTE")]
    note: Option<String>,
    /// Release this backup's pin instead
    #[arg(long, value_name = "ID", conflicts_with = "note")]
    unpin: Option<EntryId>,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        for guarded in if self.unpin.is_some() {
            vec![context.guarded_file()?]
        } else {
            context.workspace()?.1
        } {
            let entry = Guard::new(guarded.clone()).pin(self.note.as_deref(), self.unpin)?;
            context.report(
                &entry.to_json(&guarded.path),
                &report::entry::describe(&entry, &context.audience(&guarded), 0),
            )?;
        }
        Ok(Answer::Yes)
    }
}
