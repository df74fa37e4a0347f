//! Finds each line of an old text in the new one, even if it was ticked, reworded or moved.
//!
//! This is Paul Heckel's method, which takes linear time: pair the lines that are there once on each
//! side, and then their equal neighbours. What is left is paired by words and by place.

use super::{Pairing, nesting};
use crate::{
    document::{Line, LineKind, Node, hash},
    task::{Likeness, Task, Words},
};

/// A changed line is compared with at most this many others.
const WINDOW: usize = 32;
/// A longer run of lines with no words in common is new text, and not an edit of the old.
const MOST_IN_PLACE: usize = 3;

/// What is compared of one line.
#[derive(Clone, Copy)]
struct Summary {
    /// A hash of its words, without its id.
    wording: u32,
    /// A hash of a task's id, or 0.
    id: u32,
    kind: LineKind,
    is_filler: bool,
    start: u32,
}

impl Summary {
    /// Of a line that is paired already, it only matters whether it has words.
    fn of(entry: Node, is_paired: bool) -> Self {
        let mut summary = Self {
            wording: hash(entry.raw()) as u32,
            id: 0,
            kind: LineKind::Plain,
            is_filler: true,
            start: entry.span().start as u32,
        };
        if is_paired {
            summary.is_filler = is_filler(entry);
        } else if let Some(line) = Line::of(entry).filter(|line| !line.is_filler()) {
            let (id, text) = line.id_and_text();
            summary.wording = Words::wording(text) as u32;
            // A task that is split, as T4 into T4a and T4b, keeps its id.
            let stem = id.map(|id| id.trim_end_matches(|c: char| !c.is_ascii_digit()));
            // A bare number changes with each task that comes before it.
            let stem = stem.filter(|stem| stem.parse::<u64>().is_err());
            summary.id = stem.map_or(0, |stem| hash(stem) as u32 | 1);
            summary.kind = line.kind;
            summary.is_filler = false;
        }
        summary
    }

    /// What finds it anywhere in the file. An open task with the words of a done one may well be a new
    /// task, so it takes its id or its place to pair them.
    fn key(self) -> u32 {
        self.wording ^ u32::from(self.kind == LineKind::Task { done: true })
    }

    fn is_task(self) -> bool {
        matches!(self.kind, LineKind::Task { .. })
    }

    /// Two tasks with different ids are different, however alike they read.
    fn may_become(self, new: Self) -> bool {
        // A task with a mark that is not known, such as "Skipped", is a plain line.
        let is_same_kind = (self.kind == LineKind::Heading) == (new.kind == LineKind::Heading);
        is_same_kind
            && !self.is_filler
            && !new.is_filler
            && (self.id == new.id || self.id == 0 || new.id == 0)
    }
}

struct Lines<'a, 'pairing> {
    pairing: &'pairing mut Pairing<'a>,
    old: Vec<Summary>,
    new: Vec<Summary>,
}

/// With `is_exact`, a plain line that was reworded counts as another line.
pub fn pair(pairing: &mut Pairing, is_exact: bool) {
    pairing.join_prefix(|line| line.value.raw());
    if pairing.is_complete() {
        return;
    }
    join_unchanged(pairing);
    let old = pairing.pairs();
    let new = pairing.right().entries().enumerate();
    let mut lines = Lines {
        old: old
            .map(|(line, partner)| Summary::of(line.value, partner.is_some()))
            .collect(),
        new: new
            .map(|(at, line)| Summary::of(line, pairing.is_right_paired(at)))
            .collect(),
        pairing,
    };
    lines.join_unique(|line| line.key() ^ line.id);
    if lines.is_overwritten() {
        lines.set_new_text_apart();
    }
    lines.join_equal_neighbours();
    lines.join_unique(Summary::key);
    lines.join_equal_neighbours();
    lines.join_in_order(|line| (line.id != 0).then_some(line.id ^ line.wording));
    lines.join_in_order(|line| (!line.is_filler).then(|| line.key()));
    lines.join_ticked();
    lines.join_by_id();
    for least_likeness in [Words::CONTAINED, Words::ALIKE] {
        let may_be_reworded =
            |line: Summary| !is_exact || line.is_task() || least_likeness == Words::CONTAINED;
        lines.join_alike_in_gaps(least_likeness, may_be_reworded);
        lines.join_alike_anywhere(least_likeness);
    }
    lines.join_equal_neighbours();
    if !is_exact {
        lines.join_in_place();
    }
    lines.join_fillers();
    if !is_exact {
        nesting::keep_under_parents(pairing);
    }
}

/// Pairs the lines that are there once on each side, byte for byte. That is most of them, and their
/// words then need not be read.
fn join_unchanged(pairing: &mut Pairing) {
    let old = pairing.left_children(pairing.changed_range());
    let old = old.filter(|(at, _)| pairing.partner(*at).is_none());
    let old = old.map(|(at, line)| (line.value, false, at));
    let new = pairing.unpaired_right();
    let lines = old.chain(new.map(|at| (pairing.right_child(at).value, true, at)));
    let worded = lines.filter(|(line, ..)| !is_filler(*line));
    let hashed = worded.map(|(line, is_new, at)| (hash(line.raw()), is_new, at as u32));
    join_alone_on_each_side(hashed.collect(), pairing);
}

