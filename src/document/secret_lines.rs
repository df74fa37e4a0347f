//! Finds the secrets that only the lines around them give away: those that go on after the line
//! with their name, and values whose name is in a field beside them.

use std::borrow::Cow;

use super::secrets::{
    END_OF_KEY, HIDDEN, after_secret_name, has_secret_label, is_secret_name, mask_line, private_key,
};

/// A label is looked for in this many lines after a value.
const MOST_FIELDS: usize = 5;

/// Hides the secrets in any text.
pub fn mask_text(text: &str) -> Cow<'_, str> {
    if !text.contains('\n') {
        return mask_line(text, has_secret_label(text));
    }
    let lines = Vec::from_iter(text.split('\n'));
    mask_lines(&lines).join("\n").into()
}

/// The same for each line of a file, which need not parse.
pub fn mask_lines<'a>(lines: &[&'a str]) -> Vec<Cow<'a, str>> {
    let mask = |(&line, secrecy): (&&'a str, Secrecy)| match secrecy {
        Secrecy::Whole => {
            let indentation = &line[..line.len() - line.trim_start().len()];
            format!("{indentation}{HIDDEN}").into()
        }
        _ => mask_line(line, secrecy == Secrecy::Value),
    };
    lines
        .iter()
        .zip(secrecy_of(lines.iter()))
        .map(mask)
        .collect()
}

/// How much of a line is secret, beyond what its own names and shapes show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Secrecy {
    None,
    /// It has the `value` of a record whose label names a secret.
    Value,
    Whole,
}

/// One answer for each line.
pub(super) fn secrecy_of(
    mut lines: impl Iterator<Item: AsRef<str>> + Clone,
) -> impl Iterator<Item = Secrecy> {
    let (mut open, mut is_labelled, mut follows_blank) = (None::<Continuation>, false, false);
    std::iter::from_fn(move || {
        let line = lines.next()?;
        let line = line.as_ref();
        let is_next_line = !std::mem::replace(&mut follows_blank, line.trim().is_empty());
        if follows_blank {
            return Some(Secrecy::None);
        }
        if let Some(secret) = open.filter(|secret| secret.covers(line, is_next_line)) {
            if matches!(secret, Continuation::Until(end) if line.contains(end)) {
                open = None;
            }
            return Some(Secrecy::Whole);
        }
        is_labelled = has_secret_label(line) || (is_labelled && !begins_record(line));
        let has_value = |is_labelled| after_secret_name(line, is_labelled);
        let is_labelled_later = || {
            let fields = lines.clone().take(MOST_FIELDS);
            let mut fields = fields.take_while(|field| !begins_record(field.as_ref()));
            fields.any(|field| has_secret_label(field.as_ref()))
        };
        let is_value = has_value(true).is_some() && (is_labelled || is_labelled_later());
        open = Continuation::begun_by(line, is_value);
        Some(if is_value {
            Secrecy::Value
        } else {
            Secrecy::None
        })
    })
}

fn begins_record(line: &str) -> bool {
    line.trim_start().starts_with(['-', '{', '}', '[', '#'])
}

/// A secret that goes on after the line with its name.
#[derive(Clone, Copy)]
enum Continuation {
    /// What is indented further than its name is, is a list under it, or was wrapped.
    Indented(usize),
    /// Up to the line that has this.
    Until(&'static str),
    /// A TOML table, up to the next one.
    Table,
}

impl Continuation {
    fn begun_by(line: &str, is_labelled: bool) -> Option<Self> {
        if private_key(line).is_some_and(|key| !key.contains(END_OF_KEY)) {
            return Some(Self::Until(END_OF_KEY));
        }
        let header = line.trim().strip_prefix('[');
        if let Some(header) = header.and_then(|header| header.strip_suffix(']'))
            && header.split('.').any(|key| is_secret_name(key.as_bytes()))
        {
            return Some(Self::Table);
        }
        let value = line[after_secret_name(line, is_labelled)?..].trim();
        let open_quote = ["\"\"\"", "'''", "\"", "'"]
            .into_iter()
            .find(|quote| value.starts_with(quote))
            .filter(|quote| !value[quote.len()..].contains(quote));
        let name_column = line.len() - line.trim_start_matches([' ', '\t', '-']).len();
        Some(match open_quote {
            Some(quote) => Self::Until(quote),
            None if value.starts_with('[') && !value.contains(']') => Self::Until("]"),
            None => Self::Indented(name_column),
        })
    }

    /// `is_next_line` says that no blank line comes before it.
    fn covers(self, line: &str, is_next_line: bool) -> bool {
        let text = line.trim_start();
        let column = line.len() - text.len();
        match self {
            Self::Indented(name) => {
                let is_nested = column > name || (column == name && text.starts_with("- "));
                // A private key has an end of its own, however it is indented.
                (is_nested && private_key(line).is_none_or(|key| !key.trim().is_empty()))
                    || (is_next_line && is_bare_word(text.trim_end()))
            }
            Self::Until(_) => true,
            Self::Table => !text.starts_with('['),
        }
    }
}

/// Whether it is neither prose nor a field nor any format's punctuation. Base64 may end in `=`.
fn is_bare_word(text: &str) -> bool {
    let word = text.trim_end_matches(['=', '\\', ' ']);
    word.contains(char::is_alphanumeric)
        && !word.starts_with(['[', '<'])
        && !word.contains([' ', '\t', ':', '='])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_of_several_lines_is_hidden_to_its_end() {
        for (text, shown) in [
            ("token: |\n  x\nb: 1", "token: [hidden]\n  [hidden]\nb: 1"),
            ("secrets:\n- x\nb: 1", "secrets:\n[hidden]\nb: 1"),
            ("- token: x\n  b: 1", "- token: [hidden]\n  b: 1"),
            ("token = '''\nx'''\nb", "token = [hidden]\n[hidden]\nb"),
            ("[a.secrets]\nx = 1\n[b]", "[a.secrets]\n[hidden]\n[b]"),
            ("token: x\ny==\nGo on", "token: [hidden]\n[hidden]\nGo on"),
            ("token: x\n\nNotes", "token: [hidden]\n\nNotes"),
            (
                "-----BEGIN EC PRIVATE KEY-----\nA: b c\n\nx\n-----END EC PRIVATE KEY-----\nNotes",
                "-----BEGIN EC PRIVATE KEY-----\n[hidden]\n\n[hidden]\n[hidden]\nNotes",
            ),
            (
                r"a -----BEGIN PRIVATE KEY-----\nx\n",
                "a -----BEGIN PRIVATE KEY-----[hidden]",
            ),
        ] {
            assert_eq!(mask_text(text), shown);
        }
    }

    #[test]
    fn a_value_is_hidden_if_its_own_record_names_a_secret() {
        for text in [
            "- name: DB_PASSWORD\n  value: @\n- name: PORT\n  value: 80",
            "- value: 80\n  name: PORT\n- value: @\n  name: API_KEY",
            "[[env]]\nkey = 'TOKEN'\nvalue = @\n[[env]]\nvalue = 80",
            "{\"Name\":\"TOKEN\",\"Value\":@\n{\"name\":\"token_count\",\"value\":80}",
        ] {
            assert_eq!(
                mask_text(&text.replace('@', "x")),
                text.replace('@', HIDDEN)
            );
        }
    }
}
