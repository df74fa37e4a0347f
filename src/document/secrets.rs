//! Knows the names of secrets, and hides their values in text that is shown or logged.

use std::{borrow::Cow, sync::LazyLock};

use super::token::end_of_string;

/// What is shown in the place of a secret.
pub const HIDDEN: &str = "[hidden]";

/// Only the end of a name counts, since that says what the value is: `token_count` is a count.
const ENDINGS: [&str; 24] = [
    "accesskey",
    "apikey",
    "apikeys",
    "authorization",
    "connectionstring",
    "cookie",
    "credential",
    "credentials",
    "encryptionkey",
    "masterkey",
    "passphrase",
    "passwd",
    "password",
    "passwordhash",
    "passwords",
    "privatekey",
    "secret",
    "secretkey",
    "secretkeybase",
    "secrets",
    "senha",
    "signingkey",
    "sshkey",
    "token",
];
/// These count only as environment variables spell them, since `sort_key` is no secret.
const VARIABLE_ENDINGS: [&str; 4] = ["_KEY", "_PASS", "_PAT", "_PWD"];
const LONGEST_ENDING: usize = 16;

/// Which pairs of letters any of the endings ends in. Every key of a file is tested, and this rules
/// out most at once.
static LAST_PAIRS: LazyLock<[u32; 32]> = LazyLock::new(|| {
    let mut pairs = [0; 32];
    for ending in ENDINGS.iter().chain(&VARIABLE_ENDINGS) {
        if let [.., first, second] = ending.as_bytes() {
            pairs[usize::from(first % 32)] |= 1 << (second % 32);
        }
    }
    pairs
});

pub(super) fn is_secret_name(name: &[u8]) -> bool {
    let mut letters = name.iter().rev().filter(|byte| byte.is_ascii_alphabetic());
    let (Some(second), Some(first)) = (letters.next(), letters.next()) else {
        return false;
    };
    if LAST_PAIRS[usize::from(first % 32)] & 1 << (second % 32) == 0 {
        return false;
    }
    let (mut tail, mut start) = ([0; LONGEST_ENDING], LONGEST_ENDING);
    let letters = name.iter().rev().filter(|byte| byte.is_ascii_alphabetic());
    for letter in letters.take(LONGEST_ENDING) {
        start -= 1;
        tail[start] = letter.to_ascii_lowercase();
    }
    let ends_with = |name: &[u8], ending: &str| {
        name.last() == ending.as_bytes().last() && name.ends_with(ending.as_bytes())
    };
    ENDINGS.iter().any(|ending| ends_with(&tail, ending))
        || VARIABLE_ENDINGS
            .iter()
            .any(|ending| ends_with(name, ending))
}

/// The offset after the first `:` or `=` that follows a secret's name.
fn after_secret_name(text: &str) -> Option<usize> {
    let mut start = 0;
    memchr::memchr2_iter(b':', b'=', text.as_bytes()).find_map(|sign| {
        let before = text[start..sign].trim_end_matches([' ', '\t', '"', '\'', '\\', '`', '*']);
        start = sign + 1;
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_- ".contains(c);
        let name = before.rsplit(|c| !is_in_name(c)).next()?;
        is_secret_name(name.as_bytes()).then_some(start)
    })
}

/// How the keys of some services begin. These are secrets under any name.
const KEY_PREFIXES: [&str; 14] = [
    "sk-",
    "sk_live_",
    "rk_live_",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "AIza",
    "npm_",
];
/// A key has a run of at least so many letters and digits, which no name of a branch or a task has.
const KEY_RUN: usize = 16;

fn is_key(word: &str) -> bool {
    let is_random = |run: &str| run.len() >= KEY_RUN && run.contains(|c: char| !c.is_lowercase());
    word.len() > KEY_RUN
        && KEY_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        && word.split(['-', '_']).any(is_random)
}

/// Hides secrets that are known by their name or by their shape.
pub fn mask_text(text: &str) -> Cow<'_, str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
    let keys = words.filter(|word| is_key(word));
    keys.take(100).fold(mask_named(text), |masked, key| {
        masked.replace(key, HIDDEN).into()
    })
}

