//! `transition-forbidden`: a value has changed in a way that its table of `transitions` lacks.

use serde_json::Value;

use super::findings::Findings;
use crate::{
    diff::Change,
    document::Node,
    policy::{Rule, Transitions, fold, fold_name},
    text::quote,
};

pub fn check(change: Change, findings: &mut Findings) {
    let Some((old, new)) = change.values() else {
        return;
    };
    let tables = findings.policy.transitions.iter();
    for table in tables.filter(|table| table.field.matches(change.location.old.steps())) {
        let Some(allowed) = allowed_instead(table, old, new) else {
            continue;
        };
        let message = || {
            let names: Vec<_> = allowed.into_iter().map(quote).collect();
            let advice = if names.is_empty() {
                "that value is final".to_owned()
            } else {
                format!("it may become {}", names.join(" or "))
            };
            format!("{} → {}; {advice}", old.quote(), new.quote())
        };
        findings.report(
            Rule::TransitionForbidden,
            &change.location.new,
            message,
            |undo| undo.restore(old),
        );
    }
}

/// What may follow `old`, if `new` may not. A value that the table does not know may become anything.
fn allowed_instead<'a>(table: &'a Transitions, old: Node, new: Node) -> Option<Vec<&'a Value>> {
    let name = |value: &Value| value.as_str().map_or_else(|| value.to_string(), fold_name);
    let (from, to) = (fold(old), fold(new));
    let is_known = table
        .allow
        .iter()
        .any(|(key, next)| fold_name(key) == from || next.iter().any(|value| name(value) == from));
    let rows = table
        .allow
        .iter()
        .filter(|(key, _)| *key == "*" || fold_name(key) == from);
    let allowed: Vec<_> = rows.flat_map(|(_, next)| next).collect();
    let is_allowed = from == to
        || allowed
            .iter()
            .any(|&value| value == "*" || name(value) == to);
    (is_known && !is_allowed).then_some(allowed)
}
