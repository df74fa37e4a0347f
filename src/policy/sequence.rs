//! The order in which a field's values may come: a sequence of steps, or a table of transitions.

use std::collections::BTreeMap;

use json_patch::jsonptr::Pointer;
use serde::Deserialize;
use serde_json::Value;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::Pattern;
use crate::document::child;

/// Position 0 is "not started", the steps count from 1, and the position after the last step is "finished".
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sequence {
    pub field: Pattern,
    pub steps: Vec<String>,
    #[serde(default)]
    pub optional: Vec<String>,
    /// Other names for each step.
    #[serde(default)]
    pub also: BTreeMap<String, Vec<String>>,
    /// The keys, beside the field, of the lists of steps done and to do.
    pub completed: Option<String>,
    pub pending: Option<String>,
    /// What `advance` writes after the last step. With it, any value outside the steps means "finished".
    pub finished: Option<String>,
}

impl Sequence {
    /// The field's key, if the object at `pointer` is one that holds the field.
    pub fn key_in(&self, pointer: &str) -> Option<String> {
        let key = self.key()?;
        self.field.matches(&child(pointer, &key)).then_some(key)
    }

    pub fn key(&self) -> Option<String> {
        Some(
            Pointer::parse(self.field.as_str())
                .ok()?
                .last()?
                .decoded()
                .into_owned(),
        )
    }

    pub fn end(&self) -> usize {
        self.steps.len() + 1
    }

    pub fn step(&self, position: usize) -> Option<&str> {
        self.steps.get(position.checked_sub(1)?).map(String::as_str)
    }

    /// The step's own name, then its other names.
    pub fn names(&self, position: usize) -> Vec<&str> {
        let step = self.step(position);
        let others = step
            .and_then(|step| self.also.get(step))
            .into_iter()
            .flatten();
        step.into_iter().chain(others.map(String::as_str)).collect()
    }

    /// Nothing for a value outside the sequence.
    pub fn position(&self, value: &Value) -> Option<usize> {
        let name = fold(value);
        if name.is_empty() {
            return Some(0);
        }
        (1..self.end()).find(|&at| self.names(at).iter().any(|known| fold_name(known) == name))
    }

    pub fn required(&self) -> impl Iterator<Item = usize> {
        (1..self.end()).filter(|&at| !self.optional.contains(&self.steps[at - 1]))
    }

    pub(super) fn fault(&self) -> Option<String> {
        if self.key().is_none_or(|key| key == "*") {
            return Some("`field` must end in a key, as in \"/tasks/*/status\"".into());
        }
        if self.steps.is_empty() {
            return Some("`steps` is empty; list the values in their order".into());
        }
        if let Some(stray) = self
            .optional
            .iter()
            .chain(self.also.keys())
            .find(|name| !self.steps.contains(name))
        {
            return Some(format!(
                "`{stray}` is not one of the steps; use one of {}",
                self.steps.join(", ")
            ));
        }
        let mut names =
            (1..self.end()).flat_map(|at| self.names(at).into_iter().map(move |name| (at, name)));
        let (_, name) = names.find(|&(at, name)| self.position(&name.into()) != Some(at))?;
        Some(format!(
            "`{name}` is blank or names two steps; give each step its own names"
        ))
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transitions {
    pub field: Pattern,
    /// From each value, the values that may follow. `*` stands for any.
    pub allow: BTreeMap<String, Vec<Value>>,
}

/// A value as a name, without regard to letter case, accents or surrounding spaces. Null is the empty name.
pub fn fold(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(name) => fold_name(name),
        other => other.to_string(),
    }
}

pub fn fold_name(name: &str) -> String {
    name.trim()
        .nfkd()
        .filter(|&c| !is_combining_mark(c))
        .flat_map(char::to_lowercase)
        .collect()
}
