//! Merges the lines of a text as a tree, so that a task takes along all that is nested under it.

use super::{
    line_rows::LineRows,
    merged::{ConflictKind, Lost, Merged, add_new, shown_line},
    parents::Parents,
    restored_lines::RestoredLines,
    rows::{Row, Siblings},
    versions::{Settlement, Side, Versions},
};
use crate::{
    document::{Builder, Kind, LINES, Line, LineKind, MAX_DEPTH, Node},
    task::{Role, Task, spelling},
};

pub struct LineMerger<'a, 'merge> {
    lines: &'merge LineRows<'a>,
    restored: &'merge RestoredLines,
    settlement: Settlement,
    parents: Parents<'a, 'merge>,
    json: &'merge mut Builder,
    merged: &'merge mut Merged,
    written: usize,
}

/// What becomes of the lines under a parent, where the other side has removed them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Removed {
    Go,
    /// The parent is a heading that stays for the sake of some work under it.
    GoButBlanks,
    /// The parent stays in spite of its removal, and so it stays whole.
    Stay,
    /// The parent goes in spite of the work under it, and that work goes too.
    GoWithAdditions,
}

/// The indentation that keeps the next line under its parent, and beside its siblings.
#[derive(Default)]
struct Indents {
    parent: Option<usize>,
    sibling: Option<usize>,
    is_near_task: bool,
}

impl<'a, 'merge> LineMerger<'a, 'merge> {
    pub fn write(
        lines: &'merge LineRows<'a>,
        restored: &'merge RestoredLines,
        settlement: Settlement,
        json: &'merge mut Builder,
        merged: &'merge mut Merged,
    ) {
        let mut merger = Self {
            parents: Parents::choose(lines, restored),
            lines,
            restored,
            settlement,
            json,
            merged,
            written: 0,
        };
        merger.json.open(Kind::Array);
        merger.children(None, Removed::Go, Indents::default());
        merger.json.close(Kind::Array);
    }

    fn children(&mut self, parent: Option<Row>, removed: Removed, mut indents: Indents) {
        let lines = self.lines;
        let siblings = self.parents.children(parent);
        if siblings.iter().all(Vec::is_empty) {
            return;
        }
        let leader = self.leader(parent, &siblings);
        // Whatever comes after a heading is under it.
        for is_section in [false, true] {
            for row in lines.rows.in_order(leader, &siblings) {
                let starts_section = |side| {
                    let role = row.on(side).map(|index| lines.outline(side).role(index));
                    matches!(role, None | Some(Role::Heading | Role::SectionBreak))
                };
                if Side::BOTH.into_iter().all(starts_section) == is_section {
                    self.row(row, removed, &mut indents);
                }
            }
        }
    }

    /// The side whose order the siblings get.
    fn leader(&mut self, parent: Option<Row>, siblings: &Siblings) -> Side {
        let (lines, rows) = (self.lines, &self.lines.rows);
        let counts = |row: Row| !lines.is_blank(row);
        if rows.agree_on_order(siblings, counts) {
            return Side::Ours;
        }
        let [ours, theirs] = Side::BOTH.map(|side| rows.has_reordered(side, siblings, counts));
        let leader = if ours { Side::Ours } else { Side::Theirs };
        // Unlike a task, a line of prose means something only among its neighbours.
        let has_new_prose = siblings[leader.other() as usize].iter().any(|&index| {
            let row = rows.row(leader.other(), index as usize);
            row.is_lone_addition() && lines.role(row) == Role::Text
        });
        if (ours && theirs) || has_new_prose {
            self.report(ConflictKind::BothReordered, parent, None);
        }
        leader
    }

