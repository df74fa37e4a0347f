//! Keeps the log of many files short, by folding a routine step that they took together into one
//! line. Each entry comes with the index of its file.

use std::collections::HashSet;

use super::{Audience, DIM, HANDFUL, changes, entry, paint};
use crate::{
    history::{Entry, Event},
    text::{count, plain, some_of},
};

/// Splits the entries into those that stand alone, and runs of routine ones.
pub fn groups(entries: &[(usize, Entry)]) -> Vec<&[(usize, Entry)]> {
    let mut groups = Vec::new();
    let mut rest = entries;
    while let Some((_, first)) = rest.first() {
        let mut files = HashSet::new();
        let alike = rest.iter().take_while(|(file, entry)| {
            is_routine(entry)
                && entry.event == first.event
                && entry.note == first.note
                && files.insert(*file)
        });
        let length = match alike.count() {
            ..=HANDFUL => 1,
            many => many,
        };
        let (group, later) = rest.split_at(length);
        groups.push(group);
        rest = later;
    }
    groups
}

fn is_routine(entry: &Entry) -> bool {
    entry::is_plain_baseline(entry)
        || matches!(
            entry.event,
            Event::Pinned | Event::Compacting | Event::Suspended | Event::Resumed
        )
}

/// An entry that a search has found, with the words of what it changed.
pub fn found(entry: &Entry, audience: &Audience) -> String {
    let mut what = entry
        .changes
        .as_ref()
        .map(changes::in_words)
        .unwrap_or_default();
    if what.is_empty() {
        return entry::describe(entry, audience, 10);
    }
    if entry.version.is_some() && !entry.is_good() {
        what = format!("would have {what}");
    } else if entry.version.is_none() {
        what += ", with the file";
    }
    entry::head(entry, audience, &what)
}

pub fn describe(group: &[(usize, Entry)], audiences: &[Audience]) -> String {
    let Some((file, first)) = group.first() else {
        return String::new();
    };
    let audience = &audiences[*file];
    if group.len() == 1 {
        // The head of a write that stands has said what it did.
        let most = if first.violations.is_empty() { 2 } else { 10 };
        return entry::describe(first, audience, most);
    }
    let names: Vec<_> = group
        .iter()
        .map(|(file, _)| audiences[*file].file.clone())
        .collect();
    let mut text = format!(
        "{}  {}  {}: {}\n",
        paint(entry::tone(first).bold(), first.event),
        paint(DIM, audience.time(first.time)),
        count(names.len(), "file"),
        some_of(&names, 2)
    );
    text.extend(first.note.iter().map(|note| format!("  {}\n", plain(note))));
    text
}
