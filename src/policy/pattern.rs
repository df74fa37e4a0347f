//! A JSON Pointer in which `*` stands for any one key or index.

use std::fmt;

use json_patch::jsonptr::Pointer;
use serde::{Deserialize, Deserializer, de};

use crate::document::{Node, Path, Step};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pattern {
    text: String,
    /// Each key, index or `*`, with its escapes decoded.
    steps: Vec<String>,
}

fn step_matches(wanted: &str, step: &Step) -> bool {
    match step {
        _ if wanted == "*" => true,
        Step::Key(key) => wanted == key,
        Step::Index(index) => wanted.parse() == Ok(*index),
    }
}

fn steps_match(wanted: &[String], steps: &[Step]) -> bool {
    wanted.len() == steps.len()
        && wanted
            .iter()
            .zip(steps)
            .all(|(wanted, step)| step_matches(wanted, step))
}

impl Pattern {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn has_wildcard(&self) -> bool {
        self.text.contains('*')
    }

    pub fn last_step(&self) -> Option<&str> {
        self.steps.last().map(String::as_str)
    }

    pub fn matches(&self, steps: &[Step]) -> bool {
        steps_match(&self.steps, steps)
    }

    pub fn any_matches(patterns: &[Self], steps: &[Step]) -> bool {
        patterns.iter().any(|pattern| pattern.matches(steps))
    }

    /// Whether these steps lead to the container of a match.
    pub fn matches_parent(&self, steps: &[Step]) -> bool {
        self.steps
            .split_last()
            .is_some_and(|(_, parent)| steps_match(parent, steps))
    }

    /// Whether these steps lead to a match, or to something inside one.
    pub fn covers(&self, steps: &[Step]) -> bool {
        steps
            .get(..self.steps.len())
            .is_some_and(|start| self.matches(start))
    }

    /// Whether `value`, which is at these steps, is or holds a match that has content.
    pub fn has_match_in(&self, steps: &[Step], value: Node) -> bool {
        let Some((start, rest)) = self.steps.split_at_checked(steps.len()) else {
            return false;
        };
        let mut has_match = false;
        if steps_match(start, steps) {
            visit_matches(rest, value, &mut Path::default(), &mut |_, found| {
                has_match |= !found.is_blank()
            });
        }
        has_match
    }

    /// Visits every match in `root`.
    pub fn for_each_match<'a>(&self, root: Node<'a>, visit: &mut dyn FnMut(&Path<'a>, Node<'a>)) {
        visit_matches(&self.steps, root, &mut Path::default(), visit);
    }
}

fn visit_matches<'a>(
    steps: &[String],
    node: Node<'a>,
    path: &mut Path<'a>,
    visit: &mut dyn FnMut(&Path<'a>, Node<'a>),
) {
    let Some((wanted, rest)) = steps.split_first() else {
        return visit(path, node);
    };
    for (index, child) in node.children().enumerate() {
        let step = Step::to(child, index);
        if step_matches(wanted, &step) {
            path.push(step);
            visit_matches(rest, child.value, path, visit);
            path.pop();
        }
    }
}

/// A visitor, so that an error has the line of its own entry in a list that spans several.
struct PatternVisitor;

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(PatternVisitor)
    }
}

impl de::Visitor<'_> for PatternVisitor {
    type Value = Pattern;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a pattern such as \"/tasks/*/status\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Pattern, E> {
        let fault = if !text.is_empty() && !text.starts_with('/') {
            let steps = text.trim_start_matches('$').split(['.', '/', '[', ']']);
            let steps: Vec<_> = steps.filter(|step| !step.is_empty()).collect();
            format!(
                "a pattern starts with `/`; did you mean \"/{}\"?",
                steps.join("/")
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
        } else if let Ok(pointer) = Pointer::parse(text) {
            let steps = pointer.tokens().map(|token| token.decoded().into_owned());
            return Ok(Pattern {
                text: text.to_owned(),
                steps: steps.collect(),
            });
        } else {
            "write `~` as `~0`, and a `/` inside a key as `~1`".to_owned()
        };
        Err(E::custom(format!("bad pattern {text:?}: {fault}")))
    }
}
