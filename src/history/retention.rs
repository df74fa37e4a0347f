//! Retention: which versions are kept, and which go when a budget is spent.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Entry, EntryId, Event, Version};
use crate::{document::Digest, policy::Keep};

/// How many compaction pins are kept. Some agents announce a compaction with every prompt, so there
/// must be a limit.
const COMPACTION_PINS: usize = 10;
/// This many of the newest backups are exempt from thinning.
const RECENT: usize = 10;

/// A summary of the journal up to one entry. It can always be worked out again from the journal.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RetentionIndex {
    pub through: EntryId,
    pub kept: Vec<Kept>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Kept {
    pub version: Version,
    pub time: Timestamp,
    pub good: bool,
    pub phase: Option<String>,
    /// Whether it is the first version of its phase.
    pub boundary: bool,
    /// The event that pinned it.
    pub pin: Option<Event>,
    /// Whether a loss pinned it. A writer in a loop can make any number of those, so they have a limit.
    #[serde(default)]
    pub is_pinned_by_loss: bool,
    pub note: Option<String>,
}

/// The kinds of version that have a limit each.
#[derive(Clone, Copy, PartialEq)]
enum Budget {
    Backups,
    Pins,
    Rejected,
}

impl Kept {
    /// Names the file in the store that holds its bytes.
    pub fn file(&self) -> (bool, Digest) {
        (self.good, self.version.digest)
    }

    /// Nothing for a version that is never pruned.
    fn budget(&self) -> Option<Budget> {
        match self.pin {
            _ if self.boundary => None,
            Some(_) => self.is_pinned_by_loss.then_some(Budget::Pins),
            None if self.good => Some(Budget::Backups),
            None => Some(Budget::Rejected),
        }
    }
}

impl RetentionIndex {
    pub fn backups(&self) -> impl DoubleEndedIterator<Item = &Kept> {
        self.kept.iter().filter(|kept| kept.good)
    }

    pub fn is_pinned(&self, id: EntryId) -> bool {
        self.backups()
            .any(|kept| kept.version.id == id && kept.pin.is_some())
    }

    pub fn note(&mut self, entry: &Entry) {
        self.through = entry.id;
        if let Some(id) = entry.pins {
            self.pin(id, entry);
        }
        let Some(version) = entry.version else { return };
        let good = entry.is_good();
        let last_phase = self.backups().next_back().map(|last| &last.phase);
        let boundary = good && entry.phase.is_some() && last_phase != Some(&entry.phase);
        let mut new = Kept {
            version,
            time: entry.time,
            good,
            phase: entry.phase.clone(),
            boundary,
            pin: None,
            is_pinned_by_loss: false,
            note: None,
        };
        // The same bytes are listed once, under their latest entry, unless a pin names an earlier
        // one.
        self.kept.retain(|kept| {
            let twin = kept.file() == new.file() && kept.pin.is_none();
            new.boundary |= twin && kept.boundary;
            !twin
        });
        self.kept.push(new);
    }

    fn pin(&mut self, id: EntryId, entry: &Entry) {
        let Some(at) = self.kept.iter().position(|kept| kept.version.id == id) else {
            return;
        };
        let kept = &mut self.kept[at];
        let was_unpinned = kept.pin.is_none_or(|pin| pin == Event::Compacting);
        if was_unpinned || entry.event != Event::Compacting {
            kept.is_pinned_by_loss = entry.pins_loss && (was_unpinned || kept.is_pinned_by_loss);
        }
        match entry.event {
            Event::Unpinned => (kept.pin, kept.note) = (None, None),
            Event::Pinned => {
                (kept.pin, kept.note) = (Some(entry.event), entry.note.clone().or(kept.note.take()))
            }
            _ if kept.pin.is_some_and(|pin| pin != Event::Compacting) => {}
            event => {
                let title = entry.replaced.as_ref().map(|title| format!("{title}, "));
                let note = format!("{}before {} ({event})", title.unwrap_or_default(), entry.id);
                (kept.pin, kept.note) = (Some(event), Some(note))
            }
        }
        let digest = kept.version.digest;
        let compactions = self
            .kept
            .iter_mut()
            .rev()
            .filter(|kept| kept.pin == Some(Event::Compacting));
        compactions
            .skip(COMPACTION_PINS)
            .for_each(|kept| (kept.pin, kept.note) = (None, None));
        // Switching between two branches pins the same two versions again and again, so keep only
        // the latest pin of each.
        let again = |kept: &Kept| {
            kept.version.id < id && kept.version.digest == digest && kept.pin == Some(entry.event)
        };
        self.kept
            .retain(|kept| entry.event != Event::Adopted || !again(kept));
    }

    /// Forgets the versions that are over budget, and returns those whose bytes nothing else refers
    /// to. The `needed` ones are spared, and count against no budget.
    pub fn prune(
        &mut self,
        keep: &Keep,
        baseline: Option<Version>,
        needed: &HashSet<Digest>,
    ) -> Vec<Kept> {
        let mut dropped = Vec::new();
        for (budget, count, size) in [
            (Budget::Backups, keep.backups, keep.backups_size),
            (Budget::Pins, keep.pins, keep.backups_size),
            (Budget::Rejected, keep.rejected, keep.rejected_size),
        ] {
            loop {
                let budgeted: Vec<_> = (0..self.kept.len())
                    .filter(|&at| self.kept[at].budget() == Some(budget))
                    .filter(|&at| !needed.contains(&self.kept[at].version.digest))
                    .collect();
                let bytes = budgeted.iter().fold(0_u64, |sum, &at| {
                    sum.saturating_add(self.kept[at].version.size)
                });
                let is_over = budgeted.len() > count || bytes > size.0;
                let Some(at) = self.next_to_prune(&budgeted, baseline).filter(|_| is_over) else {
                    break;
                };
                dropped.push(self.kept.remove(at));
            }
        }
        dropped.retain(|gone| self.kept.iter().all(|kept| kept.file() != gone.file()));
        dropped
    }

