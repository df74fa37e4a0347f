//! Says under which line each line of a merged text goes.

use std::collections::HashMap;

use super::{
    line_rows::LineRows,
    restored_lines::RestoredLines,
    rows::{Row, Siblings},
    versions::Side,
};
use crate::{document::MAX_DEPTH, task::Role};

pub struct Parents<'a, 'lines> {
    lines: &'lines LineRows<'a>,
    /// The parents that are not those of the first side that has the line.
    chosen: HashMap<Row, Option<Row>>,
    /// Their lines that go under a heading which they had removed.
    adopted: HashMap<Row, Vec<u32>>,
}

impl<'a, 'lines> Parents<'a, 'lines> {
    pub fn choose(lines: &'lines LineRows<'a>, restored: &RestoredLines) -> Self {
        let mut parents = Self {
            lines,
            chosen: HashMap::new(),
            adopted: HashMap::new(),
        };
        let (outline, mut moved) = (lines.outline(Side::Theirs), Vec::new());
        // The heading that comes back above the lines in hand, and the parent that they have instead.
        let mut section: Option<(Row, Option<Row>)> = None;
        for index in 0..outline.count() {
            let (row, theirs) = (
                lines.rows.row(Side::Theirs, index),
                lines.parent_on(Side::Theirs, index),
            );
            let is_in_section = |&(_, instead): &(Row, _)| {
                instead == theirs
                    && !matches!(outline.role(index), Role::Heading | Role::SectionBreak)
            };
            let Some(ours) = row.ours.map(|ours| lines.parent_on(Side::Ours, ours)) else {
                if let Some((heading, _)) = section.filter(is_in_section) {
                    parents.chosen.insert(row, Some(heading));
                    parents
                        .adopted
                        .entry(heading)
                        .or_default()
                        .push(index as u32);
                }
                continue;
            };
            let is_back =
                |line: &Row| line.theirs.is_none() && restored.lines.contains(line.first().1);
            let is_new =
                |line: Row| line.ours.is_none() && !restored.discarded.contains(line.first().1);
            if let Some(parent) = ours.filter(is_back).filter(|_| !theirs.is_some_and(is_new)) {
                parents
                    .adopted
                    .entry(parent)
                    .or_default()
                    .push(index as u32);
                section = (lines.role(parent) == Role::Heading).then_some((parent, theirs));
                continue;
            }
            section = section.filter(|&(_, instead)| instead != theirs);
            // A task that both sides moved stays where ours has it. Other text moves only because
            // headings come in front of it, and theirs come last.
            let is_free = !parents.has_moved(Side::Ours, row) || lines.role(row) != Role::Task;
            if ours != theirs && parents.has_moved(Side::Theirs, row) && is_free {
                parents.chosen.insert(row, theirs);
                moved.push(row);
            }
        }
        // Each side may have put one line under the other, and then neither would be reached.
        for row in moved {
            if parents.upwards(row).nth(2 * MAX_DEPTH).is_some() {
                parents.chosen.remove(&row);
            }
        }
        parents
    }

    pub fn of(&self, row: Row) -> Option<Row> {
        let (side, index) = row.first();
        let chosen = self.chosen.get(&row).copied();
        chosen.unwrap_or_else(|| self.lines.parent_on(side, index))
    }

    /// The line, and all that it is nested under.
    pub fn upwards(&self, row: Row) -> impl Iterator<Item = Row> {
        std::iter::successors(Some(row), |&row| self.of(row))
    }

    pub fn children(&self, parent: Option<Row>) -> Siblings {
        let mut siblings = self.lines.children(parent);
        let adopted = parent.and_then(|parent| self.adopted.get(&parent));
        siblings[Side::Theirs as usize].extend(adopted.into_iter().flatten());
        for (side, indexes) in Side::BOTH.into_iter().zip(&mut siblings) {
            indexes.retain(|&index| self.of(self.lines.rows.row(side, index as usize)) == parent);
        }
        siblings
    }

    /// If the sides have the line under different parents, the one that has its way, and the line's
    /// index there.
    pub fn placed_by(&self, row: Row) -> Option<(Side, usize)> {
        let (ours, theirs) = row.ours.zip(row.theirs)?;
        if self.of(row) != self.lines.parent_on(Side::Ours, ours) {
            Some((Side::Theirs, theirs))
        } else if self.of(row) != self.lines.parent_on(Side::Theirs, theirs) {
            Some((Side::Ours, ours))
        } else {
            None
        }
    }

    /// Whether each side has moved the line, and only one can have its way.
    pub fn is_torn(&self, row: Row) -> bool {
        let parent_on = |side| row.on(side).map(|index| self.lines.parent_on(side, index));
        Side::BOTH.iter().all(|&side| self.has_moved(side, row))
            && parent_on(Side::Theirs) != Some(self.of(row))
            && !self.lines.is_blank(row)
    }

    fn has_moved(&self, side: Side, row: Row) -> bool {
        row.base.zip(row.on(side)).is_some_and(|(base, index)| {
            let parent = self.lines.parent_on(side, index);
            parent.map(|parent| parent.base) != self.lines.base.parent(base).map(Some)
        })
    }
}