    fn row(&mut self, row: Row, removed: Removed, indents: &mut Indents) {
        let (lines, (side, index)) = (self.lines, row.first());
        let value = lines.value(side, index);
        if let Some(versions) = lines.rows.versions_of(row) {
            let [tick, words] = self.choose_parts(row, versions);
            return self.write_line(row, [tick, words], Removed::Go, indents);
        }
        if side == Side::Theirs && self.restored.discarded.contains(index) {
            self.report_lost(row);
            return self.children(Some(row), removed, Indents::default());
        }
        let is_restored = side == Side::Ours && self.restored.lines.contains(index);
        let inside = match removed {
            Removed::GoWithAdditions => {
                if !self.is_untouched(row) {
                    self.report_lost(row);
                }
                removed
            }
            _ if row.base.is_none() || is_restored || removed == Removed::Stay => {
                let is_rewritten = !lines.is_blank(row) && lines.rows.is_rewritten(row);
                if is_rewritten || (side == Side::Ours && lines.both_rewrote[index]) {
                    self.report(ConflictKind::BothRewrote, Some(row), None);
                }
                Removed::Stay
            }
            Removed::GoButBlanks if lines.is_blank(row) => removed,
            _ if self.has_work(row) => self.settle_removal(row),
            _ => return,
        };
        match inside {
            Removed::GoWithAdditions => self.children(Some(row), inside, Indents::default()),
            // Under a new line, an old one has been moved there, and is removed like any other.
            _ if row.base.is_none() => self.write_line(row, [value; 2], Removed::Go, indents),
            _ => self.write_line(row, [value; 2], inside, indents),
        }
    }

    /// Whether the one side that still has this line has changed it, or anything under it.
    fn has_work(&self, row: Row) -> bool {
        let (lines, (side, index)) = (self.lines, row.first());
        let outline = lines.outline(side);
        let mut rest = outline.whole(index);
        while let Some(index) = rest.next() {
            let row = lines.rows.row(side, index);
            if self.parents.of(row) != lines.parent_on(side, index) {
                rest.start = outline.whole(index).end;
                continue;
            }
            if !self.is_untouched(row) {
                return true;
            }
        }
        false
    }

    /// Whether it is blank, or one side has removed it and the other has left it as it was.
    fn is_untouched(&self, row: Row) -> bool {
        let (lines, (side, index)) = (self.lines, row.first());
        let is_as_it_was = |base| says_the_same(base, lines.value(side, index));
        lines.is_blank(row)
            || (!row.is_on_both_sides() && lines.rows.base_value(row).is_some_and(is_as_it_was))
    }

    fn settle_removal(&mut self, row: Row) -> Removed {
        let (side, index) = row.first();
        let is_heading = self.lines.role(row) == Role::Heading;
        let is_in_doubt = self.lines.rows.is_in_doubt(row);
        let stays = side == self.settlement.winner
            || (self.settlement.keeps_both && (is_heading || is_in_doubt));
        let lost = (!stays).then(|| self.lines.value(side, index));
        self.report(ConflictKind::removed_by(side.other()), Some(row), lost);
        match (stays, is_heading) {
            (false, _) => Removed::GoWithAdditions,
            (true, true) => Removed::GoButBlanks,
            (true, false) => Removed::Stay,
        }
    }

    /// The versions from which a line gets its tick and its words.
    fn choose_parts(&mut self, row: Row, versions: Versions<'a>) -> [Node<'a>; 2] {
        let (Versions { base, ours, theirs }, (_, index)) = (versions, row.first());
        if self.parents.is_torn(row) {
            self.report(ConflictKind::BothReordered, Some(row), None);
        }
        if ours.raw() == theirs.raw() || self.restored.lines.contains(index) {
            return [ours; 2];
        }
        if self.restored.ticks.contains(index) {
            return [ours, theirs];
        }
        if base.is_none() {
            let is_done = |line| {
                Line::of(line).is_some_and(|line| line.kind == LineKind::Task { done: true })
            };
            return [
                if is_done(theirs) && !is_done(ours) {
                    theirs
                } else {
                    ours
                },
                ours,
            ];
        }
        let are_tasks = [ours, theirs]
            .into_iter()
            .chain(base)
            .all(|line| Line::task(line).is_some());
        let [tick, words] = if are_tasks {
            [
                choose(versions, [&|a, b| a.tick() == b.tick(), &has_same_state]),
                choose(
                    versions,
                    [&|a, b| a.text == b.text, &|a, b| spelling(a) == spelling(b)],
                ),
            ]
        } else {
            let is_equal = |a: &Line, b: &Line| a.text == b.text && a.tick() == b.tick();
            [choose(versions, [&is_equal, &is_respelt]); 2]
        };
        let winner = self.settlement.winner;
        if tick.is_none() || words.is_none() {
            self.report(
                ConflictKind::BothChanged,
                Some(row),
                Some(versions.on(winner.other())),
            );
        }
        [tick, words].map(|side| versions.on(side.unwrap_or(winner)))
    }

