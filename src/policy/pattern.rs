//! A JSON Pointer in which `*` stands for any one key or index.

use std::fmt;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::document::child;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pattern(String);

impl Pattern {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn has_wildcard(&self) -> bool {
        self.0.contains('*')
    }

    pub fn matches(&self, pointer: &str) -> bool {
        self.steps_left(pointer) == Some(0)
    }

    /// Whether `pointer` is at or under a match.
    pub fn covers(&self, pointer: &str) -> bool {
        self.steps_left(pointer).is_some()
    }

    fn steps_left(&self, pointer: &str) -> Option<usize> {
        let mut steps = pointer.split('/');
        self.0
            .split('/')
            .all(|want| steps.next().is_some_and(|step| want == "*" || want == step))
            .then(|| steps.count())
    }

    /// Every match in `root`, with its pointer.
    pub fn select<'a>(&self, root: &'a Value) -> Vec<(String, &'a Value)> {
        self.0
            .split('/')
            .skip(1)
            .fold(vec![(String::new(), root)], |found, step| {
                let below = |(path, value): (String, &'a Value)| -> Vec<_> {
                    match (step, value) {
                        ("*", Value::Object(fields)) => fields
                            .iter()
                            .map(|(key, v)| (child(&path, key), v))
                            .collect(),
                        ("*", Value::Array(entries)) => entries
                            .iter()
                            .enumerate()
                            .map(|(i, v)| (format!("{path}/{i}"), v))
                            .collect(),
                        _ => value
                            .pointer(&format!("/{step}"))
                            .map(|v| (format!("{path}/{step}"), v))
                            .into_iter()
                            .collect(),
                    }
                };
                found.into_iter().flat_map(below).collect()
            })
    }
}

/// A visitor, so that an error has the line of its own entry in a list that spans several.
struct Checker;

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Checker)
    }
}

impl de::Visitor<'_> for Checker {
    type Value = Pattern;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a pattern such as \"/tasks/*/status\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Pattern, E> {
        let steps = text
            .trim_start_matches('$')
            .split(['.', '/', '[', ']'])
            .filter(|step| !step.is_empty());
        let fault = if !text.is_empty() && !text.starts_with('/') {
            format!(
                "a pattern starts with `/`; did you mean \"/{}\"?",
                steps.collect::<Vec<_>>().join("/")
            )
        } else if text.ends_with('/') {
            format!(
                "a pattern does not end with `/`; did you mean {:?}?",
                text.trim_end_matches('/')
            )
        } else if text
            .split('/')
            .any(|step| step.contains('*') && step != "*")
        {
            "`*` stands alone for one whole key or index, as in \"/tasks/*/status\"".to_owned()
        } else if json_patch::jsonptr::Pointer::parse(text).is_err() {
            "write `~` as `~0`, and a `/` inside a key as `~1`".to_owned()
        } else {
            return Ok(Pattern(text.to_owned()));
        };
        Err(E::custom(format!("bad pattern {text:?}: {fault}")))
    }
}
