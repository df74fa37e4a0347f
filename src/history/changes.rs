//! What one write did, in terms of tasks and text. Each entry records it, so that the log can still say
//! so once the versions are pruned.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// One kind of change names at most this many things, and counts the rest.
const MOST_NAMED: usize = 50;

/// The first six are about tasks, and the last two about any other line or value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    Finished,
    Cancelled,
    Reopened,
    Added,
    Dropped,
    Changed,
    Wrote,
    Erased,
}

/// A task, a line or a value. Secrets are hidden, but the text still has to be escaped.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// A task's id, or a value's path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Items {
    pub count: usize,
    /// Of tasks that were added or dropped, how many were finished ones.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub done: usize,
    /// The first few.
    pub items: Vec<Item>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes(BTreeMap<Verb, Items>);

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Verb, &Items)> {
        self.0.iter().map(|(&verb, items)| (verb, items))
    }

    pub fn get(&self, verb: Verb) -> Option<&Items> {
        self.0.get(&verb)
    }

    /// `item` is called only if there is room to name it.
    pub fn add(&mut self, verb: Verb, item: impl FnOnce() -> Item) {
        let listed = self.0.entry(verb).or_default();
        listed.count += 1;
        if listed.items.len() < MOST_NAMED {
            listed.items.push(item());
        }
    }

    pub fn add_task(&mut self, verb: Verb, is_done: bool, item: impl FnOnce() -> Item) {
        self.add(verb, item);
        if let Some(listed) = self
            .0
            .get_mut(&verb)
            .filter(|_| matches!(verb, Verb::Added | Verb::Dropped))
        {
            listed.done += usize::from(is_done);
        }
    }

    /// Names only as many things as fit in so many bytes. Each kind gets its turn, so that one long list
    /// does not crowd the others out.
    pub fn shortened(mut self, mut room: usize) -> Self {
        let mut kept = vec![0; self.0.len()];
        for turn in 0..MOST_NAMED {
            for (listed, kept) in self.0.values().zip(&mut kept) {
                let size = listed.items.get(turn).map(Item::size);
                if let Some(size) = size.filter(|&size| *kept == turn && size <= room) {
                    room -= size;
                    *kept += 1;
                }
            }
        }
        for (listed, kept) in self.0.values_mut().zip(kept) {
            listed.items.truncate(kept);
        }
        self
    }

    /// Those that it names with this phrase, which is in lower case.
    pub fn about(&self, phrase: &str) -> Self {
        let mut about = Self::default();
        for (verb, listed) in self.iter() {
            let items = listed.items.iter();
            for item in items.filter(|item| item.text.to_lowercase().contains(phrase)) {
                about.add(verb, || item.clone());
            }
        }
        about
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Item {
    /// About what it takes in the journal.
    fn size(&self) -> usize {
        r#"{"id":"","text":""},"#.len() + self.id.as_ref().map_or(0, String::len) + self.text.len()
    }
}
