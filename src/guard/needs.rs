//! Whether a file needs recovering, so that a command can choose among many. Nothing here changes
//! anything, and a file whose store cannot be read needs nothing: `status` reports that.

use super::{Recovery, Selection, missing, versions};
use crate::{
    file::read_bounded,
    history::{Backup, Mode},
    report::missing::MissingWork,
    rules,
    store::Journal,
    workspace::{GuardedFile, main_file},
};

pub fn journal(guarded: &GuardedFile) -> Option<Journal> {
    guarded.store().ok()??.journal().ok()
}

fn last_good(guarded: &GuardedFile) -> Option<Backup> {
    versions::last_good(&guarded.store().ok()??).ok()?
}

/// Whether it was taken away on purpose, as when a tool archives its folder. A command about the
/// whole workspace must not bring it back. The loss of a main file is never taken so lightly.
pub fn is_put_away(guarded: &GuardedFile) -> bool {
    let is_dormant =
        || journal(guarded).is_some_and(|journal| journal.state().mode == Mode::Dormant);
    !guarded.path.exists()
        && !main_file::is_marked_main(guarded)
        && (!guarded.folder().exists() || is_dormant())
}

/// Whether it is gone or breaks a rule right now, which no guard may have seen yet.
pub fn is_damaged(guarded: &GuardedFile) -> bool {
    let Some(good) = last_good(guarded) else {
        return false;
    };
    if !guarded.path.is_file() {
        return true;
    }
    let (Ok(now), Ok(policy)) = (
        read_bounded(&guarded.path),
        guarded.policy(Some(&good.document)),
    ) else {
        return false;
    };
    now != *good.document.bytes()
        && !rules::judge(
            &policy,
            &good.document,
            good.document.read_next(now.into()).as_ref(),
        )
        .passes()
}

/// Whether nobody has dealt with the write that a bare `accept` or `salvage` would take.
pub fn has_unrecovered_write(guarded: &GuardedFile, recovery: Recovery) -> bool {
    let is_in_journal = journal(guarded).is_some_and(|journal| {
        let latest = recovery.latest_entry(guarded, &journal);
        latest.is_some_and(|(_, fate)| fate.is_undecided())
    });
    is_in_journal || is_damaged(guarded)
}

/// Whether a bare `salvage` has anything to write.
pub fn has_work_to_salvage(guarded: &GuardedFile) -> bool {
    let rehearsed = Recovery::Salvage.rehearse(guarded, Selection::Latest);
    let rehearsed = rehearsed
        .ok()
        .filter(|recovered| !recovered.leaves_file_alone);
    let Some(document) = rehearsed.and_then(|recovered| recovered.document) else {
        return false;
    };
    !guarded.path.is_file() || read_bounded(&guarded.path).is_ok_and(|now| now != *document.bytes())
}

/// Whether `status` lists missing work for it.
pub fn has_missing_work(guarded: &GuardedFile) -> bool {
    !missing_work(guarded).is_empty()
}

pub(super) fn missing_work(guarded: &GuardedFile) -> Vec<MissingWork> {
    let (Ok(Some(store)), Some(good)) = (guarded.store(), last_good(guarded)) else {
        return Vec::new();
    };
    let policy = guarded.policy(Some(&good.document));
    policy.map_or(Vec::new(), |policy| {
        missing::all(&policy, &store, &good.document)
    })
}
