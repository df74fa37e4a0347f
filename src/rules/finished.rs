//! Tells finished work, which may be archived, from unfinished work.

use crate::document::{Document, Format, LINES, Line, LineKind, Node, means_done};

const DONE_KEYS: [&str; 5] = ["done", "checked", "passes", "completed", "finished"];
const STATUS_KEYS: [&str; 3] = ["status", "state", "stage"];

/// Whether the value is a status such as "done", or an object that has one.
pub fn is_finished(value: Node) -> bool {
    let says_done = |status: Node| status.as_str().is_some_and(|status| means_done(&status));
    says_done(value)
        || DONE_KEYS
            .iter()
            .any(|key| value.get(key).is_some_and(|flag| flag.raw() == b"true"))
        || STATUS_KEYS
            .iter()
            .any(|key| value.get(key).is_some_and(says_done))
}

pub fn has_only_done_tasks(document: &Document) -> bool {
    let lines = document
        .root()
        .get(LINES)
        .filter(|_| document.format() == Format::Markdown);
    let lines = lines
        .into_iter()
        .flat_map(Node::entries)
        .filter_map(Line::of);
    let mut tasks = lines.filter(Line::is_task).peekable();
    tasks.peek().is_some() && tasks.all(|task| task.kind == LineKind::Task { done: true })
}
