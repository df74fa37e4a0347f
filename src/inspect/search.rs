//! Follows one task or phrase through a file's history.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use memchr::memmem::Finder;

use super::timeline;
use crate::{
    document::{Digest, Document, HIDDEN},
    error::Result,
    history::{Changes, Cursor, Entry, Event, Item, Verb, compare},
    policy::Policy,
    store::{Journal, Store},
    workspace::GuardedFile,
};

const DIGEST_KEY: &str = r#""digest":""#;

/// The entries after `cursor` that have to do with the phrase, newest first, each with only those of its
/// changes that have it.
pub fn search<'a>(
    guarded: &GuardedFile,
    store: &'a Store,
    journal: &'a Journal,
    cursor: &mut Cursor,
    phrase: &str,
) -> Result<Box<dyn Iterator<Item = Entry> + 'a>> {
    let phrase = phrase.to_lowercase();
    let entries: Box<dyn Iterator<Item = Entry>> = if *cursor == Cursor::default() {
        Box::new(journal.newest_where(cursor, line_test(store, &phrase)?))
    } else {
        Box::new(journal.newest_since(cursor))
    };
    let mut entries = entries.peekable();
    if entries.peek().is_none() {
        return Ok(Box::new(entries));
    }
    let mut search = Search {
        store,
        policy: timeline::policy(guarded, store)?,
        phrase,
        compared: HashMap::new(),
    };
    Ok(Box::new(
        entries.filter_map(move |entry| search.narrow(entry)),
    ))
}

/// Whether a line of the journal is worth parsing: it has the phrase's words, or names a version that has.
fn line_test(store: &Store, phrase: &str) -> Result<impl FnMut(&[u8]) -> bool + use<>> {
    // What stands between the words may be escaped, or marked up.
    let words = phrase.split(|c: char| !c.is_alphanumeric());
    let words = Vec::from_iter(words.map(|word| Finder::new(word).into_owned()));
    let (is_ascii, mut lowered) = (phrase.is_ascii(), Vec::new());
    let mut has_words = move |bytes: &[u8]| {
        lowered.clear();
        match is_ascii {
            true => lowered.extend(bytes.iter().map(u8::to_ascii_lowercase)),
            false => lowered.extend(String::from_utf8_lossy(bytes).to_lowercase().bytes()),
        }
        words.iter().all(|word| word.find(&lowered).is_some())
    };
    // UTF-16 and escapes spell a word in other bytes.
    let may_hide_words = |bytes: &[u8]| bytes.contains(&0) || (!is_ascii && bytes.contains(&b'\\'));
    let versions = store.versions_where(|bytes| has_words(bytes) || may_hide_words(bytes))?;
    let versions = HashSet::<_>::from_iter(
        versions
            .iter()
            .map(|digest| digest.to_string().into_bytes()),
    );
    let key = Finder::new(DIGEST_KEY);
    Ok(move |line: &[u8]| {
        let digest = |at: usize| {
            line.get(at + DIGEST_KEY.len()..)?
                .split(|byte| *byte == b'"')
                .next()
        };
        let mut named = key.find_iter(line).filter_map(digest);
        has_words(line) || (!versions.is_empty() && named.any(|digest| versions.contains(digest)))
    })
}

struct Search<'a> {
    store: &'a Store,
    policy: Arc<Policy>,
    /// In lower case.
    phrase: String,
    /// By the versions before and after. It is nothing where one of them is pruned.
    compared: HashMap<[Option<Digest>; 2], Option<Changes>>,
}

impl Search<'_> {
    /// The entry with only those of its changes that have the phrase, if it has anything to do with that.
    fn narrow(&mut self, mut entry: Entry) -> Option<Entry> {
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
