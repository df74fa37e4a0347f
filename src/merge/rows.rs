//! Lines up the children of a container in the three versions.

use super::added_lines;
use crate::{
    diff::{Matching, Pairing},
    document::{Child, Node, hash},
};

/// One field or entry, as each version has it.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub base: Option<Child<'a>>,
    pub ours: Option<Child<'a>>,
    pub theirs: Option<Child<'a>>,
}

/// The result follows the order of one side, the *leader*. That is ours, unless only theirs has
/// reordered the children. What only the *follower* has goes in front of the child that comes next
/// there, so that two additions at the end stay at the end.
pub struct Rows<'a> {
    theirs_leads: bool,
    both_reordered: bool,
    both_rewrote: bool,
    leader_to_follower: Pairing<'a>,
    leader_to_base: Option<Pairing<'a>>,
    follower_to_base: Option<Pairing<'a>>,
}

impl<'a> Rows<'a> {
    pub fn new(
        base: Option<Node<'a>>,
        ours: Node<'a>,
        theirs: Node<'a>,
        matching: Matching,
        is_json_lines: bool,
    ) -> Self {
        let Some(base) = base else {
            // Two entries that were written apart are not the same for standing in the same place.
            let matching = if matching == Matching::ContentOrPlace {
                Matching::Content
            } else {
                matching
            };
            return Self {
                theirs_leads: false,
                both_reordered: false,
                both_rewrote: false,
                leader_to_follower: Pairing::new(ours, theirs, matching),
                leader_to_base: None,
                follower_to_base: None,
            };
        };
        let (to_ours, to_theirs) = (
            Pairing::new(base, ours, matching),
            Pairing::new(base, theirs, matching),
        );
        let (we_reordered, they_reordered) = (!to_ours.keeps_order(), !to_theirs.keeps_order());
        let theirs_leads = base.is_array() && they_reordered && !we_reordered;
        let (leader, follower, to_leader, to_follower) = if theirs_leads {
            (theirs, ours, to_theirs, to_ours)
        } else {
            (ours, theirs, to_ours, to_theirs)
        };

        let mut both = Pairing::unpaired(leader, follower);
        for index in 0..to_leader.left_count() {
            if let Some((in_leader, in_follower)) =
                to_leader.partner(index).zip(to_follower.partner(index))
            {
                both.join(in_leader, in_follower);
            }
        }
        let both_reordered =
            base.is_array() && we_reordered && they_reordered && !both.keeps_order();
        // What both sides added is there once.
        let addition = |from_base: &Pairing, index: usize, child: Child| {
            (!from_base.is_right_paired(index)).then(|| match child.name() {
                Some(name) => hash(name),
                None => matching
                    .id_of(child.value)
                    .unwrap_or_else(|| child.value.fingerprint()),
            })
        };
        let mut both_rewrote = false;
        if matching.is_of_lines() || (is_json_lines && !matches!(matching, Matching::Key(_))) {
            both_rewrote =
                added_lines::pair(&mut both, [&to_leader, &to_follower]) && matching.is_of_lines();
        } else {
            both.join_where(
                |index, child| addition(&to_leader, index, child),
                |index, child| addition(&to_follower, index, child),
            );
        }
        Self {
            theirs_leads,
            both_reordered,
            both_rewrote,
            leader_to_follower: both,
            leader_to_base: Some(to_leader.reversed()),
            follower_to_base: Some(to_follower.reversed()),
        }
    }

    pub fn both_reordered(&self) -> bool {
        self.both_reordered
    }

    /// Whether both sides put different lines of text in the place of the same old ones.
    pub fn both_rewrote(&self) -> bool {
        self.both_rewrote
    }

    pub fn for_each(&self, mut visit: impl FnMut(Row<'a>)) {
        let pairing = &self.leader_to_follower;
        let in_base = |to_base: &Option<Pairing<'a>>, index: usize| {
            let to_base = to_base.as_ref()?;
            Some(to_base.right_child(to_base.partner(index)?))
        };
        let row = |base, leader, follower| {
            let (ours, theirs) = if self.theirs_leads {
                (follower, leader)
            } else {
                (leader, follower)
            };
            Row { base, ours, theirs }
        };
        let only_in_follower_before = |index: usize| {
            pairing.unpaired_before(index).map(|index| {
                row(
                    in_base(&self.follower_to_base, index),
                    None,
                    Some(pairing.right_child(index)),
                )
            })
        };
        for (index, (child, partner)) in pairing.pairs().enumerate() {
            partner
                .into_iter()
                .flat_map(only_in_follower_before)
                .for_each(&mut visit);
            let follower = partner.map(|partner| pairing.right_child(partner));
            visit(row(
                in_base(&self.leader_to_base, index),
                Some(child),
                follower,
            ));
        }
        only_in_follower_before(pairing.right_count()).for_each(visit);
    }
}
