//! Walks the old and the new document together, down the paths that differ, and collects what the rules object to.

use serde_json::{Map, Value};

use super::{Violation, schema};
use crate::{
    document::{child, is_blank, kind_of},
    policy::{Level, Pattern, Policy, Rule},
    text::{count, quote},
};

/// A violation, and the changes to the new document that would undo it.
pub struct Breach<'a> {
    pub violation: Violation,
    pub level: Level,
    pub mends: Vec<Mend<'a>>,
}

/// Each holds a pointer into the new document.
pub enum Mend<'a> {
    /// Give this field its old value, or remove it if it had none.
    Reset(String, Option<&'a Value>),
    /// Put an entry back into this array, at its old index.
    Insert(String, usize, &'a Value),
    /// Take the entries equal to this one out of this array.
    Drop(String, &'a Value),
}

/// One place in both documents. The pointers differ below an array entry that moved.
#[derive(Default)]
pub struct Place {
    pub old: String,
    pub new: String,
}

impl Place {
    pub fn field(&self, key: &str) -> Self {
        Self {
            old: child(&self.old, key),
            new: child(&self.new, key),
        }
    }

    pub fn entry(&self, old: usize, new: usize) -> Self {
        Self {
            old: format!("{}/{old}", self.old),
            new: format!("{}/{new}", self.new),
        }
    }

    pub fn is_one_of(&self, patterns: &[Pattern]) -> bool {
        patterns.iter().any(|pattern| pattern.matches(&self.old))
    }
}

pub struct Walk<'a> {
    pub policy: &'a Policy,
    pub found: Vec<Breach<'a>>,
}

pub fn breaches<'a>(policy: &'a Policy, old: &'a Value, new: &'a Value) -> Vec<Breach<'a>> {
    let mut walk = Walk {
        policy,
        found: Vec::new(),
    };
    walk.compare(&Place::default(), old, new);
    schema::check(&mut walk, old, new);
    walk.found
}

impl<'a> Walk<'a> {
    pub fn report(&mut self, rule: Rule, path: &str, message: String, mends: Vec<Mend<'a>>) {
        self.found.push(Breach {
            violation: Violation::new(rule, path, message),
            level: self.policy.level(rule),
            mends,
        });
    }

    /// Reports that what was at `path` is gone, unless the policy lets it go.
    pub fn report_removal(&mut self, rule: Rule, path: &str, message: String, mend: Mend<'a>) {
        if self.may_remove(path) {
            return;
        }
        let mut level = self.policy.level(rule);
        let is_in = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(path));
        if level == Level::Reject
            && is_in(&self.policy.warn_on_removal)
            && !is_in(&self.policy.never_blank)
        {
            level = Level::Warn;
        }
        self.found.push(Breach {
            violation: Violation::new(rule, path, message),
            level,
            mends: vec![mend],
        });
    }

    pub fn may_remove(&self, path: &str) -> bool {
        self.policy
            .may_remove
            .iter()
            .any(|pattern| pattern.covers(path))
    }

    pub fn compare(&mut self, place: &Place, old: &'a Value, new: &'a Value) {
        if old == new {
            return;
        }
        self.check_value(place, old, new);
        match (old, new) {
            (Value::Object(old_fields), Value::Object(new_fields)) => {
                self.compare_objects(place, old_fields, new_fields);
                self.check_sequences(place, old_fields, new_fields);
            }
            (Value::Array(old), Value::Array(new)) => self.compare_arrays(place, old, new),
            (Value::Object(fields), _) => {
                for key in fields.keys() {
                    let message = format!(
                        "this field is gone, because its object became {}",
                        kind_of(new)
                    );
                    let mend = Mend::Reset(place.new.clone(), Some(old));
                    self.report_removal(Rule::FieldRemoved, &child(&place.old, key), message, mend);
                }
            }
            _ => {}
        }
    }

    fn compare_objects(
        &mut self,
        place: &Place,
        old: &'a Map<String, Value>,
        new: &'a Map<String, Value>,
    ) {
        for (key, before) in old
            .iter()
            .filter(|&(key, before)| new.get(key) != Some(before))
        {
            let place = place.field(key);
            let after = new.get(key);
            let released = self
                .policy
                .may_remove_when
                .iter()
                .any(|(pattern, sibling)| {
                    pattern.matches(&place.old)
                        && new.get(sibling).is_some_and(|value| !is_blank(value))
                });
            match after {
                _ if released && after.is_none_or(is_blank) => {}
                Some(after) => self.compare(&place, before, after),
                None => {
                    let mend = Mend::Reset(place.new, Some(before));
                    self.report_removal(Rule::FieldRemoved, &place.old, loss(before), mend);
                }
            }
        }
    }
}

fn loss(value: &Value) -> String {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            format!(
                "this object and its {} are gone",
                count(fields.len(), "field")
            )
        }
        Value::Array(entries) if !entries.is_empty() => {
            format!(
                "this list and its {} are gone",
                count(entries.len(), "entry")
            )
        }
        _ => format!("this field is gone; it held {}", quote(value)),
    }
}
