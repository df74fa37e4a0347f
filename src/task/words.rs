//! Says how alike two short texts are, by their words.

use std::collections::HashSet;

use unicode_normalization::char::is_combining_mark;

use crate::{
    document::{Line, hash},
    policy::fold_name,
};

const MOST_WORDS: usize = 16;
/// Unrelated tasks share these, in English, Portuguese and Spanish.
const SMALL_WORDS: [&str; 26] = [
    "the", "a", "an", "of", "to", "in", "on", "for", "and", "with", "o", "os", "as", "de", "do",
    "da", "e", "em", "para", "com", "el", "la", "los", "las", "y", "en",
];

/// What sets a remark off. A comma does not, since "Test login, search and export" is more work.
const REMARK_SIGNS: [&str; 19] = [
    "(", ")", "[", "]", "|", ": ", "; ", ". ", "- ", "—", "–", "→", "<!--", "-->", "✅", "（",
    "）", "：", "。",
];
/// In words, for one in front of a text that has another behind it. It keeps the search short.
const LONGEST_REMARK: usize = 32;
/// At the end of a word, these are part of it: "C", "C++" and "C#" are three things.
const NAME_SIGNS: [char; 2] = ['+', '#'];

/// Whether two things are one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Different,
    /// One may be the other, reworded. But "Add the cart page" is also like "Test the cart page".
    InDoubt,
    Same,
}

impl Likeness {
    /// Two texts are the same if they have the same words, but for a remark at the start or the end.
    /// Other added words can make another task of it, as in "Do not deploy".
    pub fn of(one: &str, other: &str) -> Self {
        let either_way = |test: fn(&str, &str) -> bool| test(one, other) || test(other, one);
        if one == other || either_way(only_adds_remarks) || is_garbled(one, other) {
            Self::Same
        } else if either_way(is_within)
            || Words::of(one).likeness(&Words::of(other)) >= Words::ALIKE
        {
            Self::InDoubt
        } else {
            Self::Different
        }
    }
}

/// Whether `whole` has the words of `part` in a row, and punctuation sets any others off from them.
fn only_adds_remarks(part: &str, whole: &str) -> bool {
    let [own, all] = [part, whole].map(|text| Vec::from_iter(words(text)));
    let (Some(first), Some(last)) = (own.first(), own.last()) else {
        return false;
    };
    let start = |text: &str, word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    let end = |text: &str, word: &str| start(text, word) + word.len();
    // The brackets of "Fix save()" set nothing off in "Fix save() callers".
    let own_head = part[..start(part, first)].trim_start_matches(['.', ':', ' ']);
    let own_tail = part[end(part, last)..].trim_end_matches(['.', ':', ' ']);
    let gap_before = |at: usize| &whole[end(whole, all[at - 1])..start(whole, all[at])];
    let is_set_off = |gap: &str| {
        let gap = gap.replace(['*', '_', '`'], "");
        REMARK_SIGNS.iter().any(|sign| gap.contains(sign))
    };
    let is_at = |at: usize| {
        let after = at + own.len();
        own.iter()
            .zip(&all[at..])
            .all(|(one, other)| key(one) == key(other))
            && (at == 0 || is_set_off(gap_before(at).trim_end_matches(own_head)))
            && (after == all.len() || is_set_off(gap_before(after).trim_start_matches(own_tail)))
    };
    let places = (all.len() + 1).saturating_sub(own.len());
    (0..places.min(LONGEST_REMARK))
        .chain(places.checked_sub(1))
        .any(is_at)
}

/// Whether they differ only in their accents, which a program has garbled in one of them.
fn is_garbled(one: &str, other: &str) -> bool {
    let signs = ['Ã', 'Â', '€', '?', '\u{fffd}'];
    let letters = |text: &str| text.replace(|c: char| !c.is_ascii() || c == '?', "");
    one.contains(signs) != other.contains(signs)
        && one.contains(|c: char| c.is_ascii_alphabetic())
        && letters(one) == letters(other)
}

