//! `stateguard show`

use std::io::IsTerminal;

use crate::{
    cli::{Answer, Context, output},
    document::{Document, text_of},
    error::Result,
    guard::inspect,
    history::{Entry, EntryId, Version},
    text,
};

/// Show one entry, with its reasons and its diff
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard show                         The latest entry
  stateguard show 17 --against 3          Compare two versions
  stateguard show 17 --raw > write.json   The exact bytes that were written")]
pub struct Args {
    /// The entry; the latest by default
    id: Option<EntryId>,
    /// Print the exact bytes; on a terminal, control characters are escaped
    #[arg(long, conflicts_with = "against")]
    raw: bool,
    /// Compare with this entry, in place of the baseline of the time
    #[arg(long, value_name = "ID")]
    against: Option<EntryId>,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let guarded = context.guarded_file()?;
        let store = guarded.history()?;
        let journal = store.journal()?;
        let entry = match self.id {
            Some(id) => inspect::entry(&guarded, &journal, id)?,
            None => journal
                .newest_first()
                .next()
                .ok_or_else(|| guarded.no_history())?,
        };
        if self.raw {
            let bytes = inspect::bytes_of(&guarded, &store, &entry)?;
            let shown = if std::io::stdout().is_terminal() {
                text::plain_lines(&text_of(&bytes)).into_bytes()
            } else {
                bytes
            };
            return output::print_bytes(&shown).map(|()| Answer::Yes);
        }
        let other = self
            .against
            .map(|id| inspect::entry(&guarded, &journal, id))
            .transpose()?;
        let other = other.map(|other| Entry {
            version: other.version.or(other.state.baseline),
            ..other
        });
        other
            .iter()
            .try_for_each(|other| inspect::bytes_of(&guarded, &store, other).map(drop))?;
        let other = other.and_then(|other| other.version);
        if context.json {
            let value = |version: Option<Version>| {
                Some(Document::parse(&store.read(version?.digest)?).ok()?.value)
            };
            let patch = value(other.or(entry.previous))
                .zip(value(entry.version))
                .map(|(old, new)| json_patch::diff(&old, &new));
            let mut json = entry.to_json(&guarded.path);
            json["patch"] = serde_json::json!(patch);
            return output::print_json(&json).map(|()| Answer::Yes);
        }
        let (words, diff) = (
            inspect::explain(
                &guarded,
                &store,
                &entry,
                &context.audience(&guarded),
                usize::MAX,
            ),
            inspect::difference(&store, &entry, other),
        );
        output::print(&if diff.is_empty() {
            words
        } else {
            format!("{words}\n{diff}")
        })
        .map(|()| Answer::Yes)
    }
}
