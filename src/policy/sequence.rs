//! The order in which a field's values may come: a sequence of steps, or a table of transitions.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::Pattern;
use crate::document::{Kind, Node};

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
    /// The key, beside the field, of what a finished run has to show for itself.
    pub checkpoints: Option<String>,
    /// What `advance` writes after the last step. With it, any value outside the steps means "finished".
    pub finished: Option<String>,
    /// The position for each folded name.
    #[serde(skip)]
    positions: BTreeMap<String, usize>,
}

impl Sequence {
    pub fn key(&self) -> &str {
        self.field.last_step().unwrap_or_default()
    }

    /// The pointer of the object that holds the field and the lists.
    pub fn holder(&self) -> &str {
        self.field
            .as_str()
            .rsplit_once('/')
            .map_or("", |(parent, _)| parent)
    }

    /// The keys of its lists of completed and pending steps.
    pub fn list_keys(&self) -> impl Iterator<Item = &str> {
        [&self.completed, &self.pending]
            .into_iter()
            .flatten()
            .map(String::as_str)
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
    pub fn position(&self, value: Node) -> Option<usize> {
        let name = fold(value);
        if name.is_empty() {
            return Some(0);
        }
        self.positions.get(&name).copied()
    }

    pub fn is_required(&self, position: usize) -> bool {
        self.step(position)
            .is_some_and(|step| self.optional.iter().all(|optional| optional != step))
    }

    pub fn required(&self) -> impl Iterator<Item = usize> {
        (1..self.end()).filter(|&at| self.is_required(at))
    }

    /// Checks a sequence that has just been read, and indexes its names.
    pub(super) fn prepare(&mut self) -> Result<(), String> {
        if self.field.last_step().is_none_or(|key| key == "*") {
            return Err("`field` must end in a key, as in \"/tasks/*/status\"".into());
        }
        if self.steps.is_empty() {
            return Err("`steps` is empty; list the values in their order".into());
        }
        let mut mentioned = self.optional.iter().chain(self.also.keys());
        if let Some(stray) = mentioned.find(|name| !self.steps.contains(name)) {
            let steps = self.steps.join(", ");
            return Err(format!(
                "`{stray}` is not one of the steps; use one of {steps}"
            ));
        }
        let mut positions = BTreeMap::from([(String::new(), 0)]);
        for position in 1..self.end() {
            for name in self.names(position) {
                if *positions.entry(fold_name(name)).or_insert(position) != position {
                    return Err(format!(
                        "`{name}` is blank or names two steps; give each step its own names"
                    ));
                }
            }
        }
        self.positions = positions;
        Ok(())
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
pub fn fold(value: Node) -> String {
    match value.as_str() {
        Some(name) => fold_name(&name),
        None if value.kind() == Kind::Null => String::new(),
        None => value.abridged(200),
    }
}

pub fn fold_name(name: &str) -> String {
    let letters = name.trim().nfkd().filter(|&c| !is_combining_mark(c));
    letters.flat_map(char::to_lowercase).collect()
}
