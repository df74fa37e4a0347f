//! One file's part in a `restore` of many: back to a time, back from a deletion, or back to before such a
//! restore. Each entry says what it takes to undo it, so a crash leaves nothing that cannot be undone.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::{
    replay::replay,
    run::{Intent, Written, author, run},
};
use crate::{
    document::{Digest, Document},
    error::Result,
    guard::{Guard, Situation},
    history::{Entry, Event, GoingBack, Outcome, Version},
    workspace::GuardedFile,
};

/// The clock may have been set back by this much since a restore, and its entries are still found.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_hours(25);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Destination {
    Time(Timestamp),
    LastGood,
    /// As it was before the restore that began at this time.
    Before(Timestamp),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    #[default]
    Unchanged,
    Restored,
    /// Only an undo deletes, and only what the restore had brought back.
    Deleted,
    /// It was not there at that time, or not yet guarded, and is left as it is.
    MadeLater,
    /// No version from that time or before is kept.
    Pruned,
    /// Since the restore that is being undone it was edited or deleted, and is left as it is.
    ChangedSince,
}

#[derive(Default)]
pub struct Step {
    pub fate: Fate,
    pub entry: Option<Entry>,
    /// If the exact version was pruned, the time of the earlier one that stands in for it.
    pub nearest: Option<Timestamp>,
    /// The folders above a deleted file that had been made for it.
    pub made_folders: usize,
    /// Whether settling the file adds to the journal, which a real run must not leave out.
    pub is_unsettled: bool,
}

enum Target {
    Leave(Fate),
    Write(Arc<Document>, Option<Version>),
    /// With the last good version that the file had when it went.
    Delete(Option<Version>),
}

/// `began` is the time of the whole command.
pub fn go_back(guard: &mut Guard, destination: Destination, began: Timestamp) -> Result<Step> {
    let mut step = Step::default();
    if guard.guarded.store()?.is_none() {
        if matches!(destination, Destination::Time(_)) && guard.guarded.path.exists() {
            step.fate = Fate::MadeLater;
        }
        return Ok(step);
    }
    let (by, gone_folders) = (author(guard), gone_folders(&guard.guarded));
    let written = run(guard, |situation| {
        step.is_unsettled |= !situation.settled_by.is_empty();
        let mut reopens = Vec::new();
        let target = match destination {
            Destination::Time(time) => at_time(situation, time, &mut step)?,
            Destination::LastGood => last_good(situation, &mut step),
            Destination::Before(restore) => match entries_of(situation, restore)? {
                Some((first, last)) => {
                    let own = first.going_back.as_ref();
                    reopens.extend(own.iter().flat_map(|it| &it.losses));
                    step.made_folders = own.map_or(0, |it| it.gone_folders);
                    before(situation, &first, &last)?
                }
                None => Target::Leave(Fate::Unchanged),
            },
        };
        let fill = |entry: &mut Entry, losses| {
            entry.by = Some(by.clone());
            entry.pin_previous();
            entry.going_back = Some(GoingBack {
                began,
                gone_folders,
                losses,
                reopens,
            });
        };
        let losses = || {
            situation
                .losses()
                .map(|losses| losses.listed().map(|it| it.id).collect())
        };
        let in_file = situation
            .seen
            .file
            .write()
            .and_then(|write| write.bytes.as_ref());
        let planner = situation.planner();
        Ok(match target {
            Target::Write(document, source) if in_file != Some(document.bytes()) => {
                let losses = losses()?;
                Intent::Carry(planner.write(Event::Restored, &document, |entry| {
                    entry.source = source.map(|version| version.id);
                    fill(entry, losses);
                }))
            }
            Target::Delete(former) => {
                let mut entry = planner.entry(Event::Restored);
                fill(&mut entry, losses()?);
                // So it is that version again which a salvage brings back.
                entry.state.baseline = former.or(entry.state.baseline);
                Intent::Carry(planner.delete(entry))
            }
            Target::Leave(fate) => {
                step.fate = fate;
                Intent::Answer(Written::Already)
            }
            Target::Write(..) => Intent::Answer(Written::Already),
        })
    })?;
    if let Written::Done(entry) = written {
        step.fate = entry.version.map_or(Fate::Deleted, |_| Fate::Restored);
        step.entry = Some(*entry);
    }
    Ok(step)
}

