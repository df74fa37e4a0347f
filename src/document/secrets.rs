//! Knows the names and shapes of secrets, and hides them in one line of text.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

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

/// Whether a field of this name says what the value beside it is, as in
/// `{"name": "DB_PASSWORD", "value": "…"}`.
pub(super) fn is_label_name(name: &[u8]) -> bool {
    has_ending(name, "name") || has_ending(name, "key")
}

pub(super) fn is_value_name(name: &[u8]) -> bool {
    has_ending(name, "value")
}

fn has_ending(name: &[u8], ending: &str) -> bool {
    name[name.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending.as_bytes())
}

/// What may stand between a name or a value and its sign.
const PADDING: [char; 7] = [' ', '\t', '"', '\'', '\\', '`', '*'];

fn is_outside_name(c: char) -> bool {
    !c.is_ascii_alphanumeric() && !"_- ".contains(c)
}

/// Each name that a `:` or `=` follows, and the offset after that sign.
fn names(text: &str) -> impl Iterator<Item = (&[u8], usize)> {
    let mut start = 0;
    memchr::memchr2_iter(b':', b'=', text.as_bytes()).filter_map(move |sign| {
        let before = text[start..sign].trim_end_matches(PADDING);
        start = sign + 1;
        Some((before.rsplit(is_outside_name).next()?.as_bytes(), start))
    })
}

/// Whether it has a field such as `name: DB_PASSWORD`.
pub(super) fn has_secret_label(text: &str) -> bool {
    let names_a_secret = |value: &str| {
        let mut words = value.trim_start_matches(PADDING).split(is_outside_name);
        words
            .next()
            .is_some_and(|word| is_secret_name(word.trim_end().as_bytes()))
    };
    names(text).any(|(name, end)| is_label_name(name) && names_a_secret(&text[end..]))
}

/// The offset after the first `:` or `=` that follows a secret's name. With `is_labelled`, `value`
/// is such a name.
pub(super) fn after_secret_name(text: &str, is_labelled: bool) -> Option<usize> {
    let is_secret = |name| is_secret_name(name) || (is_labelled && is_value_name(name));
    names(text).find_map(|(name, end)| is_secret(name).then_some(end))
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
pub(super) fn mask_line(line: &str, is_labelled: bool) -> Cow<'_, str> {
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
    let keys = words.filter(|word| is_key(word));
    let keys = keys.chain(private_key(line).filter(|key| !key.trim().is_empty()));
    let shown = keys.take(100).fold(line.into(), |shown: Cow<str>, key| {
        shown.replace(key, HIDDEN).into()
    });
    let shown = mask_addresses(&shown).map_or(shown, Into::into);
    mask_named(&shown, is_labelled).map_or(shown, Into::into)
}

pub(super) const END_OF_KEY: &str = "-----END";

/// What follows the head of a private key in PEM's or PGP's armour.
pub(super) fn private_key(line: &str) -> Option<&str> {
    let (title, key) = line.split_once("-----BEGIN ")?.1.split_once("-----")?;
    title.contains("PRIVATE KEY").then_some(key)
}

/// Hides the password in each address such as `postgres://ana:password@host`.
fn mask_addresses(line: &str) -> Option<String> {
    line.contains("://").then(|| {
        let mask = |rest: &str| match password_of(rest) {
            Some(place) => [&rest[..place.start], HIDDEN, &rest[place.end..]].concat(),
            None => rest.to_owned(),
        };
        let mut parts = line.split("://");
        let first = parts.next().map(str::to_owned);
        Vec::from_iter(first.into_iter().chain(parts.map(mask))).join("://")
    })
}

/// `rest` is what follows `://`. People leave `@` and `/` in a password unescaped, so it runs to the
/// last `@`, unless it is a port.
fn password_of(rest: &str) -> Option<Range<usize>> {
    let address = rest.split([' ', '\t', '"']).next()?;
    let (user, after) = address.split_once(':')?;
    let password = &after[..after.rfind('@')?];
    let after_port = password.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_port.len() < password.len() && after_port.starts_with(['/', '?', '#']);
    let start = user.len() + 1;
    (!password.is_empty() && !is_port && !user.contains(['/', '[']))
        .then_some(start..start + password.len())
}

/// Hides the values in text such as `API_KEY=value` or `"password": "value"`. A value that is not
/// in double quotation marks is taken to run to the end of its line.
fn mask_named(text: &str, is_labelled: bool) -> Option<String> {
    let (mut masked, mut rest) = (String::new(), text);
    while let Some(after_name) = after_secret_name(rest, is_labelled) {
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
    (!masked.is_empty()).then(|| masked + rest)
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
            ("postgres://ana:x@db/a", "postgres://ana:[hidden]@db/a"),
            ("a://:x@/y@b c://d:1@e", "a://:[hidden]@b c://d:[hidden]@e"),
            ("http://a:80/@b ssh://c@d:22", "http://a:80/@b ssh://c@d:22"),
            ("http://a/b:c@d", "http://a/b:c@d"),
        ] {
            assert_eq!(mask_line(text, false), shown);
        }
    }
}
