//! The work that a rejection, a stale write or git took out of the file, and how to get it back.

use std::collections::HashSet;

use super::versions;
use crate::{
    diff::{Diff, Operation},
    document::{Digest, Document, Format, Line, Masked, ParseError, Recovered, Tree, mask_text},
    history::{Entry, EntryId, Event, Fate, Version, with_fates},
    merge::{self, Merged, Side, Versions},
    policy::{Policy, Rule},
    report::missing::{Item, MissingWork},
    store::{Journal, Store},
    text::{clip, json},
};

/// Older entries than this are no longer looked at.
const MOST_ENTRIES: usize = 500;
/// A report looks at this many of the newest sources, or at fewer if they take this many bytes.
const MOST_SOURCES: usize = 20;
const MOST_BYTES: u64 = 4 << 20;
const MOST_ITEMS: usize = 50;
/// Work that was in one of the next few versions was done again by hand. If it is gone now, that
/// was meant.
const VERSIONS_AFTERWARDS: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum Unavailable {
    #[error("its bytes were pruned or are damaged")]
    Pruned,
    #[error("it deleted the file, and has no work to bring back")]
    Deletion,
    #[error("it is too large to merge")]
    TooLarge,
    #[error("nothing can be read of it: {0}")]
    Unreadable(ParseError),
    #[error("it is a server's error, and not a version of the file")]
    ErrorReply,
}

/// The entries of this run whose work may be missing, oldest first.
pub fn sources(journal: &Journal) -> Vec<Entry> {
    let mut sources: Vec<_> = with_fates(journal.newest_first().take(MOST_ENTRIES))
        .take_while(|(_, fate)| !fate.covers_earlier_writes())
        .filter(|(entry, fate)| *fate == Fate::Open && entry.took_work_away())
        .map(|(entry, _)| entry)
        .collect();
    sources.reverse();
    sources
}

/// What the file lacks of the newest sources' work, oldest first.
pub fn all(policy: &Policy, store: &Store, current: &Document) -> Vec<MissingWork> {
    let Ok(journal) = store.journal() else {
        return Vec::new();
    };
    let mut size = 0;
    let newest = sources(&journal)
        .into_iter()
        .rev()
        .take(MOST_SOURCES)
        .take_while(|entry| {
            let is_within_budget = size < MOST_BYTES;
            size += entry.version.map_or(0, |version| version.size);
            is_within_budget
        });
    let mut missing: Vec<_> = newest
        .filter_map(|entry| {
            let merged = bring_back(policy, store, &entry, current, Leniency::OwnFileOnly).ok()?;
            let work = work_in(policy, &entry, current, &merged)?;
            (!was_redone(policy, store, &entry, &merged)).then_some(work)
        })
        .collect();
    missing.reverse();
    missing
}

/// Whether one of the next few versions had the entry's work. `now` is the merge of that work into
/// the current version.
pub fn was_redone(policy: &Policy, store: &Store, entry: &Entry, now: &Merged) -> bool {
    let later = store
        .journal()
        .map(|journal| journal.after(entry.id))
        .unwrap_or_default();
    let mut later: Vec<_> = later.iter().filter(|later| later.is_good()).collect();
    // The last of them is the current version, which lacks the work.
    later.pop();
    let later: Vec<Version> = later
        .iter()
        .filter(|later| later.event != Event::Salvaged)
        .filter_map(|later| later.version)
        .collect();

    let has_the_work = |later: Document| {
        bring_back(policy, store, entry, &later, Leniency::OwnFileOnly).is_ok_and(|then| {
            Diff::new(policy, later.root(), then.tree.root()).is_empty()
                && !leaves_out_more(&then, now)
        })
    };
    later
        .into_iter()
        .take(VERSIONS_AFTERWARDS)
        .any(|version| versions::document(store, version.digest).is_some_and(has_the_work))
}

