//! Finds the lines that both sides added to a text or to JSON Lines, so that they are there once.
//!
//! Two equal lines are often not the same line: two new sections can both have "- [ ] Write tests".
//! So what both sides put in one place counts once only if one side's lines include the other's.

use std::{collections::HashMap, ops::Range};

use crate::{
    diff::{Pairing, name_of},
    document::{Child, Line, hash},
};

/// `both` pairs the two sides, and `from_base` leads from the base to each. Returns whether both
/// sides put different lines in the place of the same old ones.
pub fn pair(both: &mut Pairing, from_base: [&Pairing; 2]) -> bool {
    let [left, right] = from_base;
    let (left_runs, right_runs) = (added_runs(left), added_runs(right));
    let mut both_rewrote = false;
    for (place, left_run) in &left_runs {
        let Some(right_run) = right_runs.get(place) else {
            continue;
        };
        let values = |side: &Pairing, run: &Range<usize>| -> Vec<u64> {
            run.clone()
                .map(|index| side.right_child(index).value.fingerprint())
                .collect()
        };
        let (left_values, right_values) = (values(left, left_run), values(right, right_run));
        if let Some(places) = places_in(&right_values, &left_values) {
            for (index, place) in left_run.clone().zip(places) {
                both.join(index, right_run.start + place);
            }
        } else if let Some(places) = places_in(&left_values, &right_values) {
            for (index, place) in right_run.clone().zip(places) {
                both.join(left_run.start + place, index);
            }
        } else {
            // Both lists of new tasks may start alike.
            let is_same_task = |&(one, other): &(usize, usize)| {
                let (one, other) = (left.right_child(one).value, right.right_child(other).value);
                one.has_same_value(other) && Line::of(one).is_some_and(|line| line.is_task())
            };
            for (one, other) in left_run
                .clone()
                .zip(right_run.clone())
                .take_while(is_same_task)
            {
                both.join(one, other);
            }
            let is_gone =
                |side: &Pairing| *place < side.left_count() && side.partner(*place).is_none();
            both_rewrote |= is_gone(left) && is_gone(right);
        }
    }

    // What has an id is the same thing wherever it is.
    let id = |side: &Pairing, index: usize, child: Child| {
        if side.is_right_paired(index) {
            return None;
        }
        match Line::of(child.value).filter(Line::is_task) {
            Some(task) => task.id_and_text().0.map(hash),
            None => name_of(child.value).map(|_| child.value.fingerprint()),
        }
    };
    both.join_where(
        |index, child| id(left, index, child),
        |index, child| id(right, index, child),
    );
    both_rewrote
}

/// Whether one side added lines at a place that the other side no longer has: it removed the line
/// before them, or moved the lines around them apart. Each pairing leads from the base to a side.
pub fn have_lost_their_place(adder: &Pairing, other: &Pairing) -> bool {
    added_runs(adder).into_keys().any(|place| {
        let start = match place.checked_sub(1) {
            Some(previous) => other.partner(previous).map(|partner| partner + 1),
            None => Some(0),
        };
        let Some(start) = start else { return true };
        let came_next = (place..other.left_count()).find_map(|index| other.partner(index));
        let comes_next = (start..other.right_count()).find(|&index| other.is_right_paired(index));
        came_next != comes_next
    })
}

/// Each run of added lines, by the index of the base's line in front of which it went.
fn added_runs(from_base: &Pairing) -> HashMap<usize, Range<usize>> {
    let mut runs = HashMap::new();
    for place in 0..=from_base.left_count() {
        let start = match place.checked_sub(1) {
            Some(previous) => from_base.partner(previous).map(|partner| partner + 1),
            None => Some(0),
        };
        let Some(start) = start else { continue };
        let added =
            (start..from_base.right_count()).take_while(|&index| !from_base.is_right_paired(index));
        if let Some(last) = added.last() {
            runs.insert(place, start..last + 1);
        }
    }
    runs
}

/// Where each of `part` is in `whole`, if all of them are there in their order.
fn places_in(whole: &[u64], part: &[u64]) -> Option<Vec<usize>> {
    // Where both runs end alike, as after an earlier merge, that is where the part is.
    if whole.ends_with(part) {
        return Some((whole.len() - part.len()..whole.len()).collect());
    }
    let mut rest = whole.iter().enumerate();
    part.iter()
        .map(|line| {
            rest.find(|(_, other)| *other == line)
                .map(|(place, _)| place)
        })
        .collect()
}
