//! Says whether a write has been dealt with, from the entries that came after it.

use std::collections::BTreeSet;

use super::{Entry, EntryId, Event};

/// What has been done about a write since it was rejected, or since it lost something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Open,
    /// The guard merged it into the file.
    Repaired,
    /// A person accepted or salvaged it.
    Recovered,
    /// A person salvaged or dismissed all the missing work. That goes for every earlier write too.
    Settled,
    /// A new run has begun since.
    OfEarlierRun,
}

impl Fate {
    /// Whether a person may still want to accept or salvage the write.
    pub fn is_undecided(self) -> bool {
        matches!(self, Self::Open | Self::Repaired)
    }

    /// Whether every earlier write has been dealt with too, so that a search for open ones can end.
    pub fn covers_earlier_writes(self) -> bool {
        matches!(self, Self::Settled | Self::OfEarlierRun)
    }
}

/// Gives each entry its fate. The entries must begin with the journal's last.
pub fn with_fates(
    newest_first: impl Iterator<Item = Entry>,
) -> impl Iterator<Item = (Entry, Fate)> {
    let mut later = LaterEntries::default();
    newest_first.map(move |entry| {
        let fate = later.fate_of(entry.id);
        later.add(&entry);
        (entry, fate)
    })
}

#[derive(Default)]
struct LaterEntries {
    began_a_run: bool,
    settled_all: bool,
    recovered: BTreeSet<EntryId>,
    repaired: BTreeSet<EntryId>,
    /// The entry that a `restore` went back to, which undid the commands in between.
    went_back_to: Option<EntryId>,
}

impl LaterEntries {
    fn fate_of(&self, id: EntryId) -> Fate {
        if self.began_a_run {
            Fate::OfEarlierRun
        } else if self.settled_all {
            Fate::Settled
        } else if self.recovered.contains(&id) {
            Fate::Recovered
        } else if self.repaired.contains(&id) {
            Fate::Repaired
        } else {
            Fate::Open
        }
    }

    fn add(&mut self, entry: &Entry) {
        self.began_a_run |= begins_a_run(entry);
        let was_undone = self.went_back_to.is_some_and(|id| entry.id > id);
        match entry.event {
            Event::Dismissed => self.settled_all = true,
            Event::Repaired => self.repaired.extend(entry.source),
            _ if was_undone => {}
            Event::Restored => self.went_back_to = entry.source,
            Event::Salvaged if entry.source.is_none() => self.settled_all = true,
            Event::Salvaged | Event::Overruled => self.recovered.extend(entry.source),
            _ => {}
        }
    }
}

fn begins_a_run(entry: &Entry) -> bool {
    match entry.event {
        Event::Restarted => true,
        // A file that comes back as it was, as after a visit to another branch, is no new one.
        Event::Baseline => {
            entry.previous.map(|old| old.digest) != entry.version.map(|new| new.digest)
        }
        _ => entry.new_run && entry.is_good() && !entry.by_git,
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::{
        document::Digest,
        history::{GuardState, Version},
    };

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
        entry.version = Some(version(if detail == "same" { "old" } else { "new" }));
        entry.state.baseline = entry.version.filter(|_| event != Event::Rejected);
        entry.new_run = detail.starts_with("new-run");
        entry.by_git = detail.ends_with("by-git");
        entry
    }

    #[test]
    fn the_fate_of_a_write_follows_from_the_entries_after_it() {
        // The write is #2, so the first of these steps is #3.
        for (steps, expected) in [
            ("accepted", Fate::Open),
            ("repaired 2", Fate::Repaired),
            ("repaired 2, restored 1", Fate::Repaired),
            ("repaired 2, overruled 2", Fate::Recovered),
            ("salvaged 2", Fate::Recovered),
            ("rejected, salvaged 3", Fate::Open),
            ("salvaged", Fate::Settled),
            ("dismissed", Fate::Settled),
            ("dismissed, restored 1", Fate::Settled),
            ("salvaged 2, restored 1", Fate::Open),
            ("salvaged, restored 1", Fate::Open),
            ("salvaged 2, applied, restored 3", Fate::Recovered),
            ("salvaged, applied, applied, restored 4", Fate::Settled),
            ("salvaged 2, restored 1, restored 3", Fate::Recovered),
            ("salvaged 2, restored 1, applied, restored 4", Fate::Open),
            ("restored 1, salvaged 2", Fate::Recovered),
            ("restored 2", Fate::Open),
            ("salvaged 2, restarted", Fate::OfEarlierRun),
            ("adopted new-run", Fate::OfEarlierRun),
            ("adopted new-run-by-git", Fate::Open),
            ("rejected new-run", Fate::Open),
            ("dormant, baseline", Fate::OfEarlierRun),
            ("dormant, baseline same", Fate::Open),
        ] {
            let (mut journal, mut id) = (Vec::new(), EntryId::default());
            for step in ["baseline", "rejected"]
                .into_iter()
                .chain(steps.split(", "))
            {
                id = id.next();
                journal.push(entry(id, step));
            }
            let mut fates = with_fates(journal.into_iter().rev());
            let (_, fate) = fates.find(|(entry, _)| entry.id.number() == 2).unwrap();
            assert_eq!(fate, expected, "{steps}");
        }
    }
}