/// Hides the values in text such as `API_KEY=value` or `"password": "value"`. A value that is not
/// in double quotation marks is taken to run to the end of its line.
fn mask_named(text: &str) -> Cow<'_, str> {
    let (mut masked, mut rest) = (String::new(), text);
    while let Some(after_name) = after_secret_name(rest) {
        let value = rest[after_name..].trim_start_matches([' ', '\t']);
        masked += &rest[..rest.len() - value.len()];
        let length = if value.starts_with('"') && !value.starts_with("\"\"\"") {
            end_of_string(value.as_bytes(), 0)
        } else {
            value.find(['\r', '\n']).unwrap_or(value.len())
        };
        if length > 0 {
            masked += HIDDEN;
        }
        rest = value.get(length..).unwrap_or_default();
    }
    if masked.is_empty() {
        return text.into();
    }
    (masked + rest).into()
}

/// A secret that goes on after the line with its name.
#[derive(Clone, Copy)]
enum Continuation {
    /// What is indented further than its name is, or is a list under it.
    Indented(usize),
    /// Up to the line that has this.
    Until(&'static str),
    /// A TOML table, up to the next one.
    Table,
}

impl Continuation {
    fn begun_by(line: &str) -> Option<Self> {
        let header = line.trim().strip_prefix('[');
        if let Some(header) = header.and_then(|header| header.strip_suffix(']'))
            && header.split('.').any(|key| is_secret_name(key.as_bytes()))
        {
            return Some(Self::Table);
        }
        let value = line[after_secret_name(line)?..].trim();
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

    fn covers(self, line: &str) -> bool {
        let text = line.trim_start();
        let column = line.len() - text.len();
        match self {
            Self::Indented(name) => column > name || (column == name && text.starts_with("- ")),
            Self::Until(_) => true,
            Self::Table => !text.starts_with('['),
        }
    }
}

/// Like [`mask_text`] for each line of a file, which need not parse. It also hides the further
/// lines of a secret that has several.
pub fn mask_lines<'a>(lines: &[&'a str]) -> Vec<Cow<'a, str>> {
    let mut open: Option<Continuation> = None;
    let mask = |&line: &&'a str| {
        if line.trim().is_empty() {
            return line.into();
        }
        let Some(secret) = open.filter(|secret| secret.covers(line)) else {
            open = Continuation::begun_by(line);
            return mask_text(line);
        };
        if matches!(secret, Continuation::Until(end) if line.contains(end)) {
            open = None;
        }
        let indentation = &line[..line.len() - line.trim_start().len()];
        format!("{indentation}{HIDDEN}").into()
    };
    lines.iter().map(mask).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_a_name_decides() {
        for name in ["token", "apiKey", "DB_PASS", "client-secret", "Password2"] {
            assert!(is_secret_name(name.as_bytes()), "{name}");
        }
        for name in ["maxTokens", "token_count", "sort_key", "secretaria", ""] {
            assert!(!is_secret_name(name.as_bytes()), "{name}");
        }
        assert!(ENDINGS.iter().all(|ending| ending.len() <= LONGEST_ENDING));
    }

    #[test]
    fn text_keeps_all_but_the_values() {
        for (text, shown) in [
            ("export A_KEY=x y\nb=1", "export A_KEY=[hidden]\nb=1"),
            (r#"{"token":"x\"é","b":1}"#, r#"{"token":[hidden],"b":1}"#),
            ("**API key**: x", "**API key**: [hidden]"),
            ("token = \"é\\", "token = [hidden]"),
            ("tokens: 5, password:", "tokens: 5, password:"),
        ] {
            assert_eq!(mask_text(text), shown);
        }
    }

    #[test]
    fn a_secret_of_several_lines_is_hidden_to_its_end() {
        for (text, shown) in [
            ("token: |\n  x\nb: 1", "token: [hidden]\n  [hidden]\nb: 1"),
            ("secrets:\n- x\nb: 1", "secrets:\n[hidden]\nb: 1"),
            ("- token: x\n  b: 1", "- token: [hidden]\n  b: 1"),
            ("token = '''\nx'''\nb", "token = [hidden]\n[hidden]\nb"),
            ("[a.secrets]\nx = 1\n[b]", "[a.secrets]\n[hidden]\n[b]"),
        ] {
            let lines: Vec<_> = text.lines().collect();
            assert_eq!(mask_lines(&lines).join("\n"), shown);
        }
    }
}
