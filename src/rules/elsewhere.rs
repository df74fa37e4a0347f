//! The work that has lately come into other files of the project. A file has not lost what is there.

use std::collections::HashSet;

use crate::{
    document::{Document, LINES, Line, Node, hash},
    policy::Policy,
    task::{MOST_PHRASES, Phrases, Task, Words, for_each_task, spelling},
};

/// A task of another file is the same one if it has this percentage of the words.
const REWORDED: usize = 80;

#[derive(Default)]
pub struct Elsewhere {
    tasks: Phrases,
    /// Headings and list items. A line of a plan is often archived without its box, but these are too
    /// little of a record, with its details and criteria.
    mentions: Phrases,
    pieces: HashSet<u64>,
    /// Whether the guarded file itself is now under another name.
    pub has_whole_file: bool,
}

/// What one file has now, and did not have before.
#[derive(Default)]
pub struct Gain {
    /// The words of each item, and whether it is a task.
    items: Vec<(String, bool)>,
    pieces: Vec<u64>,
}

impl Gain {
    /// `policy` says what a task is.
    pub fn of(policy: &Policy, now: &Document, before: Option<&Document>) -> Self {
        let (mut old_items, mut old_pieces) = (HashSet::new(), HashSet::new());
        if let Some(before) = before {
            for_each_item(policy, before, &mut |words, _| {
                _ = old_items.insert(hash(words))
            });
            for_each_piece(before.root(), &mut |piece, _| _ = old_pieces.insert(piece));
        }
        let (mut gain, mut known) = (Self::default(), [HashSet::new(), HashSet::new()]);
        for_each_item(policy, now, &mut |words, is_task| {
            let key = hash(words);
            let known = &mut known[usize::from(is_task)];
            if known.len() < MOST_PHRASES && !old_items.contains(&key) && known.insert(key) {
                gain.items.push((words.into(), is_task));
            }
        });
        for_each_piece(now.root(), &mut |piece, _| {
            if old_pieces.insert(piece) {
                gain.pieces.push(piece);
            }
        });
        gain
    }
}

impl Elsewhere {
    pub fn add(&mut self, gain: &Gain) {
        for (words, is_task) in &gain.items {
            match is_task {
                true => self.tasks.add(words),
                false => self.mentions.add(words),
            }
        }
        self.pieces.extend(&gain.pieces);
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty() && !self.has_whole_file
    }

    pub fn has_task(&self, task: &Task) -> bool {
        let is_in = |phrases: &Phrases| {
            phrases.has(&task.words) || phrases.coverage(&Words::of(&task.words)).in_one >= REWORDED
        };
        let is_record = task.value.is_object() && Line::task(task.value).is_none();
        !self.pieces.is_empty() && (is_in(&self.tasks) || (!is_record && is_in(&self.mentions)))
    }

    /// Whether three quarters of the text of a line, a value or a whole file are there.
    pub fn has_text(&self, value: Node) -> bool {
        let (mut found, mut all) = (0, 0);
        if !self.pieces.is_empty() {
            for_each_piece(value, &mut |piece, size| {
                all += size;
                found += if self.pieces.contains(&piece) {
                    size
                } else {
                    0
                };
            });
        }
        found > 0 && found * 4 >= all * 3
    }
}

/// The words of each task, and in a text also of each heading and list item, with whether it is a task.
/// What a fence holds is only a quotation.
fn for_each_item(policy: &Policy, document: &Document, visit: &mut dyn FnMut(&str, bool)) {
    let lines = document.root().get(LINES);
    let Some(lines) = lines.filter(|_| document.format().has_lines()) else {
        return for_each_task(policy, document.root(), |found| {
            visit(&found.task.words, true)
        });
    };
    let mut is_in_fence = false;
    for entry in lines.entries() {
        let Some(line) = Line::of(entry) else {
            continue;
        };
        is_in_fence ^= line.text.trim_start().starts_with("```");
        if entry.is_object() || (line.is_list_item() && !is_in_fence) {
            visit(line.id_and_text().1, line.is_task());
        }
    }
}

/// A hash of each line or string that has words, and its size.
fn for_each_piece(value: Node, visit: &mut dyn FnMut(u64, usize)) {
    let is_line = !value.is_object() || value.get("heading").is_some();
    match Line::task(value).or_else(|| Line::of(value).filter(|_| is_line)) {
        Some(line) if line.is_filler() => {}
        Some(line) => visit(spelling(&line), line.text.len()),
        None => value
            .children()
            .for_each(|child| for_each_piece(child.value, visit)),
    }
}
