//! Lines up the children of a container in the three versions, and puts them in one order.

use std::{
    cell::LazyCell,
    collections::{HashMap, HashSet},
};

use super::versions::{Side, Versions};
use crate::{
    diff::Pairing,
    document::{Child, Node},
    task::Task,
};

/// Stands for no index. An `Option` would double the size of tables with millions of entries.
const NONE: u32 = u32::MAX;

/// One field, entry or line, by its index in each version that has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Row {
    pub base: Option<usize>,
    pub ours: Option<usize>,
    pub theirs: Option<usize>,
}

impl Row {
    pub fn on(self, side: Side) -> Option<usize> {
        match side {
            Side::Ours => self.ours,
            Side::Theirs => self.theirs,
        }
    }

    /// The first side that has it, and its index there.
    pub fn first(self) -> (Side, usize) {
        match self.ours {
            Some(index) => (Side::Ours, index),
            None => (Side::Theirs, self.theirs.unwrap_or_default()),
        }
    }

    pub fn is_on_both_sides(self) -> bool {
        self.ours.is_some() && self.theirs.is_some()
    }

    /// Whether one side added it, and the other has nothing like it.
    pub fn is_lone_addition(self) -> bool {
        self.base.is_none() && !self.is_on_both_sides()
    }
}

/// Some children of ours and some of theirs, each by their indexes in rising order.
pub type Siblings = [Vec<u32>; 2];

/// Which children of the base tell one place from the next.
#[derive(Clone, Copy)]
pub enum Anchors {
    All,
    /// So what one side put in the place of a child is beside what the other put after that child.
    KeptByBoth,
}

/// The additions of both sides at one place.
pub struct Runs {
    /// The base's child in front of them.
    pub after: Option<usize>,
    pub added: [Vec<usize>; 2],
}

pub struct Rows<'a> {
    versions: Versions<'a>,
    /// Where each child starts in its text.
    base_starts: Vec<u32>,
    starts: [Vec<u32>; 2],
    in_base: [Vec<u32>; 2],
    on_other_side: [Vec<u32>; 2],
    /// The base's children that count as removed, though a side may only have reworded or moved them.
    in_doubt: HashSet<usize>,
    /// For each side, what may be its rewording of a child that the other side no longer has either,
    /// with the index of that child.
    rewritten: [HashMap<usize, usize>; 2],
    /// For each side's child in such a doubt, the child of the other side that stands in its place.
    rivals: [HashMap<usize, usize>; 2],
}

/// A pairing, and the indexes of the pairs that were taken out of it as doubtful.
pub type SurePairing<'a> = (Pairing<'a>, Vec<(usize, usize)>);

impl<'a> Rows<'a> {
    /// `pair` pairs the base with the given side, or with no base, ours with theirs.
    pub fn new(
        versions: Versions<'a>,
        mut pair: impl FnMut(Node<'a>, Side) -> SurePairing<'a>,
    ) -> Self {
        let starts_of =
            |node: Node| Vec::from_iter(node.children().map(|child| child.start() as u32));
        let starts = [versions.ours, versions.theirs].map(starts_of);
        let unpaired = || starts.each_ref().map(|starts| vec![NONE; starts.len()]);
        let mut rows = Self {
            versions,
            base_starts: versions.base.map(starts_of).unwrap_or_default(),
            in_base: unpaired(),
            on_other_side: unpaired(),
            starts,
            in_doubt: HashSet::new(),
            rewritten: Default::default(),
            rivals: Default::default(),
        };
        let Some(base) = versions.base else {
            let (pairing, _) = pair(versions.ours, Side::Theirs);
            for ours in 0..pairing.left_count() {
                pairing
                    .partner(ours)
                    .inspect(|&theirs| rows.join(ours, theirs));
            }
            return rows;
        };
        let mut pairings = Side::BOTH.map(|side| pair(base, side));
        if base.is_array() {
            let [(ours, _), (theirs, _)] = &mut pairings;
            part_distinct(ours, theirs);
            part_distinct(theirs, ours);
        }
        for side in Side::BOTH {
            for &(old, new) in &pairings[side as usize].1 {
                rows.in_doubt.insert(old);
                if let Some(kept) = pairings[side.other() as usize].0.partner(old) {
                    rows.rivals[side as usize].insert(new, kept);
                    rows.rivals[side.other() as usize].insert(kept, new);
                } else {
                    rows.rewritten[side as usize].insert(new, old);
                }
            }
        }
        for index in 0..rows.base_starts.len() {
            let partners = pairings
                .each_ref()
                .map(|(pairing, _)| pairing.partner(index));
            for (in_base, partner) in rows.in_base.iter_mut().zip(partners) {
                partner.inspect(|&partner| in_base[partner] = index as u32);
            }
            if let [Some(ours), Some(theirs)] = partners {
                rows.join(ours, theirs);
            }
        }
        rows
    }

    pub fn all(&self) -> Siblings {
        self.starts
            .each_ref()
            .map(|starts| (0..starts.len() as u32).collect())
    }

    pub fn row(&self, side: Side, index: usize) -> Row {
        let get = |table: &[Vec<u32>; 2]| {
            let found = table[side as usize][index];
            (found != NONE).then_some(found as usize)
        };
        let (base, other) = (get(&self.in_base), get(&self.on_other_side));
        let (ours, theirs) = match side {
            Side::Ours => (Some(index), other),
            Side::Theirs => (other, Some(index)),
        };
        Row { base, ours, theirs }
    }

    pub fn is_in_doubt(&self, row: Row) -> bool {
        row.base.is_some_and(|base| self.in_doubt.contains(&base))
    }

    /// Whether one side may have reworded here what the other removed, or reworded in another way.
    pub fn is_rewritten(&self, row: Row) -> bool {
        let (side, index) = row.first();
        row.is_lone_addition() && self.rewritten[side as usize].contains_key(&index)
    }

    /// What ours and theirs each have in the place of one child of the base, where both are in doubt.
    pub fn rewritten_by_both(&self) -> Vec<(usize, usize)> {
        let [ours, theirs] = &self.rewritten;
        let by_base: HashMap<_, _> = theirs.iter().map(|(&new, &old)| (old, new)).collect();
        let both = ours
            .iter()
            .filter_map(|(&new, old)| Some((new, *by_base.get(old)?)));
        both.collect()
    }

    pub fn child(&self, side: Side, index: usize) -> Child<'a> {
        let start = self.starts[side as usize][index];
        self.versions.on(side).child_at(start as usize)
    }

