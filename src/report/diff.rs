//! The difference between two versions, for reading.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet, VecDeque},
    ops::ControlFlow,
    time::Duration,
};

use similar::{ChangeTag, TextDiff};

use super::{BAD, DIM, GOOD, WARN, paint};
use crate::{
    diff::{Diff, Operation},
    document::{Child, Document, Format, Masked, Node, Step, mask_lines, text_of},
    policy::Policy,
    text::{clip, plain},
};

const MOST_LINES: usize = 2000;
const CONTEXT_LINES: usize = 2;
const LINE_BYTES: usize = 300;
/// The most lines to compare when the text is not a JSON document.
const MOST_COMPARED_LINES: usize = 50_000;

/// JSON is compared by value, so layout and key order do not show. Anything else is compared as
/// text, which is how people know it. Secrets are hidden.
pub fn versions(policy: &Policy, format: Format, old: &[u8], new: &[u8]) -> String {
    let json = |bytes: &[u8]| {
        let document = format
            .is_json()
            .then(|| Document::read(format, bytes.to_vec().into()).ok())?;
        document.filter(|document| document.format().is_json())
    };
    match json(old).zip(json(new)) {
        Some((old, new)) => changes(Diff::new(policy, old.root(), new.root())),
        None => lines_shown_by(&text_of(old), &text_of(new), mask_lines),
    }
}

/// The old version in a standard layout, with the operations of the diff marked in it.
pub fn changes(diff: Diff) -> String {
    let mut printer = Printer::default();
    let mut count = 0;
    diff.try_for_each(|change| {
        count += 1;
        let parent = change.location.parents.last();
        let parent = parent.map_or(0, |(old, _)| old.span().start);
        match change.operation {
            Operation::Remove(child) => _ = printer.removed.insert(child.value.span().start),
            Operation::Move { entry, .. } => _ = printer.moved.insert(entry.span().start),
            Operation::Replace { old, new } => _ = printer.replaced.insert(old.span().start, new),
            Operation::Within { old, new } if old.is_blank() || new.is_blank() => {
                printer.replaced.insert(old.span().start, new);
            }
            Operation::Within { .. } => {}
            Operation::Add(child) => {
                // A field is shown at the end of its object.
                let index = match change.location.new.steps().last() {
                    Some(Step::Index(index)) => *index,
                    _ => usize::MAX,
                };
                let added = printer.added.entry(parent).or_default();
                added.push_back((index, child));
            }
        }
        if count > MOST_LINES {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    if count > 0 {
        let (key, value) = (None, diff.old);
        printer.old_child(Child { key, value }, 0, [false; 2]);
    }
    printer.hunks.finish(count > MOST_LINES)
}

/// Holds the changes, keyed by the offset in the old text of the value or container that they
/// affect.
#[derive(Default)]
struct Printer<'a> {
    removed: HashSet<usize>,
    moved: HashSet<usize>,
    replaced: HashMap<usize, Node<'a>>,
    added: HashMap<usize, VecDeque<(usize, Child<'a>)>>,
    hunks: Hunks,
}

impl<'a> Printer<'a> {
    /// `commas` says whether another child follows it in the old version, and in the new one.
    fn old_child(&mut self, child: Child<'a>, depth: usize, [old_comma, new_comma]: [bool; 2]) {
        let (value, offset) = (child.value, child.value.span().start);
        if self.removed.contains(&offset) {
            return self.whole(Mark::Removed, child, depth, old_comma);
        }
        if let Some(value) = self.replaced.remove(&offset) {
            self.whole(Mark::Removed, child, depth, old_comma);
            return self.whole(Mark::Added, Child { value, ..child }, depth, new_comma);
        }
        let mark = if self.moved.contains(&offset) {
            Mark::Moved
        } else {
            Mark::Same
        };
        self.hunks.add(mark, || first_line(child, depth, new_comma));
        if !value.is_container() || value.is_blank() {
            return;
        }
        let mut added = self.added.remove(&offset).unwrap_or_default();
        let is_kept = |child: &Child| !self.removed.contains(&child.value.span().start);
        let new_count = value.children().filter(is_kept).count() + added.len();
        let mut new_index = 0;
        let mut children = value.children().peekable();
        loop {
            let is_kept = children
                .peek()
                .map(|next| !self.removed.contains(&next.value.span().start));
            let is_due = |(index, _): &(usize, Child)| {
                is_kept.is_none_or(|is_kept| is_kept && *index <= new_index)
            };
            if added.front().is_some_and(is_due)
                && let Some((_, child)) = added.pop_front()
            {
                new_index += 1;
                self.whole(Mark::Added, child, depth + 1, new_index < new_count);
            } else if let Some(child) = children.next().filter(|_| !self.hunks.is_full()) {
                new_index += usize::from(is_kept == Some(true));
                let commas = [children.peek().is_some(), new_index < new_count];
                self.old_child(child, depth + 1, commas);
            } else {
                break;
            }
        }
        self.hunks
            .add(Mark::Same, || last_line(value, depth, new_comma));
    }

    fn whole(&mut self, mark: Mark, child: Child, depth: usize, comma: bool) {
        self.hunks.add(mark, || first_line(child, depth, comma));
        if !child.value.is_container() || child.value.is_blank() {
            return;
        }
        let mut children = child.value.children().peekable();
        while let Some(inner) = children.next().filter(|_| !self.hunks.is_full()) {
            self.whole(mark, inner, depth + 1, children.peek().is_some());
        }
        self.hunks
            .add(mark, || last_line(child.value, depth, comma));
    }
}

fn first_line(child: Child, depth: usize, comma: bool) -> String {
    let key = child
        .key
        .map(|key| key.abridged(LINE_BYTES) + ": ")
        .unwrap_or_default();
    let value = match child.value {
        value if value.is_object() && !value.is_blank() => "{".to_owned(),
        value if value.is_array() && !value.is_blank() => "[".to_owned(),
        value => Masked(value).abridged(LINE_BYTES) + if comma { "," } else { "" },
    };
    format!("{}{key}{value}", "  ".repeat(depth))
}

fn last_line(container: Node, depth: usize, comma: bool) -> String {
    let bracket = if container.is_object() { '}' } else { ']' };
    let comma = if comma { "," } else { "" };
    format!("{}{bracket}{comma}", "  ".repeat(depth))
}

/// Compares any text, line by line, and hides nothing.
pub fn lines(old: &str, new: &str) -> String {
    lines_shown_by(old, new, |lines| {
        lines.iter().map(|&line| line.into()).collect()
    })
}

/// `show` gives the text to print for each line of a version.
fn lines_shown_by(
    old: &str,
    new: &str,
    show: for<'a> fn(&[&'a str]) -> Vec<Cow<'a, str>>,
) -> String {
    let [old, new] =
        [old, new].map(|text| text.lines().take(MOST_COMPARED_LINES).collect::<Vec<_>>());
    // Ignore trailing commas, so that a line does not count as changed just because one was added
    // after it.
    let [bare_old, bare_new] = [&old, &new].map(|lines| {
        lines
            .iter()
            .map(|line| line.trim_end_matches(','))
            .collect::<Vec<_>>()
    });
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(2))
        .diff_slices(&bare_old, &bare_new);
    let (shown_old, shown_new) = (show(&old), show(&new));
    let mut hunks = Hunks::default();
    for change in diff.iter_all_changes() {
        let line = change
            .new_index()
            .map(|at| &*shown_new[at])
            .or(change.old_index().map(|at| &*shown_old[at]));
        let mark = match change.tag() {
            ChangeTag::Delete => Mark::Removed,
            ChangeTag::Insert => Mark::Added,
            ChangeTag::Equal => Mark::Same,
        };
        hunks.add(mark, || clip(line.unwrap_or_default(), LINE_BYTES));
    }
    hunks.finish(old.len().max(new.len()) == MOST_COMPARED_LINES)
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Same,
    Removed,
    Added,
    Moved,
}

