//! Works out what one entry took out of the file, by merging that back in.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::items::{whole_file, work_in};
use crate::{
    diff::{Change, Diff, Operation},
    document::{Cut, Digest, Document, Format, ParseError, Recovered, Tree},
    history::{Cause, Entry, EntryId, Event},
    merge::{self, Merged, Side, Versions},
    policy::Policy,
    report::missing::MissingWork,
    store::Store,
};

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

/// What `current` lacks of one entry's work, if anything.
pub fn of_entry(
    policy: &Policy,
    store: &Store,
    entry: &Entry,
    current: &Document,
) -> Option<MissingWork> {
    if Cause::of(entry) == Some(Cause::Deleted) {
        return Some(whole_file(policy, entry, current));
    }
    let salvage = bring_back(policy, store, entry, current, Leniency::OwnFileOnly).ok()?;
    work_in(policy, entry, current, &salvage.merged)
}

/// One number for each change that `merged` makes to `current`. Two merges have a number in common
/// where they do the same, or where the later one's plain value replaces the earlier one's.
pub fn places(policy: &Policy, current: &Document, merged: &Merged) -> Vec<u64> {
    let mut places = Vec::new();
    Diff::new(policy, current.root(), merged.tree.root()).for_each(|change: Change| {
        let path = change.location.old.to_string();
        let (value, is_in_a_list) = match change.operation {
            Operation::Add(child) => (child.value, child.key.is_none()),
            Operation::Replace { new, .. } => (new, false),
            Operation::Remove(_) | Operation::Move { .. } => {
                return places.push(FixedState::default().hash_one(path));
            }
            Operation::Within { .. } => return,
        };
        let content = (is_in_a_list || value.is_container()).then(|| value.fingerprint());
        places.push(FixedState::default().hash_one((path, content)));
    });
    places
}

pub struct Salvage {
    pub merged: Merged,
    /// The version that a refused write was made from.
    pub base: Option<Digest>,
}

impl From<Merged> for Salvage {
    fn from(merged: Merged) -> Self {
        Self { merged, base: None }
    }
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
) -> Result<Salvage, Unavailable> {
    let document = |digest| store.document(digest);
    if Cause::of(entry) == Some(Cause::Deleted) {
        let former = entry.previous_digest().and_then(document);
        let former = former.ok_or(Unavailable::Pruned)?;
        return Ok(merge::without_losses(policy, former.root(), current.root()).into());
    }
    let version = entry.version.ok_or(Unavailable::Deletion)?;
    if !version.can_be_judged() {
        return Err(Unavailable::TooLarge);
    }
    if !entry.is_good() {
        let bytes = store.read(version.digest).ok_or(Unavailable::Pruned)?;
        return salvage(policy, store, entry, bytes, current, leniency);
    }
    // The write stood, so the work to bring back is in the version before it.
    let former = entry
        .previous
        .and_then(|previous| document(previous.digest))
        .ok_or(Unavailable::Pruned)?;
    if matches!(Cause::of(entry), Some(Cause::Git | Cause::StaleWrite)) {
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
        return Ok(merge::merge_good_version(policy, versions, Side::Ours).into());
    }
    let write = document(version.digest).ok_or(Unavailable::Pruned)?;
    let whole_lines = former.read_next(Cut::mended(former.bytes(), write.bytes()));
    let mut fixed = merge::without_losses(
        policy,
        former.root(),
        whole_lines.as_ref().unwrap_or(&write).root(),
    );
    let versions = Versions {
        base: Some(write.root()),
        ours: current.root(),
        theirs: fixed.tree.root(),
    };
    fixed.add(merge::combine(policy, versions, Side::Ours));
    Ok(fixed.into())
}

/// Merges a refused write into `current`.
fn salvage(
    policy: &Policy,
    store: &Store,
    entry: &Entry,
    bytes: Vec<u8>,
    current: &Document,
    leniency: Leniency,
) -> Result<Salvage, Unavailable> {
    let baseline = entry.previous.and_then(|version| {
        // Usually the file has not changed since, and then the baseline need not be read.
        let is_current = current.bytes().len() as u64 == version.size
            && Digest::of(current.bytes()) == version.digest;
        let document = if is_current {
            current.clone()
        } else {
            store.document(version.digest)?
        };
        Some((version.digest, document))
    });
    let mut bytes = bytes::Bytes::from(bytes);
    if let Some((_, last)) = baseline
        .as_ref()
        .filter(|(_, last)| !last.format().is_json())
    {
        bytes = Cut::mended(last.bytes(), &bytes);
    }
    let baseline = baseline.map(|(digest, document)| (digest, document.into_tree()));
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
    if merge::is_error_reply(current.root(), write.root()) {
        return Err(Unavailable::ErrorReply);
    }
    let mut base = baseline.clone();
    if let Some((digest, baseline)) = &base {
        if let Some(length) = cut_at {
            write = merge::completed(policy, baseline.root(), write.root(), length);
        }
        let earlier = match entry.base {
            Some(known) if known == *digest => None,
            known => {
                // A tie gives a base that is no kept version, so the search is made again.
                let found = made_from(policy, store, entry.id, baseline, &write);
                let found = found.filter(|(digest, _)| known.is_none_or(|known| known == *digest));
                found.or_else(|| Some((known?, store.document(known?)?.into_tree())))
            }
        };
        base = earlier.or(base);
    }
    let versions = Versions {
        base: base.as_ref().map(|(_, tree)| tree.root()),
        ours: current.root(),
        theirs: write.root(),
    };
    let merged = match baseline.as_ref().filter(|_| entry.left_work_out) {
        Some((_, baseline)) => {
            let ours = baseline.root();
            let winner = if entry.event == Event::Displaced {
                Side::Theirs
            } else {
                Side::Ours
            };
            merge::with_lost_work(
                policy,
                Versions { ours, ..versions },
                winner,
                current.root(),
            )
        }
        None => merge::merge(policy, versions, Side::Ours),
    };
    Ok(Salvage {
        merged,
        base: base.map(|(digest, _)| digest),
    })
}

/// The earlier version that a write was made from, if that is not the baseline of its time.
fn made_from(
    policy: &Policy,
    store: &Store,
    id: EntryId,
    baseline: &Tree,
    write: &Tree,
) -> Option<(Digest, Tree)> {
    let mut history = None;
    loop {
        match crate::decide::made_from(policy, history.as_ref(), baseline.root(), write.root()) {
            Ok(found) => return found.map(|earlier| (earlier.version.digest, earlier.tree)),
            Err(count) => history = Some(store.history(id, count, |version| store.backup(version))),
        }
    }
}