    pub fn base_value(&self, row: Row) -> Option<Node<'a>> {
        let start = self.base_starts[row.base?];
        Some(self.versions.base?.child_at(start as usize).value)
    }

    /// The row's values, if both sides have it.
    pub fn versions_of(&self, row: Row) -> Option<Versions<'a>> {
        Some(Versions {
            base: self.base_value(row),
            ours: self.child(Side::Ours, row.ours?).value,
            theirs: self.child(Side::Theirs, row.theirs?).value,
        })
    }

    pub fn join(&mut self, ours: usize, theirs: usize) {
        self.on_other_side[Side::Ours as usize][ours] = theirs as u32;
        self.on_other_side[Side::Theirs as usize][theirs] = ours as u32;
    }

    fn lone_additions(&self, side: Side, siblings: &Siblings) -> Vec<usize> {
        let indexes = siblings[side as usize].iter().map(|&index| index as usize);
        indexes
            .filter(|&index| self.row(side, index).is_lone_addition())
            .collect()
    }

    /// What both sides added is there once. This finds it by its identity.
    pub fn join_added(&mut self, siblings: &Siblings, identity: impl Fn(Child<'a>) -> Option<u64>) {
        let [ours, theirs] = Side::BOTH.map(|side| self.lone_additions(side, siblings));
        if ours.is_empty() || theirs.is_empty() {
            return;
        }
        let identity = |side, index| Some((identity(self.child(side, index))?, index as u32));
        let [ours, theirs] = [(Side::Ours, ours), (Side::Theirs, theirs)].map(|(side, added)| {
            let mut keyed = Vec::from_iter(added.into_iter().filter_map(|at| identity(side, at)));
            keyed.sort_unstable();
            keyed
        });
        let mut theirs = theirs.into_iter().peekable();
        for (key, index) in ours {
            while theirs.next_if(|other| other.0 < key).is_some() {}
            if let Some((_, twin)) = theirs.next_if(|other| other.0 == key) {
                self.join(index as usize, twin as usize);
            }
        }
    }

    /// The places at which both sides have added something.
    pub fn runs(&self, siblings: &Siblings, anchors: Anchors) -> Vec<Runs> {
        let mut runs: HashMap<Option<usize>, [Vec<usize>; 2]> = HashMap::new();
        for side in Side::BOTH {
            let mut after = None;
            for &index in &siblings[side as usize] {
                let row = self.row(side, index as usize);
                if matches!(anchors, Anchors::All) || row.is_on_both_sides() {
                    after = row.base.or(after);
                }
                if row.is_lone_addition() {
                    runs.entry(after).or_default()[side as usize].push(index as usize);
                }
            }
        }
        let runs = runs.into_iter().map(|(after, added)| Runs { after, added });
        let mut runs = Vec::from_iter(runs.filter(|runs| !runs.added.iter().any(Vec::is_empty)));
        runs.sort_unstable_by_key(|runs| runs.after);
        runs
    }

    /// Two equal lines of a log are often not the same line. So what both sides put in one place is
    /// joined only if one run includes the other, or else as far as the two start alike. `contents`
    /// has a hash of each addition, and `shared` may shorten that start.
    pub fn join_runs(
        &mut self,
        [ours, theirs]: &[Vec<usize>; 2],
        [our_contents, their_contents]: &[Vec<u64>; 2],
        shared: impl FnOnce(usize) -> usize,
    ) {
        let places: Vec<_> = if let Some(places) = places_in(their_contents, our_contents) {
            places.into_iter().enumerate().collect()
        } else if let Some(places) = places_in(our_contents, their_contents) {
            places.into_iter().zip(0..).collect()
        } else {
            let both = our_contents.iter().zip(their_contents);
            let alike = both.take_while(|(one, other)| one == other).count();
            (0..shared(alike)).zip(0..).collect()
        };
        for (one, other) in places {
            self.join(ours[one], theirs[other]);
        }
    }

    /// Whether the side has put the siblings that all three versions have in another order. Only
    /// those count for which `counts` holds.
    pub fn has_reordered(
        &self,
        side: Side,
        siblings: &Siblings,
        counts: impl Fn(Row) -> bool,
    ) -> bool {
        let shared = self.shared(side, siblings).filter(|&row| counts(row));
        !shared.filter_map(|row| row.base).is_sorted()
    }

    pub fn agree_on_order(&self, siblings: &Siblings, counts: impl Fn(Row) -> bool) -> bool {
        let shared = self.shared(Side::Ours, siblings);
        let old = shared.filter(|&row| row.base.is_some() && counts(row));
        old.map(|row| row.theirs).is_sorted()
    }

    fn shared(&self, side: Side, siblings: &Siblings) -> impl Iterator<Item = Row> {
        let indexes = siblings[side as usize].iter();
        let rows = indexes.map(move |&index| self.row(side, index as usize));
        rows.filter(move |&row| place_among(siblings, side.other(), row).is_some())
    }

    /// The siblings in the order of the `leader`. What only the other side has goes in front of the
    /// child that comes next there, so that two additions at the end stay at the end.
    pub fn in_order(&self, leader: Side, siblings: &Siblings) -> impl Iterator<Item = Row> {
        let followers = &siblings[leader.other() as usize];
        let follower = move |place: usize| self.row(leader.other(), followers[place] as usize);
        let own_before = move |end: usize| {
            let is_anchor =
                |&place: &usize| self.anchor(leader, siblings, follower(place)).is_some();
            let start = (0..end).rfind(is_anchor).map_or(0, |anchor| anchor + 1);
            (start..end).map(follower)
        };
        let led = siblings[leader as usize].iter().flat_map(move |&index| {
            let row = self.row(leader, index as usize);
            let place = self.anchor(leader.other(), siblings, row);
            let rival = place.map(follower).filter(|&other| other != row);
            own_before(place.unwrap_or(0)).chain([row]).chain(rival)
        });
        led.chain(own_before(followers.len()))
    }

    /// The place among this side's siblings of the row, or of its rival.
    fn anchor(&self, side: Side, siblings: &Siblings, row: Row) -> Option<usize> {
        if row.on(side).is_some() {
            return place_among(siblings, side, row);
        }
        let rival = self.row(
            side,
            *self.rivals[side.other() as usize].get(&row.first().1)?,
        );
        place_among(siblings, side, rival).filter(|_| !rival.is_on_both_sides())
    }
}

/// A new entry is no edit of an old one if the other side has added it, and has left the old one as it was.
/// A tick is an edit all the same, since the other side may have another task in the same words.
fn part_distinct(own: &mut Pairing, other: &Pairing) {
    let of_other = |index| other.right_child(index).value.fingerprint();
    let added = LazyCell::new(|| HashSet::<_>::from_iter(other.unpaired_right().map(of_other)));
    let task = |entry| Task::of(entry).map(|task| task.identity());
    own.part_where_at(|index, old, new| {
        let kept = other.partner(index).filter(|_| !added.is_empty());
        kept.is_some_and(|kept| {
            let [before, after] = [old, new].map(Node::fingerprint);
            added.contains(&after)
                && before != after
                && before == of_other(kept)
                && task(old).is_none_or(|old| task(new) != Some(old))
        })
    });
}

fn place_among(siblings: &Siblings, side: Side, row: Row) -> Option<usize> {
    let (indexes, index) = (&siblings[side as usize], row.on(side)?);
    // Outside a text, the siblings are all the children.
    if indexes.get(index) == Some(&(index as u32)) {
        return Some(index);
    }
    indexes.binary_search(&(index as u32)).ok()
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
