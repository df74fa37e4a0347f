//! Works out which lines come back when a write's losses are taken back: whole tasks, whatever went
//! along with them, and the text that a placeholder replaced.

use fixedbitset::FixedBitSet;

use super::{line_rows::LineRows, versions::Side};
use crate::{document::Line, rules::Undo, task::Likeness};

/// A write is a template if it has this many placeholders, and they are a good part of it.
const SEVERAL_PLACEHOLDERS: usize = 3;

/// Ours is the old version here, and theirs is the write. In an ordinary merge, all of it is empty.
#[derive(Default)]
pub struct RestoredLines {
    /// The old lines that stay as they were.
    pub lines: FixedBitSet,
    /// The old tasks that keep their tick, and get the write's words.
    pub ticks: FixedBitSet,
    /// The new lines that go.
    pub discarded: FixedBitSet,
}

impl RestoredLines {
    pub fn new(lines: &LineRows, undo: &Undo) -> Self {
        let [old, new] = Side::BOTH.map(|side| lines.outline(side).count());
        let mut restored = Self {
            lines: FixedBitSet::with_capacity(old),
            ticks: FixedBitSet::with_capacity(old),
            discarded: FixedBitSet::with_capacity(new),
        };
        for index in 0..old {
            let line = lines.value(Side::Ours, index);
            if !undo.reaches_into(Some(line), None) {
                continue;
            }
            let is_only_tick = lines.rows.row(Side::Ours, index).theirs.is_some()
                && !undo.restores(line)
                && line.get("task").is_some_and(|words| !undo.restores(words));
            restored.ticks.set(index, is_only_tick);
            restored.lines.set(index, !is_only_tick);
        }
        for index in 0..new {
            if undo.reaches_into(None, Some(lines.value(Side::Theirs, index))) {
                restored.take_back(lines, index);
            }
        }
        if !restored.lines.is_clear() {
            restored.take_back_placeholders(lines);
            restored.complete(lines);
        }
        restored
    }

    fn take_back(&mut self, lines: &LineRows, new: usize) {
        match lines.rows.row(Side::Theirs, new).ours {
            Some(old) => self.lines.insert(old),
            None => self.discarded.insert(new),
        }
    }

    fn take_back_placeholders(&mut self, lines: &LineRows) {
        let (mut kept, mut own, mut placeholders) = (0, Vec::new(), 0);
        for index in 0..lines.outline(Side::Theirs).count() {
            let Some(new) = Line::of(lines.value(Side::Theirs, index)) else {
                continue;
            };
            let old = lines.rows.row(Side::Theirs, index).ours;
            let old = old.and_then(|old| Line::of(lines.value(Side::Ours, old)));
            let stands_for_text = |line: &Line| line.is_stand_in() || line.is_template_text();
            match old {
                _ if new.is_filler() => {}
                Some(old) if old.text == new.text => kept += 1,
                // A task that was only given a tag has lost nothing.
                Some(old)
                    if old.is_task()
                        && Likeness::of(old.id_and_text().1, new.id_and_text().1)
                            == Likeness::Same =>
                {
                    kept += 1
                }
                _ if stands_for_text(&new) => {
                    placeholders += 1;
                    self.take_back(lines, index);
                }
                _ => own.push(index),
            }
        }
        let old = lines.outline(Side::Ours);
        let old_lines = (0..old.count()).filter(|&line| !old.is_blank(line)).count();
        let is_template = placeholders >= SEVERAL_PLACEHOLDERS
            && placeholders * 3 >= own.len()
            && kept * 2 < old_lines;
        if is_template {
            self.lines.insert_range(..);
        }
        if is_template || own.is_empty() {
            for index in 0..lines.outline(Side::Theirs).count() {
                let is_new = lines.rows.row(Side::Theirs, index).ours.is_none();
                self.discarded.set(index, is_new || self.discarded[index]);
            }
        }
    }

    /// Lines that went together come back together, and under what they were nested in.
    fn complete(&mut self, lines: &LineRows) {
        let outline = lines.outline(Side::Ours);
        let is_gone = |line: usize| lines.rows.row(Side::Ours, line).theirs.is_none();
        let went_with_others = |line: usize| {
            is_gone(line) && !lines.rows.is_in_doubt(lines.rows.row(Side::Ours, line))
        };
        let all = Vec::from_iter(0..outline.count());
        for run in all.chunk_by(|&one, &next| went_with_others(one) && went_with_others(next)) {
            if run.iter().any(|&line| self.lines[line]) {
                self.lines.extend(run.iter().copied());
            }
        }
        let has_gone_parent = |line: usize| {
            Some((
                line,
                outline.parent(line).filter(|&parent| is_gone(parent))?,
            ))
        };
        let nested = all
            .iter()
            .copied()
            .filter(|&line| is_gone(line))
            .filter_map(has_gone_parent);
        for (line, parent) in nested.clone().rev() {
            self.lines
                .set(parent, self.lines[parent] || self.lines[line]);
        }
        for (line, parent) in nested {
            self.lines.set(line, self.lines[parent] || self.lines[line]);
        }
    }
}