/// Each line is given by a key, whether it is on the new side, and its index.
fn join_alone_on_each_side<K: Ord + Copy>(mut all: Vec<(K, bool, u32)>, pairing: &mut Pairing) {
    all.sort_unstable();
    for alike in all.chunk_by(|a, b| a.0 == b.0) {
        if let [(_, false, old), (_, true, new)] = *alike {
            pairing.join(old as usize, new as usize);
        }
    }
}

/// A quick test that takes every task and heading to have words.
fn is_filler(line: Node) -> bool {
    !line.is_object() && Line::of(line).is_none_or(|line| line.is_filler())
}

impl Lines<'_, '_> {
    fn is_free(&self, old: usize, new: usize) -> bool {
        self.pairing.partner(old).is_none() && !self.pairing.is_right_paired(new)
    }

    fn join_unique(&mut self, key: impl Fn(Summary) -> u32) {
        let old = (0..self.old.len()).filter(|&at| self.pairing.partner(at).is_none());
        let old = old.map(|at| (self.old[at], false, at));
        let new = self
            .pairing
            .unpaired_right()
            .map(|at| (self.new[at], true, at));
        let all = old
            .chain(new)
            .filter(|(line, ..)| !line.is_filler)
            .map(|(line, is_new, at)| (key(line), is_new, at as u32))
            .collect();
        join_alone_on_each_side(all, self.pairing);
    }

    /// Whether the new text is much shorter, and mostly not from the old one. That is how a log looks
    /// after `>` in place of `>>`.
    fn is_overwritten(&self) -> bool {
        let worded = |lines: &[Summary]| lines.iter().filter(|line| !line.is_filler).count();
        let is_kept = |&new: &usize| !self.new[new].is_filler && self.pairing.is_right_paired(new);
        let kept = (0..self.new.len()).filter(is_kept).count();
        worded(&self.new) * 3 <= worded(&self.old) * 2 && kept * 2 < worded(&self.new)
    }

    /// The entries of a log all look alike, but a new one is no edit of an old one.
    fn set_new_text_apart(&mut self) {
        for new in self.pairing.unpaired_right() {
            if !self.new[new].is_task() {
                self.new[new] = Summary {
                    wording: 0,
                    is_filler: true,
                    ..self.new[new]
                };
            }
        }
    }

    fn join_in_order(&mut self, key: impl Fn(Summary) -> Option<u32>) {
        let (old, new) = (&self.old, &self.new);
        self.pairing.join_where(
            |at, _| key(old[at]).map(u64::from),
            |at, _| key(new[at]).map(u64::from),
        );
        self.join_equal_neighbours();
    }

    /// An id pairs two tasks if their words are alike. Agents often write what they did in the place
    /// of a task that they tick, or fill in a placeholder, so it pairs those too.
    fn join_by_id(&mut self) {
        let id = |line: Summary| (line.id != 0).then_some(line.id.into());
        let (old, new, pairing) = (&self.old, &self.new, &mut *self.pairing);
        let unpaired = |at: &usize| old[*at].id != 0 && pairing.partner(*at).is_none();
        let candidates: Vec<_> = (0..old.len()).filter(unpaired).collect();
        pairing.join_where(|at, _| id(old[at]), |at, _| id(new[at]));
        for at in candidates {
            let before = pairing.left().child_at(old[at].start as usize).value;
            let after = pairing
                .partner(at)
                .map(|new| pairing.right_child(new).value);
            if let Some((before, after)) = Task::of(before).zip(after.and_then(Task::of))
                && (before.is_done || !after.is_done)
                && !Line::of(before.value).is_some_and(|line| line.is_placeholder())
                && before.likeness(&after) == Likeness::Different
            {
                pairing.part(at);
            }
        }
        self.join_equal_neighbours();
    }

    /// Pairs the open tasks with done ones that have the same words.
    fn join_ticked(&mut self) {
        let wording = |line: Summary, done: bool| {
            (line.kind == LineKind::Task { done }).then_some(line.wording.into())
        };
        let (old, new) = (&self.old, &self.new);
        self.pairing.join_where(
            |at, _| wording(old[at], false),
            |at, _| wording(new[at], true),
        );
        self.join_equal_neighbours();
    }

    /// The start and the end of the file count as pairs too.
    fn join_equal_neighbours(&mut self) {
        for old in 0..self.old.len() {
            self.join_if_equal(old, self.place_after_previous(old));
        }
        for old in (0..self.old.len()).rev() {
            let next = if old + 1 == self.old.len() {
                Some(self.new.len())
            } else {
                self.pairing.partner(old + 1)
            };
            self.join_if_equal(old, next.and_then(|next| next.checked_sub(1)));
        }
    }

    fn join_if_equal(&mut self, old: usize, new: Option<usize>) {
        if let Some(new) = new.filter(|&new| new < self.new.len() && self.is_free(old, new))
            && (self.old[old].wording, self.old[old].id)
                == (self.new[new].wording, self.new[new].id)
        {
            self.pairing.join(old, new);
        }
    }