fn is_within(part: &str, whole: &str) -> bool {
    let (mut part, mut whole) = (words(part).map(key).peekable(), words(whole).map(key));
    part.peek().is_some() && part.all(|word| whole.any(|other| other == word))
}

/// Hashes of the first few different words of a text.
#[derive(Clone, Copy, Default)]
pub struct Words {
    hashes: [u32; MOST_WORDS],
    count: usize,
}

/// Chinese and Japanese have no spaces, so each of their signs counts as a word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c) && !NAME_SIGNS.contains(&c))
        .flat_map(|run| {
            let is_name = run.ends_with(NAME_SIGNS);
            run.split(move |c| !is_name && NAME_SIGNS.contains(&c))
        })
        .flat_map(|run| run.split_inclusive(|c| matches!(c, '\u{3040}'..='\u{9fff}')))
        .filter(|word| word.contains(char::is_alphanumeric))
}

/// Letter case and accents do not count, nor so the way in which an accent is encoded.
fn key(word: &str) -> u64 {
    let add =
        |all: u64, byte: u8| all.wrapping_mul(1_000_003) ^ u64::from(byte.to_ascii_lowercase());
    let folded = (!word.is_ascii()).then(|| fold_name(word));
    hash(folded.as_deref().unwrap_or(word).bytes().fold(0, add))
}

fn is_small(word: &str) -> bool {
    word.len() <= 4
        && SMALL_WORDS
            .iter()
            .any(|small| small.eq_ignore_ascii_case(word))
}

impl Words {
    /// The `likeness` from which all the words of one text are in the other.
    pub const CONTAINED: u32 = 1000;
    /// The `likeness` from which one text may be the other, reworded: half of the words of the shorter
    /// one, and a good part of both.
    pub const ALIKE: u32 = 540;

    pub fn of(text: &str) -> Self {
        let mut found = Self::default();
        for word in Self::each(text).take(4 * MOST_WORDS) {
            if found.count < MOST_WORDS && !found.all().contains(&word) {
                found.hashes[found.count] = word;
                found.count += 1;
            }
        }
        found
    }

    /// A hash of each word that tells one text from another.
    pub(super) fn each(text: &str) -> impl Iterator<Item = u32> {
        let telling = words(text).filter(|word| !is_small(word));
        telling.map(|word| key(word) as u32)
    }

    /// A hash of all the words in their order, whatever their letter case and punctuation.
    pub fn wording(text: &str) -> u64 {
        words(text).fold(0, |all, word| hash((all, key(word))))
    }

    pub fn all(&self) -> &[u32] {
        &self.hashes[..self.count]
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Those that are not among the `common` ones, unless all are.
    pub fn without(self, common: &HashSet<u32>) -> Self {
        let mut rest = Self::default();
        for &word in self.all().iter().filter(|word| !common.contains(word)) {
            rest.hashes[rest.count] = word;
            rest.count += 1;
        }
        if rest.count == 0 { self } else { rest }
    }

    pub fn shared(&self, other: &Self) -> usize {
        let own = self.all().iter();
        own.filter(|word| other.all().contains(word)).count()
    }

    /// The shared words in thousandths of the shorter text, plus their hundredths of both texts.
    pub fn likeness(&self, other: &Self) -> u32 {
        let shared = self.shared(other);
        let of_shorter = 1000 * shared / self.count.min(other.count).max(1);
        let of_both = 200 * shared / (self.count + other.count).max(1);
        (of_shorter + of_both) as u32
    }
}

/// A hash of what a line says, which no formatter changes: it leaves out the bullet, a task's mark,
/// spaces, quotes, emphasis and the length of a table's dashes.
pub fn spelling(line: &Line) -> u64 {
    let content = line.content();
    let is_rule = line.is_filler() && content.starts_with('|');
    let is_spelling =
        |c: char| c.is_whitespace() || "\"'`*_\\“”‘’".contains(c) || (is_rule && c == '-');
    content
        .chars()
        .filter(|&c| !is_spelling(c))
        .fold(0, |all, c| hash((all, c)))
}
