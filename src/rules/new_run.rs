//! Recognises a write that begins a new run. Such a write is not judged.

use std::collections::{HashMap, HashSet};

use super::{stage::Stage, value_shrank::shrank};
use crate::{
    document::{LINES, Line, Node, hash},
    policy::{Pattern, Policy},
    task::for_each_task,
};

/// The path of the value whose change says so, which is empty if it is the whole list of tasks.
pub fn changed_run_marker(policy: &Policy, old: Node, new: Node) -> Option<String> {
    let mut changed = changed_line(policy, old, new);
    for pattern in &policy.new_run_when_changed {
        let mut before = HashMap::new();
        pattern.for_each_match(old, &mut |path, value| {
            if !value.is_blank() {
                before.insert(hash(path.steps()), value);
            }
        });
        pattern.for_each_match(new, &mut |path, value| {
            let differs = before.get(&hash(path.steps())).is_some_and(|&old| {
                // A marker that may only grow begins no run by going back.
                let goes_back =
                    Pattern::any_matches(&policy.only_grows, path.steps()) && shrank(old, value);
                !old.has_same_value(value) && !goes_back
            });
            if differs && !value.is_blank() {
                changed.get_or_insert_with(|| path.to_string());
            }
        });
    }
    let is_next_list =
        || policy.new_run_when_finished == Some(true) && replaces_finished_tasks(policy, old, new);
    changed.or_else(|| is_next_list().then(String::new))
}

fn replaces_finished_tasks(policy: &Policy, old: Node, new: Node) -> bool {
    if Stage::of(policy, old) != Stage::Finished {
        return false;
    }
    let mut finished = HashSet::new();
    for_each_task(policy, old, |found| {
        _ = finished.insert(found.task.identity())
    });
    let (mut kept, mut open) = (0, 0);
    for_each_task(policy, new, |found| {
        kept += usize::from(finished.contains(&found.task.identity()));
        open += usize::from(!found.is_finished);
    });
    open > 0 && kept == 0
}

/// The path of the first line that starts with `new_run_line`, if both versions have one and it differs.
fn changed_line(policy: &Policy, old: Node, new: Node) -> Option<String> {
    let start = policy.new_run_line.as_deref()?;
    let find = |root: Node| {
        let mut lines = root.get(LINES)?.entries().filter_map(Line::of).enumerate();
        let (index, line) = lines.find(|(_, line)| line.text.starts_with(start))?;
        Some((index, line.text.trim().to_owned()))
    };
    let ((_, before), (index, now)) = find(old).zip(find(new))?;
    (before != now).then(|| format!("/{LINES}/{index}"))
}
