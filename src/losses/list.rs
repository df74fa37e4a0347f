//! A file's losses, checked against the versions that came after them.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{
    Search, items,
    mended::is_mended,
    work::{self, Leniency, Salvage, Unavailable},
};
use crate::{
    decide::Wanted,
    diff::Diff,
    document::Digest,
    error::Result,
    history::{Backup, Cause, Entry, EntryId, Event, Fate, Loss, LossIndex, Mode},
    merge::{self, Merged},
    policy::Policy,
    report::missing::{Missing, MissingWork},
    rules::Elsewhere,
    store::{Journal, Store},
    workspace::GuardedFile,
};

/// A review stops after this many losses, or once their writes take this many bytes. The rest wait
/// for the next, so that a flood of bad writes cannot make one slow.
const MOST_REVIEWED: usize = 25;
const MOST_REVIEWED_BYTES: u64 = 4 << 20;
/// A reader that had to take in this many entries saves the list, so that the next need not.
const LONG_CATCH_UP: u64 = 1000;
/// The project is searched for the work of this many of the newest losses.
const MOST_SEARCHED: usize = 10;
const RECENT: SignedDuration = SignedDuration::from_hours(7 * 24);

pub struct Losses<'a> {
    guarded: GuardedFile,
    store: &'a Store,
    journal: Journal,
    pub(super) index: LossIndex,
    /// The last good version and its rules. They are read only if a loss is open.
    pub(super) current: Option<(Backup, Arc<Policy>)>,
}

impl<'a> Losses<'a> {
    /// It needs no lock.
    pub fn read(guarded: &GuardedFile, store: &'a Store) -> Result<Self> {
        let saved = store.saved_losses()?;
        let start = saved.last_id().number();
        let mut index = store.catch_up(saved)?;
        if index.listed().next().is_some()
            && let Some(time) = start_of_run(guarded)
        {
            index.close_before(time);
        }
        let mut current = None;
        if index.losses.iter().any(|loss| loss.fate == Fate::Open)
            && let Some(good) = store.last_good()?
        {
            let policy = guarded.policy(Some(&good.document))?;
            current = Some((good, policy));
        }
        let journal = store.journal()?;
        let mut losses = Self {
            guarded: guarded.clone(),
            store,
            journal,
            index,
            current,
        };
        losses.review();
        if losses.index.last_id().number() > start + LONG_CATCH_UP
            && store.pending_entries().is_empty()
        {
            store.save_losses(&losses.index, &LossIndex::default()).ok();
        }
        Ok(losses)
    }

    /// This closes the journal, which Windows does not let anybody replace while it is open.
    pub(super) fn into_index(self) -> LossIndex {
        self.index
    }

    /// Closes each loss whose work a later version has. If that work goes again, it was meant to,
    /// or is a loss of its own.
    fn review(&mut self) {
        let mut losses = std::mem::take(&mut self.index.losses);
        let mut bytes = 0;
        let is_due = |loss: &&mut Loss| loss.is_listed() && !loss.unchecked.is_empty();
        for loss in losses.iter_mut().rev().filter(is_due).take(MOST_REVIEWED) {
            if bytes >= MOST_REVIEWED_BYTES {
                break;
            }
            let unchecked = std::mem::take(&mut loss.unchecked);
            bytes += loss.write.map_or(0, |write| write.size);
            if unchecked
                .into_iter()
                .any(|version| self.is_back_in(loss, version))
            {
                loss.fate = Fate::Back;
            }
        }
        self.index.losses = losses;
    }

    /// This also finds the loss's base, while the versions to choose from are all still kept.
    fn is_back_in(&self, loss: &mut Loss, version: Digest) -> bool {
        let (Some((good, policy)), Some(entry)) = (&self.current, self.entry(loss)) else {
            return false;
        };
        let document = if version == good.version.digest {
            Some(good.document.clone())
        } else {
            self.store.document(version).map(Arc::new)
        };
        let Some(document) = document else {
            return false;
        };
        if matches!(loss.cause, Cause::Suspected | Cause::Deleted)
            && is_mended(
                policy,
                self.store,
                &entry,
                Some(&document),
                &Elsewhere::default(),
            )
        {
            return true;
        }
        let leniency = Leniency::OwnFileOnly;
        let Salvage { merged, base } =
            match work::bring_back(policy, self.store, &entry, &document, leniency) {
                Ok(salvage) => salvage,
                // Only a loss that was checked before is known to have had work.
                Err(Unavailable::Pruned) => return loss.base.is_none(),
                Err(_) => return true,
            };
        loss.base = loss.base.or(base);
        // A merge also changes nothing where the work does not fit, as on another branch.
        let mut left_out = merged.left_out.iter();
        let fits = merged.conflicts.is_empty()
            && left_out.all(|reason| entry.reasons().any(|own| own.rule == reason.rule));
        Diff::new(policy, document.root(), merged.tree.root()).is_empty()
            && (fits || !loss.has_diverged)
    }

