//! `stateguard snapshot`

use crate::{
    cli::{Answer, Context, choice, each_file, output},
    commands,
    error::Result,
    guard::Guard,
    history::EntryName,
    report,
    text::count,
};

/// Keep the present version of each file for good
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
    unpin: Option<EntryName>,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let files = match self.unpin {
            Some(id) => vec![choice::file_to_unpin(context, id)?],
            None => context.workspace()?.1,
        };
        let sums_up = files.len() > 1 && !context.json;
        let mut pinned = 0;
        let outcome = each_file::run(context, &files, |guarded| {
            let mut guard = Guard::new(guarded.clone());
            let entry = commands::pin(
                &mut guard,
                self.note.as_deref(),
                self.unpin.map(|name| name.id),
            )?;
            pinned += 1;
            if sums_up {
                return Ok(());
            }
            context.report(
                &entry.to_json(&guarded.path),
                &report::entry::describe(&entry, &context.audience(guarded), 0),
            )
        });
        if sums_up && pinned > 0 {
            let files = count(pinned, "file");
            output::print(&format!("Pinned the last good version of {files}.\n"))?;
        }
        outcome.map(|()| Answer::Yes)
    }
}
