//! What a change did, as in "ticked T004, T005; added T013".

use crate::{
    history::{Changes, Item, Items, Verb},
    text::{clip, count, json, plain},
};

const MOST_IDS: usize = 4;
const MOST_QUOTED: usize = 2;

impl Verb {
    fn word(self) -> &'static str {
        match self {
            Self::Finished => "ticked",
            Self::Cancelled => "cancelled",
            Self::Reopened => "reopened",
            Self::Added => "added",
            Self::Dropped => "dropped",
            Self::Changed => "changed",
            Self::Wrote => "wrote",
            Self::Erased => "erased",
        }
    }
}

/// All of it on one line. It is safe to print.
pub fn summary(changes: &Changes) -> String {
    let is_set_anew = |item: &Item| {
        let mut written = changes
            .get(Verb::Wrote)
            .into_iter()
            .flat_map(|it| &it.items);
        item.id.is_some() && written.any(|other| other.id == item.id)
    };
    let mut parts = Vec::new();
    for (verb, listed) in changes.iter() {
        let mut listed = listed.clone();
        if verb == Verb::Erased {
            listed.count -= listed
                .items
                .extract_if(.., |item| is_set_anew(item))
                .count();
        }
        let is_text = matches!(verb, Verb::Wrote | Verb::Erased);
        let things = match listed.items.first() {
            _ if listed.count == 0 => continue,
            Some(only)
                if verb == Verb::Wrote
                    && listed.count == 1
                    && only.id.is_some()
                    && only.text.len() <= 50 =>
            {
                plain(&only.text)
            }
            Some(Item { id: Some(_), .. }) if is_text => some_of(&listed, MOST_IDS, short_name),
            _ if is_text => count(listed.count, "line"),
            Some(first) if has_telling_id(first) => some_of(&listed, MOST_IDS, short_name),
            Some(_) => some_of(&listed, MOST_QUOTED, short_name),
            None => count(listed.count, "task"),
        };
        parts.push(format!("{} {things}", verb.word()));
    }
    parts.join("; ")
}

/// The same with the words of each thing, for a search.
pub fn in_words(changes: &Changes) -> String {
    let part = |(verb, listed): (Verb, &Items)| {
        let name = |item: &Item| match (verb, &item.id) {
            (Verb::Wrote | Verb::Erased, Some(_)) => plain(&item.text),
            _ => json(&item.text),
        };
        format!("{} {}", verb.word(), some_of(listed, MOST_IDS, name))
    };
    Vec::from_iter(changes.iter().map(part)).join("; ")
}

/// A number alone, such as 3 or 1.2, would not say that it is a task's.
fn has_telling_id(item: &Item) -> bool {
    let id = item.id.as_deref().unwrap_or_default();
    id.contains(char::is_alphabetic)
}

fn short_name(item: &Item) -> String {
    match &item.id {
        Some(id) if has_telling_id(item) => plain(&clip(id, 50)),
        _ => json(&clip(&item.text, 40)),
    }
}

fn some_of(listed: &Items, most: usize, name: impl Fn(&Item) -> String) -> String {
    let names = Vec::from_iter(listed.items.iter().take(most).map(name));
    match listed.count.saturating_sub(names.len()) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}
