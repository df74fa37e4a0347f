//! The entries at which the file lost something, and what has become of each. It is a summary of the
//! journal, so finding the open losses takes no longer as the journal grows.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Entry, EntryId, Event, Version};
use crate::document::Digest;

/// Of the losses that are not listed as missing, only this many of the newest are remembered.
const MOST_UNLISTED: usize = 100;
/// Only this many of the newest open losses are checked against each later version, so that a long
/// list does not slow every write. The rest are checked against the file whenever they are listed.
const MOST_FOLLOWED: usize = 20;
/// After a burst of writes, the first few and the last are checked.
const MOST_UNCHECKED: usize = 4;
/// A loss remembers this many of the latest versions that git replaced.
const MOST_LEFT: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The guard took the write out of the file, and its new work with it.
    Rejected,
    Git,
    StaleWrite,
    /// The write stands, though it looks like an accident.
    Suspected,
    /// The same for the removal of the file or its folder.
    Deleted,
    /// The write lost something, and git made it or a person allowed it. It can be salvaged, but is not
    /// listed as missing.
    Warned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Open,
    /// Nothing of it is missing: it had no work, or that is back, or newer values have replaced it.
    Back,
    /// It was open until a person accepted or salvaged it, in this entry.
    Recovered(EntryId),
    /// A person has dealt with it in another way, such as by dismissing it.
    Settled,
    OfEarlierRun,
    /// It was open until the store's size limit forced its bytes out.
    Pruned,
}

impl Fate {
    /// Whether a person may still want to accept or salvage the write.
    pub fn is_undecided(self) -> bool {
        matches!(self, Self::Open | Self::Back)
    }
}

/// One value that the file lacks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LostWork {
    pub path: String,
    /// The id and words of the task that it is, or is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// JSON text, which may be cut short.
    pub value: String,
    /// True if the file has nothing at this path, and false if it has another value.
    #[serde(rename = "added")]
    pub is_added: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub entry: EntryId,
    pub time: Timestamp,
    pub cause: Cause,
    pub fate: Fate,
    /// The bytes that were written, and the baseline before them.
    pub write: Option<Version>,
    pub previous: Option<Version>,
    /// The version that the lost work was made from, once that is known.
    pub base: Option<Digest>,
    /// The good versions in which its work has yet to be looked for.
    pub unchecked: Vec<Digest>,
    /// The versions that git replaced while it was listed. It is open again if git comes back to one.
    #[serde(default)]
    pub left_by_git: Vec<Digest>,
    /// Whether git or a person has since set the file to another line of work.
    pub has_diverged: bool,
    /// For a pruned loss, the start of what it held, and how much more there was.
    pub work: Vec<LostWork>,
    pub unlisted: usize,
}

impl Cause {
    /// Nothing if the entry lost nothing.
    pub fn of(entry: &Entry) -> Option<Self> {
        let stands = entry.is_good() || entry.event == Event::Dormant;
        let does_harm = entry.warnings.iter().any(|warning| warning.is_harm());
        if matches!(entry.event, Event::Rejected | Event::Displaced) {
            Some(Self::Rejected)
        } else if entry.discarded {
            Some(Self::Git)
        } else if entry.is_good()
            && entry
                .warnings
                .iter()
                .any(|warning| warning.rule.is_about_an_old_copy())
        {
            Some(Self::StaleWrite)
        } else if entry.is_loss && entry.event == Event::Dormant {
            Some(Self::Deleted)
        } else if entry.is_loss {
            Some(Self::Suspected)
        } else {
            (entry.event == Event::Observed || (stands && does_harm)).then_some(Self::Warned)
        }
    }

    /// Whether the write stands on no more than a suspicion.
    pub fn is_suspicion(self) -> bool {
        matches!(self, Self::Suspected | Self::Deleted | Self::StaleWrite)
    }
}

impl Loss {
    fn new(entry: &Entry, cause: Cause) -> Self {
        let has_work = entry.version.is_some() || cause != Cause::Rejected;
        let baseline = entry.state.baseline.filter(|_| {
            has_work && !matches!(cause, Cause::Warned | Cause::Deleted) && !entry.left_work_out
        });
        Self {
            entry: entry.id,
            time: entry.time,
            cause,
            fate: if has_work { Fate::Open } else { Fate::Back },
            write: entry.version,
            previous: entry.previous,
            base: entry.base,
            unchecked: Vec::from_iter(baseline.map(|version| version.digest)),
            left_by_git: Vec::new(),
            has_diverged: false,
            work: Vec::new(),
            unlisted: 0,
        }
    }

    /// Whether its work counts as missing for as long as the file lacks it.
    pub fn is_listed(&self) -> bool {
        self.fate == Fate::Open && self.cause != Cause::Warned
    }