    fn write_line(
        &mut self,
        row: Row,
        [tick, words]: [Node; 2],
        inside: Removed,
        indents: &mut Indents,
    ) {
        self.written += 1;
        let Some((tick_line, line)) = Line::of(tick).zip(Line::of(words)) else {
            return self.json.value(words);
        };
        let placed = self
            .parents
            .placed_by(row)
            .and_then(|(side, index)| Line::of(self.lines.value(side, index)));
        let indentation = indents.fit(placed.as_ref().unwrap_or(&line));
        if indentation != line.indentation() {
            let text = " ".repeat(indentation) + line.text.trim_start();
            self.json.raw(&tick_line.with_text(&text));
        } else if tick.raw() == words.raw() {
            self.json.value(words);
        } else {
            self.json.raw(&tick_line.with_text(&line.text));
        }
        let indents = Indents {
            parent: line.is_list_item().then_some(indentation),
            sibling: None,
            is_near_task: line.is_task(),
        };
        self.children(Some(row), inside, indents);
    }

    fn path(&self) -> String {
        format!("/{LINES}/{}", self.written)
    }

    fn report(&mut self, kind: ConflictKind, row: Option<Row>, lost: Option<Node>) {
        if self.merged.is_full() {
            return;
        }
        let name = row.and_then(|row| self.task_name(row));
        self.merged
            .report(kind, &self.path(), name, lost.map(shown_line));
    }

    /// Of the task that the line is, or is nested under.
    fn task_name(&self, row: Row) -> Option<String> {
        let mut upwards = self.parents.upwards(row).map(Row::first);
        let task = upwards.find_map(|(side, index)| Task::of(self.lines.value(side, index)));
        task.map(|task| task.name())
    }

    fn report_lost(&mut self, row: Row) {
        let entry = self.lines.value(row.first().0, row.first().1);
        let is_work =
            |line: Line| !line.is_filler() && !line.is_stand_in() && !line.is_template_text();
        if !self.merged.is_full() && Line::of(entry).is_some_and(is_work) {
            let lost = Lost {
                path: self.path(),
                task: self.task_name(row),
                value: shown_line(entry),
            };
            add_new(&mut self.merged.lost, [lost]);
        }
    }
}

impl Indents {
    /// One side may have moved a task to another depth, or indented the whole file anew, while the
    /// other added a line. That line would then be under the wrong task.
    fn fit(&mut self, line: &Line) -> usize {
        let own = line.indentation();
        self.is_near_task |= line.is_task();
        if !line.is_list_item() {
            return own;
        }
        let fitting = match (self.parent, self.sibling) {
            _ if !self.is_near_task || own >= MAX_DEPTH / 2 => own,
            (Some(parent), sibling) if own <= parent => sibling.unwrap_or(parent + 2),
            (_, Some(sibling)) => own.min(sibling),
            _ => own,
        };
        self.sibling = Some(fitting);
        fitting
    }
}

type Equality<'f> = &'f dyn Fn(&Line, &Line) -> bool;

/// The side that changed a part of a line, or nothing if both did. It is first judged by the letter,
/// and then without regard to spelling.
fn choose(versions: Versions, equalities: [Equality; 2]) -> Option<Side> {
    let base = Line::of(versions.base?)?;
    let (ours, theirs) = Line::of(versions.ours).zip(Line::of(versions.theirs))?;
    equalities.into_iter().find_map(|is_equal| {
        if is_equal(&ours, &theirs) || is_equal(&base, &theirs) {
            return Some(Side::Ours);
        }
        is_equal(&base, &ours).then_some(Side::Theirs)
    })
}

/// All ways of ticking a task mean the same, but "Blocked" is not "Pending".
fn has_same_state(one: &Line, other: &Line) -> bool {
    one.tick() == other.tick()
        || (one.kind == other.kind && one.kind == LineKind::Task { done: true })
}

fn is_respelt(one: &Line, other: &Line) -> bool {
    has_same_state(one, other) && spelling(one) == spelling(other)
}

/// Whether two lines differ at most in their spelling.
pub fn says_the_same(one: Node, other: Node) -> bool {
    one.raw() == other.raw()
        || Line::of(one)
            .zip(Line::of(other))
            .is_some_and(|(one, other)| is_respelt(&one, &other))
}