/// A merge also changes nothing if the work does not fit the version, as on another branch.
fn leaves_out_more(then: &Merged, now: &Merged) -> bool {
    let paths = |merged: &Merged| -> HashSet<String> {
        let conflicts = merged.conflicts.iter().map(|conflict| &conflict.path);
        let refused = merged.left_out.iter().map(|reason| &reason.path);
        conflicts.chain(refused).cloned().collect()
    };
    !paths(then).is_subset(&paths(now))
}

/// What `current` lacks of one entry's work, if anything.
pub fn of_entry(
    policy: &Policy,
    store: &Store,
    entry: &Entry,
    current: &Document,
) -> Option<MissingWork> {
    let merged = bring_back(policy, store, entry, current, Leniency::OwnFileOnly).ok()?;
    work_in(policy, entry, current, &merged)
}

/// What `merged` has and `current` lacks, if anything.
fn work_in(
    policy: &Policy,
    entry: &Entry,
    current: &Document,
    merged: &Merged,
) -> Option<MissingWork> {
    let mut work = MissingWork::new(entry);
    let mut has_changes = false;
    Diff::new(policy, current.root(), merged.tree.root()).for_each(|change| {
        has_changes = true;
        let (value, is_added) = match change.operation {
            Operation::Add(child) => (child.value, true),
            Operation::Replace { new, .. } => (new, false),
            _ => return,
        };
        let line = Line::of(value).filter(|_| policy.has_lines_at(change.location.new.parent()));
        if line.as_ref().is_some_and(Line::is_filler) {
            return;
        }
        if work.items.len() == MOST_ITEMS {
            work.unlisted += 1;
            return;
        }
        let path = clip(&change.location.new.to_string(), 400);
        work.items.push(Item {
            path,
            value: line.map_or_else(
                || Masked(value).abridged(240),
                |line| json(&clip(&mask_text(&line.written()), 240)),
            ),
            is_added,
        });
    });
    has_changes.then_some(work)
}

/// Which text that is not a document is read anyway.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leniency {
    /// Any with an object in it, because a person has named this very write.
    Any,
    /// Only a damaged version of this file, and not, say, an error page.
    OwnFileOnly,
}

/// Merges an entry's work into `current`.
pub fn bring_back(
    policy: &Policy,
    store: &Store,
    entry: &Entry,
    current: &Document,
    leniency: Leniency,
) -> Result<Merged, Unavailable> {
    let version = entry.version.ok_or(Unavailable::Deletion)?;
    if !version.can_be_judged() {
        return Err(Unavailable::TooLarge);
    }
    let document = |digest| versions::document(store, digest);
    if !entry.is_good() {
        let bytes = store.read(version.digest).ok_or(Unavailable::Pruned)?;
        return salvage(
            policy,
            store,
            entry.id,
            entry.previous,
            bytes,
            current,
            leniency,
        );
    }
    // The write stood, so the work to bring back is in the version before it.
    let former = entry
        .previous
        .and_then(|previous| document(previous.digest))
        .ok_or(Unavailable::Pruned)?;
    if entry.took_work_away() {
        let write = document(version.digest);
        let base = entry.base.and_then(document);
        // Where the lost work and the write changed one value, it is the lost work that is wanted.
        let wanted = match (&write, &base) {
            (Some(write), Some(base)) if entry.discarded => {
                let versions = Versions {
                    base: Some(base.root()),
                    ours: write.root(),
                    theirs: former.root(),
                };
                Some(merge::combine(policy, versions, Side::Theirs).tree)
            }
            _ => None,
        };
        let base = if wanted.is_some() {
            write
        } else {
            base.or(write)
        };
        let versions = Versions {
            base: base.as_ref().map(Document::root),
            ours: current.root(),
            theirs: wanted.as_ref().map_or(former.root(), Tree::root),
        };
        // Records that had taken the ids of others can come back only in their place.
        let policy = policy.without_warning(Rule::RecordsReplaced);
        return Ok(merge::merge(&policy, versions, Side::Ours));
    }
    let write = document(version.digest).ok_or(Unavailable::Pruned)?;
    let whole_lines = former.read_next(former.without_half_line(write.bytes()));
    let fixed = merge::without_losses(
        policy,
        former.root(),
        whole_lines.as_ref().unwrap_or(&write).root(),
    );
    let versions = Versions {
        base: Some(write.root()),
        ours: current.root(),
        theirs: fixed.root(),
    };
    Ok(merge::combine(policy, versions, Side::Ours))
}

