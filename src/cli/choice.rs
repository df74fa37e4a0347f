//! Chooses the file that a command is about when `--file` names none. A workspace's only file is
//! always chosen, so that the command itself says what is wrong with the request.

use super::Context;
use crate::{
    commands::{self, Recovery, Selection},
    error::{Error, Hint, Result},
    guard::{self, Guard},
    history::{Entry, EntryId},
    inspect, text,
    workspace::{
        GuardedFile,
        main_file::{self, prefer},
    },
};

/// The most commands that an error offers.
const MOST_CHOICES: usize = 10;

/// `request` is what follows `stateguard` in the command, for the error to repeat.
pub fn main_file(context: &Context, request: &str) -> Result<GuardedFile> {
    main_file_among(context, context.files()?, request)
}

pub fn main_file_with_phases(context: &Context, request: &str) -> Result<GuardedFile> {
    let files = prefer(context.files()?, main_file::has_phases);
    main_file_among(context, files, request)
}

fn main_file_among(
    context: &Context,
    files: Vec<GuardedFile>,
    request: &str,
) -> Result<GuardedFile> {
    let files = main_file::candidates(files);
    only_one(context, files, "could be the main one", request)
}

/// The file to restore, or whose write to accept or salvage.
pub fn file_to_recover(
    context: &Context,
    recovery: Recovery,
    id: Option<EntryId>,
    dry_run: bool,
) -> Result<GuardedFile> {
    let mut files = context.files()?;
    let mut request = recovery.verb().to_owned();
    request.extend(id.map(|id| format!(" {}", id.number())));
    if dry_run {
        request += " --dry-run";
    }
    if files.len() == 1 {
        return Ok(files.remove(0));
    }
    let quality = match (recovery, id) {
        (_, Some(id)) => {
            files.retain(|guarded| {
                entry(guarded, id).is_some_and(|entry| recovery.check_kind(guarded, &entry).is_ok())
            });
            if recovery == Recovery::Salvage && files.len() > 1 {
                files = prefer(files, |guarded| {
                    has_work_to_salvage(guarded, Selection::Entry(id))
                });
            }
            match recovery {
                Recovery::Restore => format!("have a good version {id}"),
                _ => format!("have a rejected write {id}"),
            }
        }
        (Recovery::Restore, None) => {
            files.retain(|guarded| {
                guard::assess(guarded).is_ok_and(|situation| situation.is_out_of_order())
            });
            files = prefer(files, |guarded| !inspect::is_put_away(guarded));
            "are damaged or gone".into()
        }
        (_, None) => {
            files.retain(|guarded| has_write_to_recover(guarded, recovery));
            if recovery == Recovery::Salvage && files.len() > 1 {
                files = prefer(files, |guarded| {
                    has_work_to_salvage(guarded, Selection::Latest)
                });
            }
            "have a write to recover".into()
        }
    };
    only_one(context, files, &quality, &request)
}

/// Whether nobody has dealt with the write that a bare `accept` or `salvage` would take.
pub fn has_write_to_recover(guarded: &GuardedFile, recovery: Recovery) -> bool {
    let latest = || {
        let situation = guard::assess(guarded).ok()?;
        recovery.latest(&situation.losses().ok()?)
    };
    !inspect::is_put_away(guarded) && latest().is_some_and(|(_, fate)| fate.is_undecided())
}

fn has_work_to_salvage(guarded: &GuardedFile, selection: Selection) -> bool {
    let mut guard = Guard::dry_run(guarded.clone());
    let outcome = commands::recover(&mut guard, Recovery::Salvage, selection);
    outcome.is_ok_and(|outcome| outcome.entry.is_some())
}

/// The file that has this entry, or else the one with the latest entry of all.
pub fn file_to_show(context: &Context, id: Option<EntryId>, request: &str) -> Result<GuardedFile> {
    let mut files = context.files()?;
    if files.len() == 1 {
        return Ok(files.remove(0));
    }
    let Some(id) = id else {
        let latest = files.into_iter().filter_map(|guarded| {
            let last = inspect::journal(&guarded)?.newest_first().next()?;
            Some((last.latest_time(), guarded))
        });
        let latest = latest.max_by_key(|(time, _)| *time);
        let files = latest.into_iter().map(|(_, guarded)| guarded).collect();
        return only_one(context, files, "have any history", request);
    };
    files.retain(|guarded| entry(guarded, id).is_some());
    only_one(context, files, &format!("have an entry {id}"), request)
}

pub fn file_to_dismiss(context: &Context, id: EntryId) -> Result<GuardedFile> {
    let mut files = context.files()?;
    if files.len() == 1 {
        return Ok(files.remove(0));
    }
    files.retain(|guarded| {
        let missing = inspect::missing_work(guarded);
        let mut all = missing.work.iter().chain(&missing.pruned);
        all.any(|work| work.entry == id)
    });
    let request = format!("salvage --dismiss {}", id.number());
    only_one(context, files, &format!("lack the work of {id}"), &request)
}

pub fn file_to_unpin(context: &Context, id: EntryId) -> Result<GuardedFile> {
    let mut files = context.files()?;
    if files.len() == 1 {
        return Ok(files.remove(0));
    }
    files.retain(|guarded| {
        let index = guarded.history().and_then(|store| store.retention_index());
        index.is_ok_and(|index| index.is_pinned(id))
    });
    let request = format!("snapshot --unpin {}", id.number());
    only_one(context, files, &format!("have a pin on {id}"), &request)
}

fn entry(guarded: &GuardedFile, id: EntryId) -> Option<Entry> {
    inspect::journal(guarded)?.find(id)
}

/// `quality` says what made these the candidates, and completes "2 guarded files …".
fn only_one(
    context: &Context,
    mut candidates: Vec<GuardedFile>,
    quality: &str,
    request: &str,
) -> Result<GuardedFile> {
    match candidates.len() {
        0 => Err(Error::new(
            format!("no guarded files {quality}"),
            Hint::stateguard("log") + " shows what happened to each; name one with --file",
        )),
        1 => Ok(candidates.remove(0)),
        many => {
            let mut choices: Vec<_> = candidates
                .iter()
                .take(MOST_CHOICES)
                .map(|guarded| format!("{} {request}", context.audience(guarded).command))
                .collect();
            if many > MOST_CHOICES {
                choices.push(format!("… and {} more", many - MOST_CHOICES));
            }
            let message = format!("{} {quality}", text::count(many, "guarded file"));
            Err(Error {
                choices,
                ..Error::new(message, "name one with --file:")
            })
        }
    }
}
