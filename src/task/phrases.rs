//! A heap of short texts, in which a task can be found even if it was reworded or split.

use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
};

use super::{find::for_each_task, words::Words};
use crate::{document::Node, policy::Policy};

/// Beyond these, a task is found only by its very words, so that a huge write stays quick.
const MOST_INDEXED: usize = 5000;
const MOST_SEARCHES: usize = 500;
pub const MOST_PHRASES: usize = 200_000;

#[derive(Default)]
pub struct Phrases {
    wordings: HashSet<u64>,
    /// For each word, the phrases that have it, and whether it is new in each.
    index: HashMap<u32, Vec<(usize, bool)>>,
    indexed: usize,
    searches: Cell<usize>,
}

impl Phrases {
    pub fn add(&mut self, text: &str) {
        self.add_changed("", text);
    }

    /// A phrase that had other words before. It is no rewording of a task that only those are in.
    pub fn add_changed(&mut self, old: &str, new: &str) {
        if self.wordings.len() == MOST_PHRASES
            || !self.wordings.insert(Words::wording(new))
            || self.indexed == MOST_INDEXED
        {
            return;
        }
        let [old, new] = [old, new].map(|text| HashSet::<u32>::from_iter(Words::each(text)));
        for &word in &new {
            let place = (self.indexed, !old.contains(&word));
            self.index.entry(word).or_default().push(place);
        }
        self.indexed += 1;
    }

    /// Whether one phrase has just these words.
    pub fn has(&self, text: &str) -> bool {
        let wording = Words::wording(text);
        wording != 0 && self.wordings.contains(&wording)
    }

    pub fn coverage(&self, words: &Words) -> Coverage {
        if self.searches.replace(self.searches.get() + 1) >= MOST_SEARCHES {
            return Coverage::default();
        }
        // For each phrase, a bit for each of the words that it has, and whether any is new in it.
        let mut shared: HashMap<usize, (u32, bool)> = HashMap::new();
        for (bit, word) in words.all().iter().enumerate() {
            for &(phrase, is_new) in self.index.get(word).into_iter().flatten() {
                let (bits, has_new_word) = shared.entry(phrase).or_default();
                *bits |= 1 << bit;
                *has_new_word |= is_new;
            }
        }
        let (mut most, mut in_pairs) = (0, 0);
        for (bits, _) in shared
            .into_values()
            .filter(|&(_, has_new_word)| has_new_word)
        {
            if bits.count_ones() as usize >= words.count().min(2) {
                most = bits.count_ones().max(most);
                in_pairs |= bits;
            }
        }
        let percent = |count: u32| 100 * count as usize / words.count().max(1);
        Coverage {
            in_one: percent(most),
            in_several: percent(in_pairs.count_ones()),
        }
    }
}

/// The percentage of a text's words that some phrases have.
#[derive(Default)]
pub struct Coverage {
    pub in_one: usize,
    /// In the phrases that have two or more of them each.
    pub in_several: usize,
}

/// The words that many of a file's tasks have, such as "Create" or "src". They tell none from another.
pub fn common_words(policy: &Policy, root: Node) -> HashSet<u32> {
    let (mut tasks, mut counts) = (0, HashMap::<u32, usize>::new());
    for_each_task(policy, root, |found| {
        if tasks < MOST_INDEXED {
            tasks += 1;
            for &word in Words::of(&found.task.words).all() {
                *counts.entry(word).or_default() += 1;
            }
        }
    });
    counts.retain(|_, count| *count >= 3 && *count * 4 >= tasks);
    counts.into_keys().collect()
}
