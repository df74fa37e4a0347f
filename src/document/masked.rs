//! Shows a value of a tree briefly, and without its secrets.

use std::{borrow::Cow, io};

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{HIDDEN, Kind, Node, mask_text};
use crate::text;

/// A value as it may be shown: with every secret in it, or around it, replaced by [`HIDDEN`].
#[derive(Clone, Copy)]
pub struct Masked<'a>(pub Node<'a>);

impl<'a> Masked<'a> {
    /// Whether all of it is hidden. That a secret is blank, or a flag, gives nothing away.
    pub fn is_secret(self) -> bool {
        let (secrets, start) = (self.0.tree().secrets(), self.0.span().start as u32);
        let next = secrets.partition_point(|secret| secret.end <= start);
        secrets
            .get(next)
            .is_some_and(|secret| secret.contains(&start))
            && !self.0.is_blank()
            && self.0.kind() != Kind::Boolean
    }

    /// Its text, if it is shown as a string.
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        if self.is_secret() {
            return Some(HIDDEN.into());
        }
        let string = self.0.as_str()?;
        Some(match mask_text(&string) {
            Cow::Owned(masked) => masked.into(),
            Cow::Borrowed(_) => string,
        })
    }

    /// Compact JSON of at most `most` bytes, and an ellipsis if that is not all.
    pub fn abridged(self, most: usize) -> String {
        abridged(&self, most)
    }
}

impl Serialize for Masked<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(text) = self.as_str() {
            return serializer.serialize_str(&text);
        }
        match self.0.kind() {
            Kind::Object => serializer.collect_map(
                (self.0.children())
                    .map(|field| (field.name().unwrap_or_default(), Masked(field.value))),
            ),
            Kind::Array => serializer.collect_seq(self.0.entries().map(Masked)),
            _ => self.0.serialize(serializer),
        }
    }
}

impl Node<'_> {
    /// A copy for a report, without secrets. A value of over 1,000 bytes becomes a string with its
    /// start.
    pub fn to_small_value(self) -> Value {
        const MOST: usize = 1000;
        let masked = Masked(self);
        match masked.as_str() {
            Some(string) => text::clip(&string, MOST).into(),
            None if self.raw().len() > MOST => masked.abridged(MOST).into(),
            None => serde_json::to_value(masked).unwrap_or_default(),
        }
    }

    /// Compact JSON of at most `most` bytes, and an ellipsis if that is not all. It may hold
    /// secrets, so use [`Masked`] for anything that is shown.
    pub fn abridged(self, most: usize) -> String {
        abridged(&self, most)
    }

    /// The value as short JSON that is safe to print, for use inside a sentence.
    pub fn quote(self) -> String {
        match Masked(self).as_str() {
            Some(string) => text::json(&text::clip(&string, 60)),
            None => text::plain(&Masked(self).abridged(60)),
        }
    }
}

fn abridged(value: &impl Serialize, most: usize) -> String {
    // The spare bytes show that there is more, and may hold part of a character.
    let mut buffer = io::Cursor::new(vec![0; most + 4]);
    serde_json::to_writer(&mut buffer, value).ok();
    let written = &buffer.get_ref()[..buffer.position() as usize];
    text::clip(&String::from_utf8_lossy(written), most)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Tree;

    #[test]
    fn a_secret_is_hidden_from_above_and_from_within() {
        let json =
            r#"{"a": {"token": 7, "b": "token"}, "secrets": {"c": ["x"]}, "password": null}"#;
        let tree = Tree::parse(json.into()).unwrap();
        assert_eq!(
            Masked(tree.root()).abridged(200),
            r#"{"a":{"token":"[hidden]","b":"token"},"secrets":"[hidden]","password":null}"#
        );
        let inner = tree.root().pointer("/secrets/c/0").unwrap();
        assert_eq!(inner.quote(), r#""[hidden]""#);
    }

    #[test]
    fn a_value_is_hidden_beside_the_name_of_a_secret() {
        let json = r#"[{"name":"DB_PASSWORD","value":@},{"Value":@,"Key":"token"},{"name":"PORT","value":1}]"#;
        let tree = Tree::parse(json.replace('@', "\"x\"").into()).unwrap();
        assert_eq!(
            Masked(tree.root()).abridged(200),
            json.replace('@', "\"[hidden]\"")
        );
    }
}