/// Takes every line, and keeps those that changed, with a little context.
#[derive(Default)]
struct Hunks {
    shown: Vec<String>,
    /// The latest unchanged lines that have not been shown.
    context: VecDeque<String>,
    /// How many unchanged lines there have been since the last change.
    unchanged: usize,
    old_lines: usize,
}

impl Hunks {
    fn is_full(&self) -> bool {
        self.shown.len() > MOST_LINES
    }

    fn add(&mut self, mark: Mark, line: impl FnOnce() -> String) {
        if self.is_full() {
            return;
        }
        let show = |sign: char, line: &str| format!("{sign} {}", plain(&line.replace('\t', "  ")));
        if mark == Mark::Same {
            self.unchanged += 1;
            if !self.shown.is_empty() && self.unchanged <= CONTEXT_LINES {
                self.shown.push(show(' ', &line()));
            } else {
                if self.context.len() == CONTEXT_LINES {
                    self.context.pop_front();
                }
                self.context.push_back(line());
            }
        } else {
            if self.shown.is_empty() || self.unchanged > 2 * CONTEXT_LINES {
                let number = self.old_lines - self.context.len() + 1;
                self.shown.push(paint(DIM, format!("@ line {number}")));
            }
            self.shown
                .extend(self.context.drain(..).map(|line| show(' ', &line)));
            self.shown.push(match mark {
                Mark::Removed => paint(BAD, show('-', &line())),
                Mark::Added => paint(GOOD, show('+', &line())),
                _ => paint(WARN, show('~', &line())),
            });
            self.unchanged = 0;
        }
        self.old_lines += usize::from(mark != Mark::Added);
    }

    fn finish(mut self, is_cut_off: bool) -> String {
        if is_cut_off || self.is_full() {
            self.shown.push(paint(DIM, "… and more"));
        }
        self.shown.into_iter().map(|line| line + "\n").collect()
    }
}
