//! Says which lines of a text are nested under which: notes and subtasks under their task, code in
//! its fence, and everything under its heading.

use std::ops::Range;

use crate::document::{Line, LineKind, MAX_DEPTH, Node};

/// Stands for the top of the file, where a line has no parent.
const TOP: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Heading,
    Task,
    Text,
    /// A blank line goes with the line after it.
    Blank,
    /// A blank line in front of a heading or the end of the file.
    SectionBreak,
}

/// Lines are known by their index. Those nested under a line follow it directly.
#[derive(Default)]
pub struct Outline {
    parents: Vec<u32>,
    /// The index after the last line that is nested under each.
    ends: Vec<u32>,
    roles: Vec<Role>,
}

/// A line that later ones may be nested under.
struct Open {
    index: u32,
    /// A heading's level, and for other lines more than that, by their indentation.
    rank: usize,
    is_list_task: bool,
    /// The signs that close it, if it opens a fence.
    fence: Option<String>,
}

impl Open {
    fn of(index: usize, line: &Line) -> Self {
        let text = line.text.trim_start();
        let run_of = |sign: char| &text[..text.len() - text.trim_start_matches(sign).len()];
        let opens = |run: &&str| run.len() >= 3 && !text[run.len()..].contains('`');
        Self {
            index: index as u32,
            rank: match line.kind {
                // A heading that is underlined most often has dashes, which make it one of level 2.
                LineKind::Heading if !text.starts_with('#') => 2,
                LineKind::Heading => run_of('#').len().min(6),
                _ => 7 + line.indentation(),
            },
            is_list_task: line.is_task() && !line.is_row(),
            fence: ['`', '~']
                .map(run_of)
                .into_iter()
                .find(opens)
                .map(Into::into),
        }
    }
}

impl Outline {
    pub fn of(lines: Node) -> Self {
        let mut outline = Self::default();
        let mut open: Vec<Open> = Vec::new();
        for (index, entry) in lines.entries().enumerate() {
            if let Some(line) = Line::of(entry).filter(|line| !line.text.trim().is_empty()) {
                outline.add(index, &line, &mut open);
            }
        }
        outline.add_blanks(lines.entries().count(), TOP, Role::SectionBreak);
        outline.ends = (1..=outline.count() as u32).collect();
        for index in (0..outline.count()).rev() {
            if let Some(parent) = outline.parent(index) {
                outline.ends[parent] = outline.ends[parent].max(outline.ends[index]);
            }
        }
        outline
    }

    fn add(&mut self, index: usize, line: &Line, open: &mut Vec<Open>) {
        let own = Open::of(index, line);
        let fence = open.last().and_then(|last| last.fence.as_deref());
        // The parser has found a heading or a task here, so whatever looked like a fence was none.
        let fence = fence.filter(|_| line.kind == LineKind::Plain);
        let closes_fence = fence.is_some_and(|fence| line.text.trim_start().starts_with(fence));
        // In Markdown, text directly under a list item belongs to it, however it is indented.
        let continues_task = index == self.count()
            && own.fence.is_none()
            && line.is_prose()
            && open
                .last()
                .is_some_and(|last| last.is_list_task && own.rank <= last.rank);
        let is_leaf = fence.is_some() || continues_task;
        while !is_leaf && open.pop_if(|last| last.rank >= own.rank).is_some() {}

        let parent = open.last().map_or(TOP, |parent| parent.index);
        let (role, blank) = match line.kind {
            LineKind::Heading => (Role::Heading, Role::SectionBreak),
            LineKind::Task { .. } => (Role::Task, Role::Blank),
            LineKind::Plain => (Role::Text, Role::Blank),
        };
        self.add_blanks(index, parent, blank);
        self.parents.push(parent);
        self.roles.push(role);
        if closes_fence {
            open.pop();
        } else if !is_leaf && open.len() < MAX_DEPTH {
            open.push(own);
        }
    }

    fn add_blanks(&mut self, up_to: usize, parent: u32, role: Role) {
        self.parents.resize(up_to, parent);
        self.roles.resize(up_to, role);
    }

    pub fn count(&self) -> usize {
        self.roles.len()
    }

    pub fn role(&self, line: usize) -> Role {
        self.roles[line]
    }

    pub fn is_blank(&self, line: usize) -> bool {
        matches!(self.role(line), Role::Blank | Role::SectionBreak)
    }

    pub fn parent(&self, line: usize) -> Option<usize> {
        let parent = self.parents[line];
        (parent != TOP).then_some(parent as usize)
    }

    pub fn ancestors(&self, line: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent(line), |&parent| self.parent(parent))
    }

    /// The nearest task that the line is nested under.
    pub fn owner(&self, line: usize) -> Option<usize> {
        self.ancestors(line)
            .find(|&ancestor| self.role(ancestor) == Role::Task)
    }

    /// The line with all that is nested under it.
    pub fn whole(&self, line: usize) -> Range<usize> {
        line..self.ends[line] as usize
    }

    /// The lines directly under `parent`, or at the top of the file.
    pub fn children(&self, parent: Option<usize>) -> impl Iterator<Item = usize> + Clone {
        let inside = parent.map_or(0..self.count(), |line| line + 1..self.whole(line).end);
        let within = move |line: usize| (line < inside.end).then_some(line);
        std::iter::successors(within(inside.start), move |&line| {
            within(self.whole(line).end)
        })
    }
}
