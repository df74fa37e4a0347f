//! Finds the place at which a text was cut off, by the version before it.

use bytes::Bytes;

/// A shorter half line may be the start of any line.
const TELLING_LENGTH: usize = 12;

pub struct Cut<'a> {
    /// The whole lines of the new text.
    kept: &'a [u8],
    /// The old text, from the start of the line that was cut.
    rest: &'a [u8],
    pub is_in_a_word: bool,
}

impl<'a> Cut<'a> {
    /// Nothing unless `new` ends with the first part of a line of `old`.
    pub fn find(old: &'a [u8], new: &'a [u8]) -> Option<Self> {
        // A character that is cut in two is read as this one.
        let whole_characters = new.strip_suffix("\u{fffd}".as_bytes());
        let (kept, half) = split_last_line(whole_characters.unwrap_or(new));
        if half.is_empty() {
            return None;
        }
        let start = if old.starts_with(kept) && old[kept.len()..].starts_with(half) {
            kept.len()
        } else {
            find_line(old, kept, half)?
        };
        let (rest, next) = (&old[start..], *old.get(start + half.len())?);
        let is_letter = |byte: u8| byte.is_ascii_alphanumeric();
        let splits_a_word = half.last().is_some_and(|&last| is_letter(last)) && is_letter(next);
        let remainder = rest[half.len()..].split(|&byte| byte == b'\n').next()?;
        (!remainder.trim_ascii().is_empty()).then_some(Self {
            kept,
            rest,
            is_in_a_word: splits_a_word
                || whole_characters.is_some()
                || is_between_letters(rest, half.len()),
        })
    }

    /// Whether more is gone than the end of the last line, which anyone may shorten.
    pub fn loses_more_lines(&self) -> bool {
        let mut later = self.rest.split(|&byte| byte == b'\n').skip(1);
        later.any(|line| {
            let line = line.trim_ascii();
            !line.is_empty() && memchr::memmem::find(self.kept, line).is_none()
        })
    }

    /// `new`, with the end that it lacks if it was cut off.
    pub fn mended(old: &[u8], new: &Bytes) -> Bytes {
        match Cut::find(old, new) {
            Some(cut) => [cut.kept, cut.rest].concat().into(),
            None => new.clone(),
        }
    }
}

fn split_last_line(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(memchr::memrchr(b'\n', text).map_or(0, |end| end + 1))
}

/// Where the old line starts that `half` is the first part of. The writer has changed earlier lines.
fn find_line(old: &[u8], kept: &[u8], half: &[u8]) -> Option<usize> {
    let line_before = |text: &'_ [u8]| split_last_line(text.trim_ascii_end()).1.to_vec();
    let (mut start, mut found) = (0, None);
    for line in old.split_inclusive(|&byte| byte == b'\n') {
        if line.trim_ascii_end() == half.trim_ascii_end() {
            return None;
        }
        if line.starts_with(half) && found.is_none() {
            let fits =
                half.len() >= TELLING_LENGTH || line_before(&old[..start]) == line_before(kept);
            // A line that the new text has whole is another one.
            let is_gone = || memchr::memmem::find(kept, line).is_none();
            found = (fits && is_gone()).then_some(start);
        }
        start += line.len();
    }
    found
}

/// For alphabets other than ASCII. Chinese and Japanese have no spaces, so any place would count.
fn is_between_letters(line: &[u8], place: usize) -> bool {
    let is_letter = |c: char| c.is_alphanumeric() && !matches!(c, '\u{3040}'..='\u{9fff}');
    let before = String::from_utf8_lossy(&line[place.saturating_sub(4)..place]);
    let after = String::from_utf8_lossy(&line[place..line.len().min(place + 4)]);
    before.chars().last().is_some_and(is_letter) && after.chars().next().is_some_and(is_letter)
}
