//! `stateguard backups`

use bytesize::ByteSize;
use serde_json::json;

use crate::{
    cli::{Answer, Context, choice, output},
    error::Result,
    history::Version,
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
                let Version { id, digest, size } = kept.version;
                let path = store.version_path(VersionKind::Good, digest);
                let current = Some(kept.version) == baseline;
                let damaged = !store.has_whole(VersionKind::Good, digest);
                json.push(json!({
                    "id": id, "time": kept.time, "path": path.to_string_lossy(), "pinned": kept.pin.is_some(),
                    "note": kept.note, "phase": kept.phase, "boundary": kept.boundary, "size": kept.version.size,
                    "current": current, "damaged": damaged,
                }));
                let (time, size) = (audience.time(kept.time), ByteSize(size).to_string());
                let mut row = vec![format!("{id:5}"), time, size];
                row.extend(kept.phase.as_deref().map(text::plain));
                row.extend(current.then(|| paint(GOOD, "current")));
                row.extend(damaged.then(|| paint(BAD, "damaged")));
                row.extend(kept.pin.map(|_| match &kept.note {
                    Some(note) => format!("pinned: {}", text::plain(note)),
                    None => "pinned".into(),
                }));
                let path = paint(DIM, text::path(&path));
                words += &format!("{}\n       {path}\n", row.join("  "));
            }
        }
        if json.is_empty() {
            words = format!("No backups of {} yet.\n", audience.file);
        }
        context.finish(&json, &words)
    }
}
