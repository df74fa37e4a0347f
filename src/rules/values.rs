//! The rules about one value that changed: its type, its content and its transitions.

use serde_json::Value;

use super::{
    pairing::fingerprint,
    walk::{Mend, Place, Walk},
};
use crate::{
    document::{is_blank, kind_of},
    policy::{Rule, Transitions, Type, fold, fold_name},
    text::quote,
};

impl<'a> Walk<'a> {
    pub fn check_value(&mut self, place: &Place, old: &'a Value, new: &'a Value) {
        let policy = self.policy;
        let left_its_types = policy.types.iter().any(|(pattern, types)| {
            pattern.matches(&place.old)
                && types.contains(&Type::of(old))
                && !types.contains(&Type::of(new))
        });
        let lost_its_entries =
            old.is_array() && !is_blank(old) && !new.is_array() && !self.may_remove(&place.old);
        let change = || format!("{} → {}", quote(old), quote(new));
        let mut report = |rule, message| {
            self.report(
                rule,
                &place.new,
                message,
                vec![Mend::Reset(place.new.clone(), Some(old))],
            )
        };

        if left_its_types || lost_its_entries {
            report(
                Rule::TypeChanged,
                format!("was {}, and is now {}", kind_of(old), kind_of(new)),
            );
        }
        if place.is_one_of(&policy.never_blank) && !is_blank(old) && is_blank(new) {
            report(
                Rule::ValueBlanked,
                format!("held {}, and is now {}", quote(old), quote(new)),
            );
        }
        if place.is_one_of(&policy.set_once)
            && !is_blank(old)
            && fingerprint(old) != fingerprint(new)
        {
            report(
                Rule::ValueChanged,
                format!("{}; it may not change once set", change()),
            );
        }
        if place.is_one_of(&policy.only_grows) && shrank(old, new) {
            report(Rule::ValueShrank, format!("{}; it may only grow", change()));
        }
        for table in policy
            .transitions
            .iter()
            .filter(|table| table.field.matches(&place.old))
        {
            if let Some(allowed) = forbids(table, old, new) {
                report(
                    Rule::TransitionForbidden,
                    format!("{}; {allowed}", change()),
                );
            }
        }
    }
}

/// Numbers grow by value, times by instant, other text in natural order, and collections by length.
fn shrank(old: &Value, new: &Value) -> bool {
    let number = |value: &Value| {
        value
            .as_f64()
            .or_else(|| value.as_str()?.trim().parse().ok())
    };
    if let Some((old, new)) = number(old).zip(number(new)) {
        return new < old;
    }
    match (old, new) {
        (Value::String(old), Value::String(new)) => {
            match (
                old.parse::<jiff::Timestamp>(),
                new.parse::<jiff::Timestamp>(),
            ) {
                (Ok(old), Ok(new)) => new < old,
                _ => natural(new) < natural(old),
            }
        }
        (Value::Array(old), Value::Array(new)) => new.len() < old.len(),
        (Value::Object(old), Value::Object(new)) => new.len() < old.len(),
        (Value::Bool(old), Value::Bool(new)) => new < old,
        (Value::Number(_), Value::Number(_)) => false,
        _ => !is_blank(old),
    }
}

/// Runs of digits sort as numbers, so that 1.10.0 comes after 1.9.0.
fn natural(text: &str) -> Vec<Result<u128, &[u8]>> {
    let runs = text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        str::from_utf8(run)
            .ok()
            .and_then(|digits| digits.parse().ok())
            .ok_or(run)
    })
    .collect()
}

/// What may follow `old`, in words, if `new` may not. A value that the table does not know may become anything.
fn forbids(table: &Transitions, old: &Value, new: &Value) -> Option<String> {
    let (from, to) = (fold(old), fold(new));
    let known = table
        .allow
        .iter()
        .any(|(key, next)| fold_name(key) == from || next.iter().any(|value| fold(value) == from));
    let rows = table
        .allow
        .iter()
        .filter(|(key, _)| *key == "*" || fold_name(key) == from);
    let allowed: Vec<_> = rows.flat_map(|(_, next)| next).collect();
    if from == to
        || !known
        || allowed
            .iter()
            .any(|&value| value == "*" || fold(value) == to)
    {
        return None;
    }
    let names: Vec<_> = allowed.into_iter().map(quote).collect();
    Some(if names.is_empty() {
        "that value is final".into()
    } else {
        format!("it may become {}", names.join(" or "))
    })
}