/// Merges a refused write into `current`. `baseline` is that of the time, and `id` the write's entry.
pub fn salvage(
    policy: &Policy,
    store: &Store,
    id: EntryId,
    baseline: Option<Version>,
    bytes: Vec<u8>,
    current: &Document,
    leniency: Leniency,
) -> Result<Merged, Unavailable> {
    // Usually the file has not changed since, and then the baseline need not be read.
    let is_current = baseline.is_some_and(|version| {
        current.bytes().len() as u64 == version.size
            && Digest::of(current.bytes()) == version.digest
    });
    let read_baseline = || {
        if is_current {
            Some(current.clone())
        } else {
            versions::document(store, baseline?.digest)
        }
    };
    let mut bytes = bytes::Bytes::from(bytes);
    if !store.format.is_json()
        && let Some(last) = read_baseline()
    {
        bytes = last.without_half_line(&bytes);
    }
    let format = match policy.format.unwrap_or(store.format) {
        Format::JsonOrText => Format::Json,
        format => format,
    };
    let (mut write, cut_at) = match Document::read(format, bytes.clone()) {
        Ok(document) if document.root().kind() != current.root().kind() => {
            return Err(Unavailable::Unreadable(ParseError::NotAnObject(
                document.root().kind(),
            )));
        }
        Ok(document) => (merge::with_hidden_work(policy, document.tree()), None),
        Err(error) => {
            let is_wanted = |recovered: &Recovered| {
                leniency == Leniency::Any || recovered.resembles(current.root())
            };
            let recovered = Recovered::read(format, current.root().kind(), &bytes)
                .filter(is_wanted)
                .ok_or(Unavailable::Unreadable(error))?;
            (recovered.tree, recovered.cut_at)
        }
    };
    drop(bytes);
    if leniency == Leniency::OwnFileOnly && merge::is_error_reply(current.root(), write.root()) {
        return Err(Unavailable::ErrorReply);
    }
    let mut base = read_baseline().map(Document::into_tree);
    if let Some(baseline) = &base {
        if let Some(length) = cut_at {
            write = merge::completed(policy, baseline.root(), write.root(), length);
        }
        if let Some(earlier) = made_from(policy, store, id, baseline, &write) {
            base = Some(earlier);
        }
    }
    let versions = Versions {
        base: base.as_ref().map(Tree::root),
        ours: current.root(),
        theirs: write.root(),
    };
    Ok(merge::merge(policy, versions, Side::Ours))
}

/// The earlier version that a write was made from, if that is not the baseline of its time.
fn made_from(
    policy: &Policy,
    store: &Store,
    id: EntryId,
    baseline: &Tree,
    write: &Tree,
) -> Option<Tree> {
    let mut history = None;
    loop {
        match crate::decide::made_from(policy, history.as_ref(), baseline.root(), write.root()) {
            Ok(found) => return found.map(|earlier| earlier.tree),
            Err(count) => history = Some(versions::history(store, id, count)),
        }
    }
}

/// Whether the latest write was rejected for more than a loss, such as a step to the next phase
/// that the agent believes it has made.
pub fn latest_refused_change(journal: &Journal) -> Option<EntryId> {
    let recent = with_fates(journal.newest_first().take(MOST_ENTRIES));
    let mut since_last_save = recent.take_while(|(entry, _)| !entry.is_good());
    let refused = since_last_save.find(|(entry, fate)| {
        *fate == Fate::Open
            && entry.event == Event::Rejected
            && !entry
                .violations
                .iter()
                .all(|reason| reason.rule.is_a_removal())
    });
    refused.map(|(entry, _)| entry.id)
}