    /// Chooses the version to prune next, never the newest. For rejected writes it is the oldest.
    /// For backups it is the one whose neighbours are closest in time relative to its age, so that
    /// old backups thin out.
    fn next_to_prune(&self, budgeted: &[usize], baseline: Option<Version>) -> Option<usize> {
        let newest = &self.kept[*budgeted.last()?];
        let seconds = |from: usize, to: Timestamp| {
            to.duration_since(self.kept[from].time).as_secs_f64().abs() + 1e-3
        };
        let spare = |at: &usize| {
            baseline.is_none_or(|baseline| baseline.digest != self.kept[*at].version.digest)
        };
        let older = &budgeted[..budgeted.len() - RECENT.min(budgeted.len() / 2)];
        let gaps = older
            .windows(3)
            .filter(|near| newest.good && spare(&near[1]));
        let thinnest = gaps.map(|near| {
            let gap = seconds(near[0], self.kept[near[2]].time);
            (gap / seconds(near[1], newest.time), near[1])
        });
        let thinnest = thinnest
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, at)| at);
        thinnest.or_else(|| {
            let newest_rejected = self.kept.iter().rposition(|kept| !kept.good);
            let newest_of_kind = if newest.good {
                budgeted.last().copied()
            } else {
                newest_rejected
            };
            let mut older = budgeted
                .iter()
                .copied()
                .filter(|at| Some(*at) != newest_of_kind);
            older.find(|at| !newest.good || spare(at))
        })
    }
}

#[cfg(test)]
mod tests {
    use bytesize::ByteSize;

    use super::*;
    use crate::history::GuardState;

    /// A retention index that gets one entry a minute, and is pruned after each.
    #[derive(Default)]
    struct Run {
        retention_index: RetentionIndex,
        state: GuardState,
        keep: Keep,
    }

    impl Run {
        fn log(&mut self, event: Event, phase: &str) {
            let id = self.retention_index.through.next();
            let time = Timestamp::from_second(id.number() as i64 * 60).unwrap();
            let mut entry = Entry::new(id, time, event, self.state.clone());
            let version = Version {
                id,
                digest: Digest::of(id.to_string().as_bytes()),
                size: 1000,
            };
            match event {
                Event::Accepted => {
                    (entry.version, entry.state.baseline) = (Some(version), Some(version))
                }
                Event::Rejected => entry.version = Some(version),
                _ => entry.pins = self.state.baseline.map(|baseline| baseline.id),
            }
            entry.phase = Some(phase.into());
            self.state = entry.state.clone();
            self.retention_index.note(&entry);
            self.retention_index
                .prune(&self.keep, self.state.baseline, &HashSet::new());
        }

        fn backups(&self) -> Vec<u64> {
            self.retention_index
                .backups()
                .map(|kept| kept.version.id.number())
                .collect()
        }
    }

    #[test]
    fn old_backups_thin_out_and_recent_ones_stay() {
        let mut run = Run {
            keep: Keep {
                backups: 30,
                ..Keep::default()
            },
            ..Run::default()
        };
        (0..1000).for_each(|_| run.log(Event::Accepted, "one"));
        let ids = run.backups();
        assert_eq!(ids.len(), 31);
        assert!(ids.ends_with(&Vec::from_iter(991..=1000)));
        assert!(
            [100..600, 600..900, 900..980]
                .iter()
                .all(|span| ids.iter().any(|id| span.contains(id))),
            "{ids:?}"
        );
    }

    #[test]
    fn the_baseline_pins_and_boundaries_outlive_any_budget() {
        let mut run = Run {
            keep: Keep {
                backups_size: ByteSize(1),
                ..Keep::default()
            },
            ..Run::default()
        };
        for (event, phase) in [
            (Event::Accepted, "one"),
            (Event::Accepted, "one"),
            (Event::Pinned, "one"),
            (Event::Accepted, "one"),
        ] {
            run.log(event, phase);
        }
        (0..5).for_each(|_| run.log(Event::Accepted, "two"));
        assert_eq!(run.backups(), [1, 2, 5, 9]);
    }

    #[test]
    fn rejected_writes_evict_no_backup() {
        let mut run = Run::default();
        (0..3).for_each(|_| run.log(Event::Accepted, "one"));
        (0..500).for_each(|_| run.log(Event::Rejected, "one"));
        assert_eq!(
            (run.backups(), run.retention_index.kept.len()),
            (vec![1, 2, 3], 103)
        );
    }

    #[test]
    fn only_the_latest_compaction_pins_hold() {
        let mut run = Run::default();
        for _ in 0..30 {
            run.log(Event::Accepted, "one");
            run.log(Event::Compacting, "one");
        }
        assert_eq!(
            run.retention_index
                .kept
                .iter()
                .filter(|kept| kept.pin.is_some())
                .count(),
            COMPACTION_PINS
        );
    }
}
