//! Says how alike two short texts are, by their words.

use unicode_normalization::char::is_combining_mark;

use crate::{document::hash, policy::fold_name};

const MOST_WORDS: usize = 16;

/// Hashes of the first few different words of a text.
#[derive(Clone, Copy, Default)]
pub struct Words {
    hashes: [u32; MOST_WORDS],
    count: usize,
}

/// Letter case and accents do not count, nor so the way in which an accent is encoded.
fn words(text: &str) -> impl Iterator<Item = u64> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c));
    words
        .filter(|word| word.contains(char::is_alphanumeric))
        .map(|word| {
            let add = |all: u64, byte: u8| {
                all.wrapping_mul(1_000_003) ^ u64::from(byte.to_ascii_lowercase())
            };
            let folded = (!word.is_ascii()).then(|| fold_name(word));
            hash(folded.as_deref().unwrap_or(word).bytes().fold(0, add))
        })
}

impl Words {
    /// The `likeness` from which all the words of one text are in the other.
    pub const CONTAINED: u32 = 1000;
    /// The `likeness` from which one text may be the other, reworded: half of the words of the shorter
    /// one, and a good part of both.
    pub const ALIKE: u32 = 540;

    pub fn of(text: &str) -> Self {
        let mut found = Self::default();
        for word in words(text).take(4 * MOST_WORDS) {
            if found.count < MOST_WORDS && !found.all().contains(&(word as u32)) {
                found.hashes[found.count] = word as u32;
                found.count += 1;
            }
        }
        found
    }

    /// A hash of all the words in their order, whatever their letter case and punctuation.
    pub fn wording(text: &str) -> u64 {
        words(text).fold(0, |all, word| hash((all, word)))
    }

    fn all(&self) -> &[u32] {
        &self.hashes[..self.count]
    }

    /// The shared words in thousandths of the shorter text, plus their hundredths of both texts.
    pub fn likeness(&self, other: &Self) -> u32 {
        let shared = self
            .all()
            .iter()
            .filter(|word| other.all().contains(word))
            .count();
        let of_shorter = 1000 * shared / self.count.min(other.count).max(1);
        let of_both = 200 * shared / (self.count + other.count).max(1);
        (of_shorter + of_both) as u32
    }
}
