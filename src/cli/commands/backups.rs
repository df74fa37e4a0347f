//! `stateguard backups`

use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    cli::{Answer, Context, output, project},
    error::Result,
    history::{EntryName, Tag, Version},
    inspect,
    report::{self, BAD, DIM, GOOD, paint},
    store::VersionKind,
    text,
    workspace::{GuardedFile, main_file},
};

/// List the good versions that are kept, and what each changed
///
/// Each is a plain file, so `cp` can recover one too.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard backups            Of the main file, or of all if there is none
  stateguard backups specs/001-cart")]
pub struct Args {
    /// Files or folders
    paths: Vec<PathBuf>,
}

struct Row {
    time: Timestamp,
    json: Value,
    words: String,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let mut files = project::files_under(context, &self.paths)?;
        if let [main] = &main_file::candidates(context.files_or_none().unwrap_or_default())[..]
            && self.paths.is_empty()
        {
            if !context.json && files.len() > 1 {
                let (name, all) = (main.name(), context.command_in(&main.root));
                output::print_stderr(&format!(
                    "Backups of {name}; `{all} log` has every file's changes.\n"
                ));
            }
            files = vec![main.clone()];
        }
        let mut rows = Vec::new();
        for guarded in &files {
            rows.extend(rows_of(context, guarded, files.len() == 1)?);
        }
        if files.len() > 1 {
            rows.sort_by_key(|row| row.time);
        }
        let words = match &files[..] {
            _ if !rows.is_empty() => rows.iter().map(|row| &*row.words).collect(),
            [only] => format!("No backups of {} yet.\n", context.audience(only).file),
            _ => "No backups yet.\n".to_owned(),
        };
        context.finish(&Vec::from_iter(rows.iter().map(|row| &row.json)), &words)
    }
}

fn rows_of(context: &Context, guarded: &GuardedFile, is_alone: bool) -> Result<Vec<Row>> {
    let Some(store) = guarded.store()? else {
        return Ok(Vec::new());
    };
    let (audience, journal) = (context.audience(guarded), store.journal()?);
    let baseline = journal.state().baseline;
    let mut rows = Vec::new();
    for kept in store.retention_index()?.backups() {
        let Version { id, digest, size } = kept.version;
        let entry = journal
            .find(id)
            .map(|entry| inspect::with_changes(guarded, &store, entry));
        let path = store.version_path(VersionKind::Good, digest);
        let current = Some(kept.version) == baseline;
        let damaged = !store.has_whole(VersionKind::Good, digest);
        let name = EntryName {
            tag: Some(Tag::of(&guarded.path)),
            id,
        };
        let json = json!({
            "id": id, "name": name.to_string(), "file": guarded.path.to_string_lossy(), "time": kept.time,
            "path": path.to_string_lossy(), "pinned": kept.pin.is_some(), "note": kept.note, "phase": kept.phase,
            "boundary": kept.boundary, "size": size, "current": current, "damaged": damaged,
            "tasks": entry.as_ref().map(|entry| entry.tasks), "changes": entry.as_ref().map(|entry| &entry.changes),
        });
        let mut row = vec![format!("{:5}", audience.name(id)), audience.time(kept.time)];
        row.extend((!is_alone).then(|| audience.file.clone()));
        let tasks = entry
            .as_ref()
            .and_then(|entry| entry.tasks)
            .map(|tasks| tasks.to_string());
        row.extend(kept.phase.as_deref().map(text::plain).or(tasks));
        let changed = entry.filter(|entry| entry.previous.is_some());
        row.extend(
            changed
                .as_ref()
                .map(report::entry::summary)
                .filter(|it| !it.is_empty()),
        );
        row.extend(current.then(|| paint(GOOD, "current")));
        row.extend(damaged.then(|| paint(BAD, "damaged")));
        row.extend(kept.pin.map(|_| match &kept.note {
            Some(note) => format!("pinned: {}", text::plain(note)),
            None => "pinned".into(),
        }));
        let mut words = row.join("  ") + "\n";
        words.extend(is_alone.then(|| format!("       {}\n", paint(DIM, text::path(&path)))));
        rows.push(Row {
            time: kept.time,
            json,
            words,
        });
    }
    Ok(rows)
}
