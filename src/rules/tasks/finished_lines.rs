//! Says which lines of a text belong to a finished task, or to a template that nobody has filled in.

use std::cell::OnceCell;

use fixedbitset::FixedBitSet;

use crate::{
    document::{LINES, Line, LineKind, Node},
    task::Outline,
};

/// It reads the text only when it is first asked.
pub struct FinishedLines<'a> {
    root: Node<'a>,
    read: OnceCell<(Outline, FixedBitSet)>,
}

impl<'a> FinishedLines<'a> {
    pub fn of(root: Node<'a>) -> Self {
        let read = OnceCell::new();
        Self { root, read }
    }

    pub fn outline(&self) -> &Outline {
        &self.read().0
    }

    /// Whether the line is a finished task, or is nested under one.
    pub fn has(&self, line: usize) -> bool {
        self.read().1.contains(line)
    }

    fn read(&self) -> &(Outline, FixedBitSet) {
        self.read.get_or_init(|| {
            let Some(lines) = self.root.get(LINES) else {
                return Default::default();
            };
            let outline = Outline::of(lines);
            let mut finished = FixedBitSet::with_capacity(outline.count());
            if is_template(lines) {
                finished.insert_range(..);
            }
            for (index, entry) in lines.entries().enumerate() {
                if Line::task(entry).is_some_and(|line| line.kind == LineKind::Task { done: true })
                {
                    finished.insert_range(outline.whole(index));
                }
            }
            (outline, finished)
        })
    }
}

/// Its very title has a gap, as in `# Tasks: [FEATURE]`, and so does one line in twenty.
fn is_template(lines: Node) -> bool {
    let written = || {
        lines
            .entries()
            .filter_map(Line::of)
            .filter(|line| !line.text.trim().is_empty())
    };
    let title = written()
        .take(20)
        .find(|line| line.kind == LineKind::Heading);
    title.is_some_and(|title| title.has_gap())
        && written().filter(Line::has_gap).count() >= (written().count() / 20).max(3)
}
