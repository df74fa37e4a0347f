//! Follows one task or phrase through a file's history.

use std::{collections::HashMap, sync::Arc};

use crate::{
    document::{Digest, Document, HIDDEN},
    history::{Changes, Entry, Event, Item, Verb, compare},
    policy::Policy,
    store::Store,
};

pub struct Search<'a> {
    store: &'a Store,
    policy: Arc<Policy>,
    /// In lower case.
    phrase: String,
    /// By the versions before and after. It is nothing where one of them is pruned.
    compared: HashMap<[Option<Digest>; 2], Option<Changes>>,
}

impl<'a> Search<'a> {
    pub fn new(store: &'a Store, policy: Arc<Policy>, phrase: &str) -> Self {
        Self {
            store,
            policy,
            phrase: phrase.to_lowercase(),
            compared: HashMap::new(),
        }
    }

    /// The entry with only those of its changes that have the phrase, if it has anything to do with that.
    pub fn narrow(&mut self, mut entry: Entry) -> Option<Entry> {
        let changes = self
            .in_versions(&entry)
            .unwrap_or_else(|| self.in_journal(&entry));
        let reasons = entry
            .reasons()
            .flat_map(|reason| [&reason.path, &reason.message]);
        let is_mentioned = reasons.chain(&entry.note).any(|text| self.is_in(text));
        let is_found = is_mentioned || !changes.is_empty();
        entry.changes = Some(changes);
        is_found.then_some(entry)
    }

    fn is_in(&self, text: &str) -> bool {
        text.replace(HIDDEN, "")
            .to_lowercase()
            .contains(&self.phrase)
    }

    fn in_versions(&mut self, entry: &Entry) -> Option<Changes> {
        let takes_the_file = match entry.event {
            Event::Dormant => entry.is_loss || entry.changes.is_some(),
            _ => entry.changes.is_some(),
        };
        if entry.version.is_none() && !takes_the_file {
            return Some(Changes::default());
        }
        let versions = [
            entry.previous_digest().filter(|_| !entry.was_gone),
            entry.digest(),
        ];
        let compare = || {
            let read = |digest: Option<Digest>| {
                digest.map_or(Some(None), |it| self.store.document(it).map(Some))
            };
            let (old, new) = (read(versions[0])?, read(versions[1])?);
            let [old, new] = [&old, &new].map(|version| version.as_ref().map(Document::root));
            Some(compare(&self.policy, old, new, Some(&self.phrase)))
        };
        self.compared
            .entry(versions)
            .or_insert_with(compare)
            .clone()
    }

    /// The journal names only the first things that a write changed, and only their first words.
    fn in_journal(&self, entry: &Entry) -> Changes {
        let recorded = entry.changes.as_ref().map(|all| all.about(&self.phrase));
        let mut changes = recorded.unwrap_or_default();
        let patch = entry.patch.as_ref().filter(|_| changes.is_empty());
        if patch.is_some_and(|patch| self.is_in(patch.as_str())) {
            let text = self.phrase.clone();
            changes.add(Verb::Wrote, || Item { id: None, text });
        }
        changes
    }
}
