//! `text-garbled`: a string has been through a program that took it for another encoding, so that
//! "João" is now "JoÃ£o", "Jo�o" or "Jo?o", or new text has come out as "????".

use std::collections::HashMap;

use encoding_rs::{WINDOWS_1252, mem::decode_latin1};

use super::findings::{Findings, Undo};
use crate::{
    diff::{Change, Operation},
    document::{Node, hash},
    policy::Rule,
    task::quote,
};

const MOST_REMEMBERED: usize = 1000;
/// This many of a string's accented letters are looked for.
const MOST_LETTERS: usize = 8;
const LONGEST: usize = 10_000;
/// People write up to three question marks.
const UNKNOWN_LETTERS: &[u8] = b"????";

#[derive(Default)]
pub struct TextGarbled<'a> {
    /// In a list, a garbled string is one that is removed and one that is added. These are the
    /// removed ones, by the hash of each of their garbled forms.
    removed: HashMap<u64, Node<'a>>,
    is_reported: bool,
}

impl<'a> TextGarbled<'a> {
    pub fn check(&mut self, change: Change<'a, '_>, findings: &mut Findings) {
        self.check_new_text(change, findings);
        let (old, new) = match change.operation {
            Operation::Remove(child) => return self.remember(child.value),
            Operation::Add(child) if !self.removed.is_empty() => {
                let text = text_of(child.value).unwrap_or_default();
                let Some(&old) = self.removed.get(&hash(&text)) else {
                    return;
                };
                (old, child.value)
            }
            Operation::Replace { old, new } if is_garbled(old, new) => (old, new),
            _ => return,
        };
        let take_back = |undo: &mut Undo| {
            undo.restore(old);
            undo.discard(new);
        };
        // One wrong encoding garbles the whole file, and one line says so.
        if self.is_reported && findings.undo.is_none() {
            return;
        }
        self.is_reported = true;
        let message = || {
            format!(
                "{} → {}; a program read the file in the wrong encoding",
                quote(old),
                quote(new)
            )
        };
        findings.report(Rule::TextGarbled, &change.location.new, message, take_back);
    }

    fn check_new_text(&mut self, change: Change, findings: &mut Findings) {
        let is_unknown = |value: Node| memchr::memmem::find(value.raw(), UNKNOWN_LETTERS).is_some();
        let new = match change.operation {
            Operation::Add(child) => child.value,
            Operation::Replace { old, new } if !is_unknown(old) && !is_garbled(old, new) => new,
            _ => return,
        };
        // The words that were meant are in no version, so there is nothing to take back.
        if !self.is_reported && findings.undo.is_none() && is_unknown(new) {
            self.is_reported = true;
            let message = || {
                format!(
                    "{} was saved in an encoding that lacks its letters",
                    quote(new)
                )
            };
            findings.report(Rule::TextGarbled, &change.location.new, message, |_| {});
        }
    }

    fn remember(&mut self, value: Node<'a>) {
        if self.removed.len() < MOST_REMEMBERED
            && let Some(text) = text_of(value).filter(|text| !text.is_ascii())
        {
            self.removed
                .extend(garbled_forms(&text).map(|form| (hash(&form), value)));
        }
    }
}

/// A string, or a small entry of a list as JSON.
fn text_of(value: Node) -> Option<String> {
    let raw = value.raw();
    let may_have_accents = !raw.is_ascii() || raw.contains(&b'\\') || raw.contains(&b'?');
    (may_have_accents && raw.len() < LONGEST).then(|| {
        value
            .as_str()
            .map_or_else(|| value.abridged(LONGEST), Into::into)
    })
}

fn garbled_forms(text: &str) -> [String; 4] {
    let unknown = |sign: char| {
        text.chars()
            .map(|c| if c.is_ascii() { c } else { sign })
            .collect()
    };
    [
        WINDOWS_1252
            .decode_without_bom_handling(text.as_bytes())
            .0
            .into(),
        decode_latin1(text.as_bytes()).into(),
        unknown(char::REPLACEMENT_CHARACTER),
        unknown('?'),
    ]
}

/// The string may have been edited too, so each accent is looked for by itself.
fn is_garbled(old: Node, new: Node) -> bool {
    let Some((old, new)) = old.as_str().filter(|old| !old.is_ascii()).zip(new.as_str()) else {
        return false;
    };
    let mut letters = old.matches(|c: char| !c.is_ascii()).take(MOST_LETTERS);
    let has_garbled_letter = letters.any(|letter| {
        let forms = garbled_forms(letter);
        forms[..3]
            .iter()
            .any(|form| new.contains(form) && !old.contains(form))
    });
    // A question mark alone is no sign, so the whole string must fit.
    has_garbled_letter
        || (new.is_ascii() && old.contains(|c: char| c.is_ascii()) && garbled_forms(&old)[3] == new)
}
