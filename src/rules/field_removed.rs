//! `field-removed`: a key is gone, at any depth.

use super::findings::Findings;
use crate::{
    diff::{Change, Operation},
    document::{Format, Node, Path, Step},
    policy::{Policy, Rule},
    text::count,
};

pub fn check(change: Change, findings: &mut Findings) {
    match change.operation {
        Operation::Remove(field) if field.key.is_some() => {
            let path = &change.location.old;
            findings.report_removal(
                &rules_for(findings.policy, path, field.value),
                path,
                field.value,
                || loss(field.value),
            );
        }
        Operation::Replace { old, new } if old.is_object() => {
            let mut path = change.location.old.clone();
            for field in old.children() {
                path.push(Step::to(field, 0));
                findings.report_removal(
                    &rules_for(findings.policy, &path, field.value),
                    &path,
                    old,
                    || {
                        format!(
                            "this field is gone, because its object became {}",
                            new.kind()
                        )
                    },
                );
                path.pop();
            }
        }
        _ => {}
    }
}

/// A field that goes takes along the records that it holds. In YAML and TOML, a table is a section.
fn rules_for(policy: &Policy, path: &Path, value: Node) -> Vec<Rule> {
    let mut rules = vec![Rule::FieldRemoved];
    if policy
        .records
        .keys()
        .any(|records| records.has_match_in(path.steps(), value))
    {
        rules.push(Rule::RecordRemoved);
    }
    if matches!(policy.format, Some(Format::Yaml | Format::Toml))
        && value.is_object()
        && !value.is_blank()
    {
        rules.push(Rule::SectionRemoved);
    }
    rules
}

fn loss(value: Node) -> String {
    match value.children().count() {
        0 => format!("this field is gone; it held {}", value.quote()),
        fields if value.is_object() => {
            format!("this object and its {} are gone", count(fields, "field"))
        }
        entries => format!("this list and its {} are gone", count(entries, "entry")),
    }
}

/// `may_remove_when`: a field may go, or be emptied, once a key beside it has content.
#[derive(Default)]
pub struct Releases {
    /// For each of the policy's conditions, the object that it was last tested on, and the answer.
    /// Without this, emptying a wide object would scan it once for each of its fields.
    last_answers: Vec<Option<(usize, bool)>>,
}

impl Releases {
    /// Whether the change is part of such a removal, so that no rule applies to it.
    pub fn allows(&mut self, policy: &Policy, change: Change) -> bool {
        let (steps, parents) = (change.location.old.steps(), &change.location.parents);
        let field_depth = match (change.operation, parents.last()) {
            (Operation::Remove(_), Some((_, parent))) if parent.is_blank() => steps.len() - 1,
            (Operation::Remove(_), _) => steps.len(),
            _ if change.values().is_some_and(|(_, new)| new.is_blank()) => steps.len(),
            _ => return false,
        };
        let Some(&(_, holder)) = field_depth
            .checked_sub(1)
            .and_then(|depth| parents.get(depth))
        else {
            return false;
        };
        if policy.may_remove_when.is_empty() || policy.forbids_removal(&change.location.old) {
            return false;
        }
        self.last_answers.resize(policy.may_remove_when.len(), None);
        let mut conditions = policy.may_remove_when.iter().zip(&mut self.last_answers);
        conditions.any(|((pattern, sibling), last_answer)| {
            if !pattern.matches(&steps[..field_depth]) {
                return false;
            }
            let offset = holder.span().start;
            let known = last_answer
                .filter(|(tested, _)| *tested == offset)
                .map(|(_, answer)| answer);
            let answer =
                known.unwrap_or_else(|| holder.get(sibling).is_some_and(|value| !value.is_blank()));
            *last_answer = Some((offset, answer));
            answer
        })
    }
}