    /// The versions that it takes to bring its work back.
    pub fn needs(&self) -> impl Iterator<Item = Digest> {
        let versions = self.write.into_iter().chain(self.previous);
        versions.map(|version| version.digest).chain(self.base)
    }

    /// Git may only be passing through a version that has the work, as in a stash or a rebase. So no
    /// version of git's closes a loss, though nothing is missing while the file holds it.
    fn follow(&mut self, entry: &Entry, version: Digest) {
        self.has_diverged |= entry.starts_afresh();
        if entry.by_git || entry.near_git {
            self.left_by_git.truncate(MOST_LEFT - 1);
            self.left_by_git.splice(..0, entry.previous_digest());
        } else {
            self.unchecked.truncate(MOST_UNCHECKED - 1);
            self.unchecked.push(version);
        }
    }

    fn is_reopened_by(&self, entry: &Entry) -> bool {
        let mut going_back = entry.going_back.iter().flat_map(|it| &it.reopens);
        let is_back =
            |version| entry.by_git && entry.is_good() && self.left_by_git.contains(&version);
        self.fate.is_undecided()
            && (going_back.any(|id| *id == self.entry) || entry.digest().is_some_and(is_back))
    }

    /// The work of a rejected write is in its own bytes, and that of any other in the bytes before it.
    fn repeats(&self, earlier: &Self) -> bool {
        let key = |loss: &Self| {
            let previous = loss.previous.filter(|_| loss.cause != Cause::Rejected);
            (
                loss.cause,
                [loss.write, previous].map(|version| Some(version?.digest)),
            )
        };
        key(self) == key(earlier)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LossIndex {
    /// The last entry that it has taken in. The time tells it from a later entry with that id.
    pub through: Option<(EntryId, Timestamp)>,
    /// Oldest first.
    pub losses: Vec<Loss>,
    /// How many losses were still listed when the superseded ones were last closed.
    pub distinct: usize,
    /// When a person or the file's tool last began a new run.
    #[serde(default)]
    pub run_began: Option<Timestamp>,
}

impl LossIndex {
    pub fn last_id(&self) -> EntryId {
        self.through.map(|(id, _)| id).unwrap_or_default()
    }

    /// A new run has begun at this time, in the main file of this file's tool.
    pub fn close_before(&mut self, time: Timestamp) {
        for loss in self.losses.iter_mut().filter(|loss| loss.time < time) {
            loss.fate = Fate::OfEarlierRun;
        }
    }

    pub fn find(&self, entry: EntryId) -> Option<&Loss> {
        let place = self.losses.binary_search_by_key(&entry, |loss| loss.entry);
        place.ok().map(|place| &self.losses[place])
    }

    pub fn listed(&self) -> impl DoubleEndedIterator<Item = &Loss> {
        self.losses.iter().filter(|loss| loss.is_listed())
    }

    /// Takes in the next entry of the journal.
    pub fn note(&mut self, entry: &Entry) {
        self.through = Some((entry.id, entry.time));
        if begins_a_run(entry) && entry.event != Event::Baseline {
            self.run_began = Some(entry.time);
        }
        if begins_a_run(entry) || is_about_losses(entry) {
            for loss in &mut self.losses {
                loss.fate = fate_after(loss, entry);
            }
        }
        if let Some(version) = entry.version.filter(|_| entry.is_good()) {
            let listed = self.losses.iter_mut().rev().filter(|loss| loss.is_listed());
            for loss in listed.take(MOST_FOLLOWED) {
                loss.follow(entry, version.digest);
            }
        }
        if entry.by_git || entry.going_back.is_some() {
            for loss in self.losses.iter_mut().filter(|it| it.is_reopened_by(entry)) {
                loss.fate = Fate::Open;
                loss.unchecked.clear();
            }
        }
        if let Some(cause) = Cause::of(entry) {
            let loss = Loss::new(entry, cause);
            self.losses.retain(|earlier| !loss.repeats(earlier));
            self.losses.push(loss);
            self.forget_old_losses();
        }
    }

    /// Keeps every listed loss, the newest pruned ones, and the newest of the rest.
    pub fn forget_old_losses(&mut self) {
        let is_pruned = |loss: &Loss| loss.fate == Fate::Pruned;
        let is_other = |loss: &Loss| !loss.is_listed() && !is_pruned(loss);
        let mut forget = |is_of_kind: &dyn Fn(&Loss) -> bool| -> Vec<Loss> {
            let count = self.losses.iter().filter(|loss| is_of_kind(loss)).count();
            let oldest = self.losses.extract_if(.., |loss| is_of_kind(loss));
            oldest.take(count.saturating_sub(MOST_UNLISTED)).collect()
        };
        forget(&is_other);
        let forgotten = forget(&is_pruned);
        if let Some(oldest) = self.losses.iter_mut().find(|loss| is_pruned(loss)) {
            let values = forgotten.iter().map(|loss| loss.work.len() + loss.unlisted);
            oldest.unlisted += values.sum::<usize>();
        }
    }
}

fn is_about_losses(entry: &Entry) -> bool {
    use Event::{Dismissed, Overruled, Repaired, Restored, Salvaged};
    matches!(
        entry.event,
        Dismissed | Overruled | Repaired | Restored | Salvaged
    )
}

fn fate_after(loss: &Loss, entry: &Entry) -> Fate {
    // A salvage or a dismissal with no source is of all losses.
    let is_about_it = entry.source.is_none_or(|source| source == loss.entry);
    match (entry.event, loss.fate) {
        // To delete a file and write it anew is only another way to overwrite it.
        (Event::Baseline, fate) if loss.cause == Cause::Deleted => fate,
        _ if begins_a_run(entry) => Fate::OfEarlierRun,
        (_, Fate::OfEarlierRun) => Fate::OfEarlierRun,
        // Going back to before a salvage undoes it.
        (Event::Restored, Fate::Recovered(by)) if entry.source < Some(by) => Fate::Open,
        _ if !is_about_it => loss.fate,
        (Event::Dismissed, _) => Fate::Settled,
        (Event::Repaired, Fate::Open) if !entry.left_work_out => Fate::Back,
        (Event::Salvaged | Event::Overruled, Fate::Open) => Fate::Recovered(entry.id),
        (Event::Salvaged | Event::Overruled, Fate::Back) => Fate::Settled,
        _ => loss.fate,
    }
}

fn begins_a_run(entry: &Entry) -> bool {
    match entry.event {
        Event::Restarted => true,
        // A file that comes back as it was, as after a visit to another branch, is no new one.
        Event::Baseline => entry.previous_digest() != entry.digest(),
        _ => entry.new_run && entry.is_good() && !entry.by_git,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::GuardState;

    /// A step is an event, and then either the number of its source or a word that describes it.
    fn entry(id: EntryId, step: &str) -> Entry {
        let (event, detail) = step.split_once(' ').unwrap_or((step, ""));
        let event = serde_json::from_value(event.into()).unwrap();
        let version = |text: &str| Version {
            id,
            digest: Digest::of(text.as_bytes()),
            size: 1,
        };
        let mut entry = Entry::new(id, Timestamp::UNIX_EPOCH, event, GuardState::default());
        entry.source = detail.parse().ok();
        entry.previous = Some(version("old"));
        entry.version = Some(version(&if detail == "same" {
            "old".into()
        } else {
            id.to_string()
        }));
        entry.state.baseline = entry.version.filter(|_| event != Event::Rejected);
        entry.new_run = detail.starts_with("new-run");
        entry.by_git = detail.ends_with("by-git");
        entry
    }

    #[test]
    fn the_fate_of_a_write_follows_from_the_entries_after_it() {
        let recovered_by = |id: &str| Fate::Recovered(id.parse().unwrap());
        // The write is #2, so the first of these steps is #3.
        for (steps, expected) in [
            ("accepted", Fate::Open),
            ("repaired 2", Fate::Back),
            ("repaired 2, restored 1", Fate::Back),
            ("repaired 2, overruled 2", Fate::Settled),
            ("salvaged 2", recovered_by("3")),
            ("rejected, salvaged 3", Fate::Open),
            ("salvaged", recovered_by("3")),
            ("dismissed", Fate::Settled),
            ("dismissed, restored 1", Fate::Settled),
            ("salvaged 2, dismissed, restored 1", Fate::Settled),
            ("salvaged 2, restored 1", Fate::Open),
            ("salvaged, restored 1", Fate::Open),
            ("salvaged 2, applied, restored 3", recovered_by("3")),
            ("salvaged 2, restored 1, applied, restored 4", Fate::Open),
            ("restored 1, salvaged 2", recovered_by("4")),
            ("restored 2", Fate::Open),
            ("salvaged 2, restarted", Fate::OfEarlierRun),
            ("salvaged 2, restarted, restored 1", Fate::OfEarlierRun),
            ("adopted new-run", Fate::OfEarlierRun),
            ("adopted new-run-by-git", Fate::Open),
            ("rejected new-run", Fate::Open),
            ("dormant, baseline", Fate::OfEarlierRun),
            ("dormant, baseline same", Fate::Open),
        ] {
            let (mut index, mut id) = (LossIndex::default(), EntryId::default());
            for step in ["baseline", "rejected"]
                .into_iter()
                .chain(steps.split(", "))
            {
                id = id.next();
                index.note(&entry(id, step));
            }
            assert_eq!(index.losses[0].fate, expected, "{steps}");
        }
    }
}