    /// The loss's entry, with the base that has been found for it.
    fn entry(&self, loss: &Loss) -> Option<Entry> {
        let entry = self.journal.find(loss.entry)?;
        Some(Entry {
            base: loss.base,
            ..entry
        })
    }

    /// Any entry of the journal, ready to be salvaged.
    pub fn find(&self, id: EntryId) -> Option<Entry> {
        match self.index.find(id) {
            Some(loss) => self.entry(loss),
            None => self.journal.find(id),
        }
    }

    /// The last good version, with the loss's work brought back.
    pub(super) fn merge(&self, loss: &Loss) -> std::result::Result<(Entry, Merged), Unavailable> {
        let found = self.current.as_ref().zip(self.entry(loss));
        let ((good, policy), entry) = found.ok_or(Unavailable::Pruned)?;
        let leniency = Leniency::OwnFileOnly;
        let salvage = work::bring_back(policy, self.store, &entry, &good.document, leniency)?;
        Ok((entry, salvage.merged))
    }

    /// The same, without the work that has turned up in other files. It is nothing if all of it has.
    fn merge_unmoved(
        &self,
        loss: &Loss,
    ) -> std::result::Result<Option<(Entry, Merged)>, Unavailable> {
        let (entry, mut merged) = self.merge(loss)?;
        // No review looks at a version of git's, which may have the work in other words.
        let is_unreviewed = loss.cause == Cause::Suspected && !loss.left_by_git.is_empty();
        let elsewhere = self.search(loss, &entry);
        let elsewhere = elsewhere.or_else(|| is_unreviewed.then(Elsewhere::default));
        let (Some((good, policy)), Some(elsewhere)) = (&self.current, elsewhere) else {
            return Ok(Some((entry, merged)));
        };
        let current = Some(&*good.document).filter(|_| !self.is_still_deleted(loss));
        if is_mended(policy, self.store, &entry, current, &elsewhere) {
            return Ok(None);
        }
        merged.tree = merge::without_moved(policy, good.document.root(), &merged.tree, &elsewhere);
        Ok(Some((entry, merged)))
    }

    /// Work is often taken out of one file before it is put into another, so this is asked again
    /// whenever the loss is shown.
    fn search(&self, loss: &Loss, entry: &Entry) -> Option<Elsewhere> {
        let mut newest = self.index.listed().rev().take(MOST_SEARCHED);
        let may_have_moved = matches!(loss.cause, Cause::Suspected | Cause::Deleted)
            && entry.reasons().any(|reason| reason.rule.may_be_a_move())
            && newest.any(|other| other.entry == loss.entry);
        let former = self
            .store
            .backup(loss.previous.filter(|_| may_have_moved)?)?;
        let search = Search {
            guarded: &self.guarded,
            store: self.store,
            policy: &self.current.as_ref()?.1,
            former: &former,
            time: loss.time,
            is_deleted: self.is_still_deleted(loss),
        };
        Some(search.run(Wanted::Work).elsewhere).filter(|found| !found.is_empty())
    }

    fn is_still_deleted(&self, loss: &Loss) -> bool {
        let state = || self.journal.state();
        loss.cause == Cause::Deleted
            && state().mode == Mode::Dormant
            && state().baseline == loss.previous
    }

    /// The removal of the file, if that is still an open loss.
    pub fn deletion(&self) -> Option<EntryId> {
        let latest = self
            .index
            .listed()
            .rfind(|loss| self.is_still_deleted(loss))?;
        Some(self.work(latest).ok()??.entry)
    }

    /// The last good version with the work of one listed loss, unless all of that is in other files.
    pub fn merge_of(&self, id: EntryId) -> Option<Merged> {
        let loss = self
            .index
            .find(id)
            .filter(|loss| loss.is_listed() && loss.cause.is_suspicion())?;
        Some(self.merge_unmoved(loss).ok()??.1)
    }

    /// The same for each listed loss that can be brought back, oldest first.
    pub fn merges(&self) -> impl Iterator<Item = (Entry, Merged)> {
        self.index
            .listed()
            .filter_map(|loss| self.merge_unmoved(loss).ok()?)
    }