fn gone_folders(guarded: &GuardedFile) -> usize {
    let folders = guarded.path.ancestors().skip(1);
    folders.take_while(|folder| !folder.exists()).count()
}

fn at_time(situation: &Situation, time: Timestamp, step: &mut Step) -> Result<Target> {
    let (store, is_there) = (situation.store(), situation.seen.file.write().is_some());
    let not_there_then = Target::Leave(if is_there {
        Fate::MadeLater
    } else {
        Fate::Unchanged
    });
    let journal = store.journal()?;
    let mut entries = journal.newest_first().peekable();
    let mut next = None;
    while let Some(later) = entries.next_if(|entry| entry.took_effect() > time) {
        if later.renamed_from.is_some() {
            // Its earlier entries are those of its old name, which goes back by itself.
            return Ok(not_there_then);
        }
        next = Some(later);
    }
    let Some(then) = entries.peek().map(|entry| (entry.id, entry.state.clone())) else {
        // A journal that was shortened no longer says whether the file was there.
        let is_shortened = next.is_some_and(|first| first.previous.is_some());
        return Ok(if is_shortened {
            Target::Leave(Fate::Pruned)
        } else {
            not_there_then
        });
    };
    let Some(wanted) = then.1.baseline.filter(|_| then.1.is_active()) else {
        return Ok(not_there_then);
    };
    let is_known =
        next.is_none_or(|next| next.id == then.0.next() || next.previous == Some(wanted));
    if let Some(backup) = store.backup(wanted).filter(|_| is_known) {
        return Ok(Target::Write(backup.document, Some(wanted)));
    }
    let mut earlier = entries.filter(Entry::is_good);
    let kept = earlier.find_map(|entry| Some((store.backup(entry.version?)?, entry.took_effect())));
    store.check_reads()?;
    let Some((backup, time)) = kept else {
        return Ok(Target::Leave(Fate::Pruned));
    };
    step.nearest = Some(time);
    Ok(Target::Write(backup.document, Some(backup.version)))
}

fn last_good(situation: &Situation, step: &mut Step) -> Target {
    // With no guard running, settling the file may have been all that it took.
    let is_undone =
        |entry: &&Entry| matches!(entry.outcome, Some(Outcome::Restored | Outcome::Repaired));
    if let Some(entry) = situation.settled_by.iter().find(is_undone) {
        step.entry = Some(entry.clone());
        return Target::Leave(Fate::Restored);
    }
    match situation.last_good() {
        Ok(good) => Target::Write(good.document, Some(good.version)),
        Err(_) => Target::Leave(Fate::Pruned),
    }
}

/// The first and the last entry of one restore. They differ only if it was cut short and run again.
fn entries_of(situation: &Situation, restore: Timestamp) -> Result<Option<(Entry, Entry)>> {
    let journal = situation.store().journal()?;
    let since = journal
        .newest_first()
        .take_while(|entry| entry.time >= restore - CLOCK_SLACK);
    let is_of_it = |entry: &Entry| {
        entry
            .going_back
            .as_ref()
            .is_some_and(|it| it.began == restore)
    };
    let own = Vec::from_iter(since.filter(is_of_it));
    Ok(own.last().cloned().zip(own.first().cloned()))
}

fn before(situation: &Situation, first: &Entry, last: &Entry) -> Result<Target> {
    let in_file: Option<Digest> = situation.seen.file.write().map(|write| write.digest);
    let former = first.previous.filter(|_| !first.was_gone);
    if in_file == former.map(|version| version.digest) {
        return Ok(Target::Leave(Fate::Unchanged));
    }
    let is_untouched = in_file == last.digest();
    let Some(former) = former else {
        return Ok(match is_untouched {
            true => Target::Delete(first.previous),
            false => Target::Leave(Fate::ChangedSince),
        });
    };
    let store = situation.store();
    let Some(document) = store.document(former.digest) else {
        return Ok(Target::Leave(Fate::Pruned));
    };
    if is_untouched {
        return Ok(Target::Write(document.into(), Some(former)));
    }
    let restored = last.digest().filter(|_| situation.holds_baseline());
    match restored.and_then(|digest| store.document(digest)) {
        Some(restored) => Ok(Target::Write(
            replay(situation, Some(&restored), document)?.0.into(),
            None,
        )),
        None => Ok(Target::Leave(Fate::ChangedSince)),
    }
}
