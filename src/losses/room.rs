//! Keeps the store within its limits, and chooses which open losses go when they no longer fit.

use std::collections::HashSet;

use super::{list::Losses, work};
use crate::{
    error::Result,
    history::{Cause, Fate, Loss, Version},
    policy::Keep,
    store::{LOCK_TIMEOUT, Store},
    workspace::GuardedFile,
};

/// However small they are, no more losses than this stay open, since `status` merges each.
const MOST_OPEN: usize = 5000;
/// How many values of a pruned loss are remembered.
const NAMED_VALUES: usize = 5;

/// `store` must not be locked: the merges are made first, so that no restore waits for them.
pub fn prune(guarded: &GuardedFile, store: &Store) -> Result<()> {
    let keep = guarded.policy(None)?.keep;
    let mut losses = Losses::read(guarded, store)?;
    make_room(&mut losses, &keep);
    store.check_reads()?;
    let locked = Store::lock(&guarded.store_root, &guarded.path, LOCK_TIMEOUT)?;
    let index = locked.catch_up(losses.into_index())?;
    locked.save_losses(&index, &locked.saved_losses()?)?;
    locked.prune(&keep, &index)
}

/// Each step takes a merge for every loss. So the first waits until their number has doubled, and
/// the second frees an eighth of the room.
fn make_room(losses: &mut Losses, keep: &Keep) {
    let count = losses.index.listed().count();
    losses.index.distinct = losses.index.distinct.min(count);
    let is_full = fitting(losses, keep, 8) < count;
    if is_full || count > keep.rejected.max(2 * losses.index.distinct) {
        close_superseded(losses);
        let count = losses.index.listed().count();
        if fitting(losses, keep, 8) < count {
            prune_oldest(losses, count - fitting(losses, keep, 7));
        }
        losses.index.distinct = losses.index.listed().count();
        losses.index.forget_old_losses();
    }
}

/// How many of the newest listed losses fit in so many eighths of the limits. The newest always does.
fn fitting(losses: &Losses, keep: &Keep, eighths: u64) -> usize {
    // The last good version is kept in any case.
    let mut counted = HashSet::new();
    counted.extend(losses.current.as_ref().map(|(good, _)| good.version.digest));
    let (mut rejected, mut good) = (0, 0);
    let newest = losses
        .index
        .listed()
        .rev()
        .take(MOST_OPEN / 8 * eighths as usize);
    let fitting = newest.take_while(|loss| {
        let size = |version: Option<Version>| version.map_or(0, |version| version.size);
        for digest in loss.needs().filter(|digest| counted.insert(*digest)) {
            let is_the_write = loss.write.is_some_and(|write| write.digest == digest);
            match (is_the_write, loss.cause) {
                (true, Cause::Rejected) => rejected += size(loss.write),
                (true, _) => good += size(loss.write),
                (false, _) => good += size(loss.previous),
            }
        }
        rejected <= keep.rejected_size.0 / 8 * eighths && good <= keep.backups_size.0 / 8 * eighths
    });
    fitting.count().max(1)
}

/// Closes each loss that would bring nothing back beside the later ones.
fn close_superseded(losses: &mut Losses) {
    let Some((good, policy)) = losses.current.clone() else {
        return;
    };
    let mut all = std::mem::take(&mut losses.index.losses);
    let mut later = HashSet::new();
    let is_mergeable = |loss: &&mut Loss| loss.is_listed() && loss.cause != Cause::Deleted;
    for loss in all.iter_mut().rev().filter(is_mergeable) {
        let Ok((_, merged)) = losses.merge(loss) else {
            continue;
        };
        let places = work::places(&policy, &good.document, &merged);
        // On another branch, the work may only seem to have no place.
        let may_fit_elsewhere =
            loss.has_diverged && places.is_empty() && !merged.conflicts.is_empty();
        if places.iter().all(|place| later.contains(place)) && !may_fit_elsewhere {
            loss.fate = Fate::Back;
        }
        later.extend(places);
    }
    losses.index.losses = all;
}

fn prune_oldest(losses: &mut Losses, count: usize) {
    let mut all = std::mem::take(&mut losses.index.losses);
    for loss in all.iter_mut().filter(|loss| loss.is_listed()).take(count) {
        if let Ok(Some(mut work)) = losses.work(loss) {
            loss.unlisted = work.unlisted + work.items.len().saturating_sub(NAMED_VALUES);
            work.items.truncate(NAMED_VALUES);
            loss.work = work.items;
        }
        loss.fate = Fate::Pruned;
    }
    losses.index.losses = all;
}
