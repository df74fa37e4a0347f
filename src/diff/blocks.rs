//! The blocks of a tool's tasks have many lines in common, such as `<task>`. This sees to it that a
//! line of one is paired only with a line of the same task.

use super::Pairing;
use crate::task::Block;

/// Corrects a pairing of lines.
pub fn keep_in_blocks(pairing: &mut Pairing, openings: &[String]) {
    let old = Block::all(openings, pairing.left()).filter(|old| !old.is_empty());
    let (Some(old), Some(new)) = (old, Block::all(openings, pairing.right())) else {
        return;
    };
    let partners = Block::partners(&old, &new);
    let blocks = partners.iter().map(|&at| Some(&new[at?]));
    let pairs = Vec::from_iter(old.iter().zip(blocks).filter(|(old, _)| old.is_task));
    for (old, new) in &pairs {
        for line in old.range() {
            let is_inside = |partner| new.is_some_and(|new| new.range().contains(&partner));
            if !pairing.partner(line).is_some_and(is_inside) {
                pairing.part(line);
            }
        }
    }
    let is_new = |at: &usize| !partners.contains(&Some(*at));
    let starts = Vec::from_iter((0..new.len()).filter(is_new).map(|at| new[at].start));
    for (old, new) in pairs {
        match new {
            Some(new) => join_equal_lines(pairing, old, new),
            None => part_blank_before(pairing, old, &starts),
        }
    }
}

/// A task that takes the place of another has a blank line of its own, so that each has one if both stay.
fn part_blank_before(pairing: &mut Pairing, gone: &Block, new_starts: &[usize]) {
    if let Some(before) = gone.start.checked_sub(1)
        && let Some(partner) = pairing.partner(before)
        && new_starts.contains(&(partner + 1))
        && pairing.right_child(partner).value.is_blank()
    {
        pairing.part(before);
    }
}

fn join_equal_lines(pairing: &mut Pairing, old: &Block, new: &Block) {
    let mut from = new.start;
    for (line, value) in old.range().zip(&old.lines) {
        let partner = pairing.partner(line).or_else(|| {
            let mut free = (from..new.range().end).take_while(|&at| !pairing.is_right_paired(at));
            free.find(|&at| new.lines[at - new.start].raw() == value.raw())
        });
        if let Some(partner) = partner {
            pairing.join(line, partner);
            from = partner + 1;
        }
    }
}
