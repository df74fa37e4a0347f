//! Many tasks can have the same line under them, such as "- [ ] Write tests". This sees to it that
//! each is paired with the one under its own task.

use std::collections::HashMap;

use super::Pairing;
use crate::{
    document::{Line, Node},
    task::{Outline, Role, Words},
};

/// Corrects a pairing of lines, from the top down.
pub fn keep_under_parents(pairing: &mut Pairing) {
    // One line that changes in its place cannot be mistaken for another.
    if pairing.left_count() == pairing.right_count() && pairing.changed_range().len() <= 1 {
        return;
    }
    let (old, new) = (Outline::of(pairing.left()), Outline::of(pairing.right()));
    let old_starts: Vec<_> = pairing
        .left()
        .children()
        .map(|line| line.start() as u32)
        .collect();
    let mut origins = vec![None; new.count()];
    for line in 0..old.count() {
        if let Some(partner) = pairing.partner(line) {
            origins[partner] = Some(line as u32);
        }
    }
    for parent in [None].into_iter().chain((0..old.count()).map(Some)) {
        let new_parent = parent.and_then(|parent| pairing.partner(parent));
        let has_left = |line: &usize| {
            let partner = pairing.partner(*line);
            partner.is_none_or(|partner| new.parent(partner) != new_parent)
        };
        // At the top of a file, as in a log, equal lines of prose are told apart by their neighbours.
        let is_nested = |&line: &usize| parent.is_some() || old.role(line) == Role::Task;
        let gone: Vec<_> = old
            .children(parent)
            .filter(has_left)
            .filter(is_nested)
            .collect();
        if gone.is_empty() || parent.is_some() != new_parent.is_some() {
            continue;
        }
        let mut come: HashMap<u64, Vec<usize>> = HashMap::new();
        let has_come =
            |line: &usize| origins[*line].is_none_or(|from| old.parent(from as usize) != parent);
        for line in new.children(new_parent).filter(has_come) {
            if let Some(wording) = wording(pairing.right_child(line).value) {
                come.entry(wording).or_default().push(line);
            }
        }
        for line in gone.into_iter().rev() {
            let wording = wording(pairing.left().child_at(old_starts[line] as usize).value);
            let Some(twin) = wording.and_then(|wording| come.get_mut(&wording)?.pop()) else {
                continue;
            };
            // The partners that these two leave have the same words too, as a rule.
            let (left_new, left_old) = (pairing.partner(line), origins[twin]);
            pairing.part(line);
            left_old.and_then(|left_old| pairing.part(left_old as usize));
            pairing.join(line, twin);
            origins[twin] = Some(line as u32);
            if let Some(left_new) = left_new {
                origins[left_new] = left_old;
                left_old.inspect(|&left_old| pairing.join(left_old as usize, left_new));
            }
        }
    }
}

fn wording(entry: Node) -> Option<u64> {
    let line = Line::of(entry).filter(|line| !line.is_filler())?;
    Some(Words::wording(line.content()))
}