    pub(super) fn work(
        &self,
        loss: &Loss,
    ) -> std::result::Result<Option<MissingWork>, Unavailable> {
        let found = self.merge_unmoved(loss)?.zip(self.current.as_ref());
        Ok(found.and_then(|((entry, merged), (good, policy))| {
            if self.is_still_deleted(loss) {
                Some(items::whole_file(policy, &entry, &good.document))
            } else {
                items::work_in(policy, &entry, &good.document, &merged)
            }
        }))
    }

    /// What the file lacks of one entry's work, unless that loss is closed.
    pub fn work_of(&self, id: EntryId) -> Option<MissingWork> {
        let loss = self.index.find(id).filter(|loss| loss.fate == Fate::Open)?;
        self.work(loss).ok()?
    }

    pub fn missing(&self) -> Missing {
        let mut missing = Missing::default();
        for loss in &self.index.losses {
            if loss.fate == Fate::Pruned {
                missing.pruned.push(MissingWork::of(loss));
            } else if loss.is_listed() {
                match self.work(loss) {
                    Ok(work) => missing.work.extend(work),
                    Err(Unavailable::Pruned) => missing.pruned.push(MissingWork::of(loss)),
                    Err(_) => {}
                }
            }
        }
        let recent = Timestamp::now() - RECENT;
        missing.old = missing
            .work
            .iter()
            .take_while(|work| work.time < recent)
            .count();
        missing
    }

    /// The entries whose work may be missing, oldest first.
    pub fn listed(&self) -> impl Iterator<Item = Entry> {
        self.index
            .listed()
            .filter_map(|loss| self.journal.find(loss.entry))
    }

    /// Whether `status` may speak of the loss at this entry.
    pub fn is_reported(&self, id: EntryId) -> bool {
        self.index
            .find(id)
            .is_some_and(|loss| loss.fate.is_undecided() || loss.fate == Fate::Pruned)
    }

    /// The loss at this entry, if no person has dealt with it.
    pub fn undecided(&self, id: EntryId) -> Option<&Loss> {
        self.index.find(id).filter(|loss| loss.fate.is_undecided())
    }

    pub fn newest_first(&self) -> impl Iterator<Item = (Entry, &Loss)> {
        let losses = self.index.losses.iter().rev();
        losses.filter_map(|loss| Some((self.journal.find(loss.entry)?, loss)))
    }

    /// Those of the three latest rejections that are recent, and that no person has dealt with.
    pub fn recent_rejections(&self) -> Vec<Entry> {
        let mut rejections = self.journal.recent_rejections();
        rejections.retain(|entry| self.undecided(entry.id).is_some());
        rejections
    }

    /// The latest edit that a hook has denied in the last day, unless a person has since dealt with it. One
    /// that was only asked about counts unless its agent went ahead, which is a loss by now.
    pub fn undecided_denial(&self) -> Option<Entry> {
        let since = Timestamp::now() - SignedDuration::from_hours(24);
        let recent = self.journal.newest_first().take(50);
        let mut undecided = recent.take_while(|entry| {
            entry.time > since
                && !matches!(
                    entry.event,
                    Event::Overruled | Event::Dismissed | Event::Restarted
                )
        });
        let mut is_before_a_loss = false;
        undecided.find(|entry| {
            let is_unanswered = !is_before_a_loss && self.journal.state().is_active();
            is_before_a_loss |= entry.is_loss;
            entry.event == Event::Denied
                && entry.can_be_accepted()
                && (entry.is_denial() || is_unanswered)
        })
    }

    /// The latest write, if it was rejected for more than a removal. That may be a step to the next
    /// phase, which its writer believes that it has made.
    pub fn refused_change(&self) -> Option<EntryId> {
        self.index.losses.last()?;
        let baseline = self.journal.state().baseline?;
        let mut since_last_save = self
            .newest_first()
            .take_while(|(entry, _)| entry.id > baseline.id);
        let refused = since_last_save.find(|(entry, loss)| {
            let mut rules = entry.violations.iter().map(|reason| reason.rule);
            loss.fate.is_undecided()
                && entry.event == Event::Rejected
                && !rules.all(|rule| rule.is_a_removal())
        });
        refused.map(|(entry, _)| entry.id)
    }
}

/// When the main file of this file's tool last began a new run.
fn start_of_run(guarded: &GuardedFile) -> Option<Timestamp> {
    let store = guarded.main_file_of_tool()?.store().ok()??;
    store.catch_up(store.saved_losses().ok()?).ok()?.run_began
}
