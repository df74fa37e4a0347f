//! Names an entry without naming its file. Each file numbers its own entries, so a name such as
//! `kxqmb:5` has a tag for the file in front of the number.

use std::{fmt, path::Path, str::FromStr};

use super::EntryId;
use crate::document::Digest;

/// With no vowels, a tag spells no word.
const LETTERS: &[u8; 20] = b"bcdfghjklmnpqrstvwxz";

/// A short hash of a file's whole path, so that it means the same in every folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tag([u8; 5]);

impl Tag {
    pub fn of(file: &Path) -> Self {
        let digest = Digest::of(file.as_os_str().as_encoded_bytes());
        let letter = |place: usize| LETTERS[usize::from(digest.bytes()[place]) % LETTERS.len()];
        Self(std::array::from_fn(letter))
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

/// An entry as a person types it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EntryName {
    pub tag: Option<Tag>,
    pub id: EntryId,
}

impl fmt::Display for EntryName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.tag {
            Some(tag) => f.pad(&format!("{tag}:{}", self.id.number())),
            None => self.id.fmt(f),
        }
    }
}

impl FromStr for EntryName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let fault = "name an entry as `stateguard log` shows it, as in 17 or kxqmb:17";
        let (tag, number) = match text.split_once(':') {
            Some((tag, number)) if tag.bytes().all(|letter| LETTERS.contains(&letter)) => {
                (Some(Tag(tag.as_bytes().try_into().or(Err(fault))?)), number)
            }
            _ => (None, text),
        };
        let id = number.parse().or(Err(fault))?;
        Ok(Self { tag, id })
    }
}
