//! What a write adds anywhere in the file. Whatever is among that has moved, and is not lost.

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
};

use crate::{
    diff::{Diff, Operation},
    document::{Line, Node},
    task::{Phrases, Task, Words, common_words, name_of},
};

/// An entry that moves in a write with more additions than this may count as lost.
const MOST_ADDITIONS: usize = 100_000;

/// Each part is gathered when a rule first asks for it.
pub struct Additions<'a> {
    pub diff: Diff<'a>,
    identities: OnceCell<HashMap<u64, Node<'a>>>,
    phrases: OnceCell<Phrases>,
    by_id: OnceCell<HashMap<String, (Option<String>, Words)>>,
    common_words: OnceCell<HashSet<u32>>,
}

impl<'a> Additions<'a> {
    pub fn of(diff: Diff<'a>) -> Self {
        Self {
            diff,
            identities: OnceCell::new(),
            phrases: OnceCell::new(),
            by_id: OnceCell::new(),
            common_words: OnceCell::new(),
        }
    }

    /// The entry in its new place, if it has moved.
    pub fn find(&self, entry: Node) -> Option<Node<'a>> {
        let identities = self.identities.get_or_init(|| {
            let mut additions = HashMap::new();
            self.diff.for_each(|change| match change.operation {
                Operation::Add(child) => gather(child.value, &mut additions),
                Operation::Replace { new, .. } => gather(new, &mut additions),
                _ => {}
            });
            additions
        });
        identities.get(&identity(entry)).copied()
    }

    /// The id and the words of the new task whose id starts as this one's does.
    pub fn with_id_of(&self, task: &Task) -> Option<&(Option<String>, Words)> {
        let stem = task.id_stem()?;
        let by_id =
            self.by_id.get_or_init(|| {
                let mut by_id = HashMap::new();
                self.diff.for_each(|change| {
                    if let Operation::Add(child) = change.operation
                        && let Some(task) =
                            Task::of(child.value).filter(|_| by_id.len() < MOST_ADDITIONS)
                    {
                        by_id.extend(task.id_stem().map(|stem| {
                            (stem.to_owned(), (task.id.clone(), Words::of(&task.words)))
                        }));
                    }
                });
                by_id
            });
        by_id.get(stem)
    }

    /// The words by which an old task is looked for.
    pub fn telling_words(&self, task: &Task) -> Words {
        let common = self
            .common_words
            .get_or_init(|| common_words(self.diff.policy, self.diff.old));
        Words::of(task.chief_words()).without(common)
    }

    /// The lines, keys and strings that are new or have changed.
    pub fn phrases(&self) -> &Phrases {
        self.phrases.get_or_init(|| {
            let mut phrases = Phrases::default();
            self.diff.for_each(|change| match change.operation {
                Operation::Add(child) => {
                    child.name().iter().for_each(|key| phrases.add(key));
                    gather_phrases(child.value, &mut phrases);
                }
                Operation::Replace { old, new } => match old.as_str().zip(new.as_str()) {
                    Some((old, new)) => phrases.add_changed(&old, &new),
                    None => gather_phrases(new, &mut phrases),
                },
                _ => {}
            });
            phrases
        })
    }
}

/// An object may change as it moves, so it is known by its words or its name.
fn identity(entry: Node) -> u64 {
    Task::of(entry)
        .map(|task| task.identity())
        .or_else(|| name_of(entry))
        .unwrap_or_else(|| entry.fingerprint())
}

/// A value, and the entries of the lists in it.
fn gather<'a>(value: Node<'a>, additions: &mut HashMap<u64, Node<'a>>) {
    if additions.len() < MOST_ADDITIONS {
        additions.insert(identity(value), value);
        let inner = value
            .children()
            .filter(|child| child.key.is_none() || child.value.is_container());
        inner.for_each(|child| gather(child.value, additions));
    }
}

fn gather_phrases(value: Node, phrases: &mut Phrases) {
    if let Some(line) = Line::task(value) {
        phrases.add(line.id_and_text().1);
    } else if let Some(text) = value.as_str() {
        phrases.add(&text);
    } else {
        value
            .children()
            .for_each(|child| gather_phrases(child.value, phrases));
    }
}
