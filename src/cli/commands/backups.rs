//! `stateguard backups`

use bytesize::ByteSize;
use serde_json::json;

use crate::{
    cli::{Answer, Context, choice, output},
    error::Result,
    report::{BAD, DIM, GOOD, paint},
    store::VersionKind,
    text,
};

/// List the good versions that are kept, oldest first
///
/// Each is a plain file, so `cp` can recover one too.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard backups")]
pub struct Args {}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let guarded = choice::main_file(context, "backups")?;
        if !context.json && context.files()?.len() > 1 {
            let name = guarded.name();
            output::print_stderr(&format!("Backups of {name}; --file names another file.\n"));
        }
        let (audience, mut json, mut words) =
            (context.audience(&guarded), Vec::new(), String::new());
        if let Some(store) = guarded.store()? {
            let baseline = store.journal()?.state().baseline;
            for kept in store.retention_index()?.backups() {
                let (id, path) = (
                    kept.version.id,
                    store.version_path(VersionKind::Good, kept.version.digest),
                );
                let (current, damaged) = (
                    Some(kept.version) == baseline,
                    !store.has_whole(VersionKind::Good, kept.version.digest),
                );
                json.push(json!({
                    "id": id, "time": kept.time, "path": path.to_string_lossy(), "pinned": kept.pin.is_some(),
                    "note": kept.note, "phase": kept.phase, "boundary": kept.boundary, "size": kept.version.size,
                    "current": current, "damaged": damaged,
                }));
                let mut row = vec![
                    format!("{id:5}"),
                    audience.time(kept.time),
                    ByteSize(kept.version.size).to_string(),
                ];
                row.extend(kept.phase.as_deref().map(text::plain));
                row.extend(current.then(|| paint(GOOD, "current")));
                row.extend(damaged.then(|| paint(BAD, "damaged")));
                row.extend(kept.pin.map(|_| {
                    kept.note.as_deref().map_or("pinned".into(), |note| {
                        format!("pinned: {}", text::plain(note))
                    })
                }));
                words += &format!(
                    "{}\n       {}\n",
                    row.join("  "),
                    paint(DIM, text::path(&path))
                );
            }
        }
        if json.is_empty() {
            words = format!("No backups of {} yet.\n", audience.file);
        }
        context.report(&json, &words).map(|()| Answer::Yes)
    }
}
