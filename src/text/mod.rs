//! Escapes text from a guarded file, so that it is safe in a terminal, a log or a command line.

mod shell;
#[cfg(test)]
mod shell_tests;

use std::{io, path::Path};

use serde::Serialize;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

pub use self::shell::{posix_word, program_word, shell_word, windows_path};

/// Whether `c` is a control character, or an invisible mark that reorders or breaks a line.
fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, spare: &[char]) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_active(c) && !spare.contains(&c) {
            out += &format!("\\u{:04x}", u32::from(c));
        } else {
            out.push(c);
        }
    }
    out
}

/// Escapes control characters and invisible marks as JSON does, so the result is one line.
pub fn plain(text: &str) -> String {
    escape(text, &[])
}

/// Like [`plain`], but keeps line breaks and tabs.
pub fn plain_lines(text: &str) -> String {
    escape(&text.replace("\r\n", "\n"), &['\n', '\t'])
}

/// A relative path has slashes on Windows too, as in git and the configuration, since every shell takes those.
pub fn path(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) && !path.has_root() {
        plain(&text.replace('\\', "/"))
    } else {
        plain(&text)
    }
}

/// The last part of a folder's path.
pub fn folder_name(folder: &Path) -> String {
    path(folder.file_name().map_or(folder, Path::new))
}

/// What all spellings of a name have in common, whatever the case of its letters and the form of its accents.
pub fn fold(name: &str) -> String {
    if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.to_lowercase().nfc().collect()
    }
}

/// Compact JSON that is safe to print.
pub fn json(value: &impl Serialize) -> String {
    let mut json = Vec::new();
    match write_json(&mut json, value) {
        Ok(()) => String::from_utf8_lossy(&json).into_owned(),
        Err(_) => "null".into(),
    }
}

pub fn write_json(writer: impl io::Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(
        writer,
        InertStrings,
    ))?)
}

/// Also escapes DEL, the C1 controls and the invisible marks, which serde_json leaves raw.
struct InertStrings;

impl serde_json::ser::Formatter for InertStrings {
    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        writer.write_all(plain(fragment).as_bytes())
    }
}

/// At most `most` bytes, and an ellipsis if that is not all.
pub fn clip(text: &str, most: usize) -> String {
    if text.len() <= most {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(most)])
    }
}

/// A value as short JSON, for use inside a sentence.
pub fn quote(value: &Value) -> String {
    match value {
        Value::String(text) => json(&clip(text, 60)),
        _ => clip(&json(value), 60),
    }
}

pub fn shell_path(file: &Path) -> String {
    shell_word(&path(file))
}

/// `1 field`, `2 fields`, `3 entries`.
pub fn count(n: usize, noun: &str) -> String {
    match (n, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{n} {stem}ies"),
        (_, None) if noun.ends_with('s') => format!("{n} {noun}es"),
        (_, None) => format!("{n} {noun}s"),
    }
}

/// The first `most` items with commas between, and how many more there are.
pub fn some_of(items: &[String], most: usize) -> String {
    let shown = items[..items.len().min(most)].join(", ");
    if items.len() > most {
        format!("{shown} and {} more", items.len() - most)
    } else {
        shown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn active_characters_are_escaped_and_json_keeps_its_meaning() {
        let hostile = "a\x1b[2J\u{9b}\u{7f}\u{202e}\né";
        assert_eq!(plain(hostile), r"a\u001b[2J\u009b\u007f\u202e\u000aé");
        assert!(!json(&hostile).chars().any(is_active));
        assert_eq!(
            serde_json::from_str::<String>(&json(&hostile)).unwrap(),
            hostile
        );
    }

    #[test]
    fn clipping_respects_character_boundaries() {
        assert_eq!(clip("ééé", 3), "é…");
    }
}
