//! Tasks with no box, which a tool writes as several lines: a heading with a status under it, or an
//! element such as `<task>`. The policy's `task_blocks` says how they begin.

use std::ops::Range;

use super::{
    item::Task,
    words::{Likeness, Words},
};
use crate::{
    document::{Format, LINES, Line, LineKind, Node, means_done},
    policy::Policy,
};

/// Each block is compared with each other, so a text with more than these has none.
const MOST_BLOCKS: usize = 300;
/// A shorter line, such as a status, may be that of many tasks.
const TELLING_LINE: usize = 4;

pub struct Block<'a> {
    /// The index of its first line.
    pub start: usize,
    /// Without any blank lines at its end.
    pub lines: Vec<Node<'a>>,
    /// Its value is the line with its words.
    pub task: Task<'a>,
    pub has_status: bool,
    /// A heading needs a status for that. Any boxes in a block are its tasks, and speak for it.
    pub is_task: bool,
}

impl<'a> Block<'a> {
    /// Nothing if there are too many. `openings` are tags, and the first words of headings.
    pub fn all(openings: &[String], lines: Node<'a>) -> Option<Vec<Self>> {
        let mut found: Vec<(usize, Vec<Node>)> = Vec::new();
        let mut open: Option<&str> = None;
        for (index, entry) in lines
            .entries()
            .enumerate()
            .take_while(|_| !openings.is_empty())
        {
            let line = Line::of(entry)?;
            if let Some(opening) = openings.iter().find(|opening| opens(&line, opening)) {
                if found.len() == MOST_BLOCKS {
                    return None;
                }
                found.push((index, Vec::new()));
                open = Some(opening);
            } else if line.kind == LineKind::Heading {
                open.take_if(|opening| !opening.starts_with('<'));
            }
            if let Some((_, block)) = found.last_mut().filter(|_| open.is_some()) {
                block.push(entry);
            }
            open.take_if(|opening| {
                opening.starts_with('<') && line.text.contains(&opening.replace('<', "</"))
            });
        }
        Some(
            found
                .into_iter()
                .filter_map(|(start, lines)| Self::of(start, lines))
                .collect(),
        )
    }

    /// Those of a whole file, if its policy names any.
    pub fn in_file(policy: &Policy, root: Node<'a>) -> Option<Vec<Self>> {
        let has_blocks =
            !policy.task_blocks.is_empty() && policy.format.is_some_and(Format::has_lines);
        Self::all(&policy.task_blocks, has_blocks.then(|| root.get(LINES))??)
    }

    fn of(start: usize, mut lines: Vec<Node<'a>>) -> Option<Self> {
        let is_blank = |entry: &mut Node| Line::of(*entry).is_some_and(|line| line.is_filler());
        while lines.pop_if(is_blank).is_some() {}
        let texts = || lines.iter().filter_map(|&entry| Line::of(entry));
        let (value, words) = lines
            .iter()
            .find_map(|&entry| Some((entry, words_of(&Line::of(entry)?)?)))?;
        let is_done = texts().find_map(|line| says_done(&line));
        let is_element = texts().next()?.kind != LineKind::Heading;
        Some(Self {
            start,
            task: Task::declared(value, words, None, is_done == Some(true)),
            has_status: is_done.is_some(),
            is_task: (is_element || is_done.is_some()) && !texts().any(|line| line.is_task()),
            lines,
        })
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.lines.len()
    }

    /// For each old block, the index of the new one that is the same task.
    pub fn partners(old: &[Self], new: &[Self]) -> Vec<Option<usize>> {
        let tests: [fn(&Self, &Self) -> bool; 4] = [
            |old, new| old.task.words == new.task.words,
            |old, new| Likeness::of(old.title(), new.title()) == Likeness::Same,
            Self::has_same_text,
            |old, new| Likeness::of(old.title(), new.title()) == Likeness::InDoubt,
        ];
        let (mut partners, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
        for is_same in tests {
            for (block, partner) in old.iter().zip(&mut partners).filter(|(_, it)| it.is_none()) {
                *partner = (0..new.len()).find(|&at| !is_taken[at] && is_same(block, &new[at]));
                partner.inspect(|&at| is_taken[at] = true);
            }
        }
        partners
    }

    /// Its words without a label such as "Phase 3:", which passes to whatever takes its place.
    fn title(&self) -> &str {
        let is_label =
            |label: &str| label.split(' ').count() <= 2 && label.ends_with(char::is_numeric);
        match self.task.words.split_once([':', '—']) {
            Some((label, title)) if is_label(label.trim()) && !title.is_empty() => title.trim(),
            _ => &self.task.words,
        }
    }

    /// The task with only its title for words.
    pub fn titled_task(&self) -> Task<'a> {
        Task::declared(
            self.task.value,
            self.title().into(),
            None,
            self.task.is_done,
        )
    }

    /// Whether it is only there for a template to be filled in.
    pub fn is_sample(&self) -> bool {
        self.title().starts_with('[') && self.title().ends_with(']')
    }

    /// Whether the other has most of what this one says besides its title.
    fn has_same_text(&self, other: &Self) -> bool {
        let is_telling = |entry: &&Node| {
            let words = Line::of(**entry).and_then(|line| words_of(&line));
            entry.raw() != self.task.value.raw()
                && words.is_some_and(|it| Words::of(&it).count() >= TELLING_LINE)
        };
        let telling = Vec::from_iter(self.lines.iter().filter(is_telling).take(20));
        let is_kept = |entry: &&&Node| other.lines.iter().any(|line| line.raw() == entry.raw());
        telling.iter().filter(is_kept).count() * 2 > telling.len()
    }
}

fn opens(line: &Line, opening: &str) -> bool {
    let rest = match opening.strip_suffix('>') {
        Some(tag) => line.text.trim_start().strip_prefix(tag),
        None => line
            .content()
            .strip_prefix(opening)
            .filter(|_| line.kind == LineKind::Heading),
    };
    rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphabetic() || "-_".contains(c)))
}

/// What it says outside of tags, if anything.
fn words_of(line: &Line) -> Option<String> {
    let parts = line.content().split('<');
    let mut texts = parts.map(|part| part.split_once('>').map_or(part, |(_, text)| text).trim());
    texts
        .find(|text| text.contains(char::is_alphanumeric))
        .map(Into::into)
}

/// Nothing unless it is a line such as `- **Status:** pending`.
fn says_done(line: &Line) -> Option<bool> {
    let (name, status) = line.content().split_once(':')?;
    name.trim_matches(['*', '_', ' '])
        .eq_ignore_ascii_case("status")
        .then(|| {
            let mut words = status.split(|c: char| !c.is_alphabetic());
            status.contains('✅') || words.find(|word| !word.is_empty()).is_some_and(means_done)
        })
}
