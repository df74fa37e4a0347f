//! `stateguard show`

use std::io::IsTerminal;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::{
    cli::{Answer, Context, choice, output},
    diff::Diff,
    document::text_of,
    error::{Error, Result},
    history::{EntryName, Tag, Version},
    inspect, text,
    workspace::GuardedFile,
};

/// Show one entry of the log, with its reasons and its diff
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard show                         The latest entry
  stateguard show kxqmb:17 --against 3    Compare two versions of a file
  stateguard show 17 --raw > write.json   The exact bytes that were written")]
pub struct Args {
    /// The entry; the latest by default
    id: Option<EntryName>,
    /// Print the exact bytes; on a terminal, control characters are escaped
    #[arg(long, conflicts_with = "against")]
    raw: bool,
    /// Compare with this entry, in place of the baseline of the time
    #[arg(long, value_name = "ID")]
    against: Option<EntryName>,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let mut request = "show".to_owned();
        request.extend(
            self.against
                .map(|id| format!(" --against {}", id.id.number())),
        );
        if self.raw {
            request += " --raw";
        }
        let guarded = choice::file_to_show(context, self.id, &request)?;
        context.with_file(&guarded, || self.show(context, &guarded))
    }

    fn show(&self, context: &Context, guarded: &GuardedFile) -> Result<Answer> {
        let store = guarded.history()?;
        let journal = store.journal()?;
        let entry = match self.id {
            Some(name) => inspect::entry(guarded, &journal, name.id)?,
            None => journal
                .newest_first()
                .next()
                .ok_or_else(|| guarded.no_history())?,
        };
        let entry = inspect::with_changes(guarded, &store, entry);
        if self.raw {
            let bytes = inspect::bytes_of(guarded, &store, &entry)?;
            let shown = if std::io::stdout().is_terminal() {
                text::plain_lines(&text_of(&bytes)).into_bytes()
            } else {
                bytes
            };
            return output::print_bytes(&shown).map(|()| Answer::Yes);
        }
        let mut other = None;
        if let Some(EntryName { tag, id }) = self.against {
            if tag.is_some_and(|tag| tag != Tag::of(&guarded.path)) {
                return Err(Error::new(
                    "those two entries are of different files",
                    "compare two versions of one file",
                ));
            }
            let mut entry = inspect::entry(guarded, &journal, id)?;
            entry.version = entry.version.or(entry.state.baseline);
            inspect::bytes_of(guarded, &store, &entry)?;
            other = entry.version;
        }
        let policy = inspect::policy(guarded, &store)?;
        if context.json {
            let document = |version: Option<Version>| store.document(version?.digest);
            let versions = document(other.or(entry.previous)).zip(document(entry.version));
            let patch = versions
                .as_ref()
                .map(|(old, new)| Diff::new(&policy, old.root(), new.root()));
            // If a version has been pruned, fall back on the patch stored in the journal.
            let mut json = entry.to_json(&guarded.path);
            if let Some(fields) = json.as_object_mut()
                && (patch.is_some() || other.is_some() || entry.patch.is_none())
            {
                fields.shift_remove("patch");
                fields.shift_remove("patch_clipped");
                output::print_json(&WithPatch {
                    entry: fields,
                    patch,
                })?;
            } else {
                output::print_json(&json)?;
            }
            return Ok(Answer::Yes);
        }
        let audience = context.audience(guarded);
        let mut words = inspect::explain(guarded, &store, &entry, &audience, usize::MAX);
        let changes = inspect::difference(&policy, &store, &entry, other);
        if !changes.is_empty() {
            words += &format!("\n{changes}");
        }
        output::print(&words)?;
        Ok(Answer::Yes)
    }
}

#[derive(Serialize)]
struct WithPatch<'a> {
    #[serde(flatten)]
    entry: &'a Map<String, Value>,
    patch: Option<Diff<'a>>,
}