    /// The new line that follows the partner of the old line before this one.
    fn place_after_previous(&self, old: usize) -> Option<usize> {
        match old.checked_sub(1) {
            Some(previous) => Some(self.pairing.partner(previous)? + 1),
            None => Some(0),
        }
    }

    fn words(side: Node, line: Summary) -> Words {
        let line = Line::of(side.child_at(line.start as usize).value);
        line.map_or_else(Words::default, |line| Words::of(line.id_and_text().1))
    }

    /// Compares each old line with the new lines that stand where it stood.
    fn join_alike_in_gaps(
        &mut self,
        least_likeness: u32,
        may_be_reworded: impl Fn(Summary) -> bool,
    ) {
        let mut candidates = Vec::new();
        for old in 0..self.old.len() {
            if self.pairing.partner(old).is_some() {
                continue;
            }
            if let Some(start) = self.place_after_previous(old) {
                // Lines that were compared with the line before keep their words.
                candidates.retain(|&(new, _)| (start..start + WINDOW).contains(&new));
                if candidates.first().is_some_and(|&(first, _)| first != start) {
                    candidates.clear();
                }
                let gap = (start + candidates.len()..self.new.len().min(start + WINDOW))
                    .take_while(|&new| !self.pairing.is_right_paired(new));
                candidates
                    .extend(gap.map(|new| (new, Self::words(self.pairing.right(), self.new[new]))));
            }
            if may_be_reworded(self.old[old]) {
                self.join_most_alike(old, &candidates, least_likeness);
            }
        }
    }

    /// Finds the tasks and headings that were both moved and reworded.
    fn join_alike_anywhere(&mut self, least_likeness: u32) {
        let unpaired = self
            .pairing
            .unpaired_right()
            .filter(|&new| self.new[new].kind != LineKind::Plain);
        let candidates: Vec<_> = unpaired
            .take(4 * WINDOW)
            .map(|new| (new, Self::words(self.pairing.right(), self.new[new])))
            .collect();
        for old in 0..self.old.len() {
            let kind = self.old[old].kind;
            if self.pairing.partner(old).is_none() && kind != LineKind::Plain {
                let is_reopened = |new: usize| {
                    kind == LineKind::Task { done: true } && self.new[new].kind != kind
                };
                let candidates: Vec<_> = candidates
                    .iter()
                    .copied()
                    .filter(|&(new, _)| !is_reopened(new))
                    .collect();
                self.join_most_alike(old, &candidates, least_likeness);
            }
        }
    }

    fn join_most_alike(&mut self, old: usize, candidates: &[(usize, Words)], least_likeness: u32) {
        let mut free = candidates
            .iter()
            .filter(|(new, _)| self.is_free(old, *new) && self.old[old].may_become(self.new[*new]))
            .peekable();
        if free.peek().is_none() {
            return;
        }
        let words = Self::words(self.pairing.left(), self.old[old]);
        let scored = free.map(|(new, other)| (words.likeness(other), *new));
        // Of equals, `max_by_key` gives the last, and so this gives the first.
        let best = scored.rev().max_by_key(|&(likeness, _)| likeness);
        if let Some((_, new)) = best.filter(|&(likeness, _)| likeness >= least_likeness) {
            self.pairing.join(old, new);
        }
    }

    /// A blank line is still there if new lines have come on both sides of it.
    fn join_fillers(&mut self) {
        for old in (0..self.old.len()).filter(|&old| self.old[old].is_filler) {
            let start = self
                .place_after_previous(old)
                .filter(|_| self.pairing.partner(old).is_none());
            let mut gap = (start.unwrap_or(self.new.len())..self.new.len())
                .take_while(|&new| !self.pairing.is_right_paired(new));
            if let Some(new) = gap.find(|&new| self.new[new].wording == self.old[old].wording) {
                self.pairing.join(old, new);
            }
        }
    }

    /// Pairs the lines of a gap that is as long as it was. A task with nothing left of its words is
    /// the same task only if it was ticked too.
    fn join_in_place(&mut self) {
        for first in 0..self.old.len() {
            let Some(start) = self.place_after_previous(first) else {
                continue;
            };
            let length = (first..self.old.len())
                .take_while(|&old| self.pairing.partner(old).is_none())
                .count();
            let new_gap =
                (start..self.new.len()).take_while(|&new| !self.pairing.is_right_paired(new));
            if length == 0 || new_gap.take(length + 1).count() != length {
                continue;
            }
            for (old, new) in (first..first + length).zip(start..) {
                let (before, after) = (self.old[old], self.new[new]);
                let is_same = match (before.kind, after.kind) {
                    (LineKind::Task { done: was_done }, LineKind::Task { done }) => {
                        done && !was_done
                    }
                    (before, after) => before == after && length <= MOST_IN_PLACE,
                };
                if (is_same && before.may_become(after))
                    || (before.is_filler && before.wording == after.wording)
                {
                    self.pairing.join(old, new);
                }
            }
        }
    }
}
