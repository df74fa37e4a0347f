//! Shows part of a document to an agent, as rows of a JSON Pointer and a JSON value, so that it can
//! copy a pointer into a patch without counting entries. The size is bounded for any document.

use crate::{
    document::{Format, Node, Step, child},
    text::{clip, count, json, plain},
};

/// An agent's context is small, and clients cut a long answer short.
const MOST_BYTES: usize = 24_000;
/// A longer object or array gets a row for each of its values.
const ROW_BYTES: usize = 120;
/// In a list of a large value's children, a longer child is only described.
const CHILD_BYTES: usize = 2000;
const POINTER_BYTES: usize = 1000;

/// The rows of `node`, which is at `pointer`, without its first `start` children. If they are too
/// many, the last line says how to go on.
pub fn rows(node: Node, pointer: &str, start: usize) -> String {
    if !has_children(node) {
        return row(pointer, &value_or_start(node, MOST_BYTES));
    }
    let mut rows = String::new();
    let all_fit = children(node, pointer)
        .skip(start)
        .all(|(pointer, child)| expand(child, &pointer, &mut rows));
    if all_fit {
        rows
    } else {
        page_of_children(node, pointer, start)
    }
}

/// How the pointers of a format relate to its text, where that is not obvious.
pub fn how_to_patch(format: Format) -> &'static str {
    match format {
        Format::Markdown => {
            "Patch it with a JSON Patch. /lines/N is a line, counted from 0 after any front matter, which is at \
             /front_matter. To tick a task, replace /lines/N/done with true. To insert a line, add its text at \
             /lines/N, or at /lines/- for the end.\n"
        }
        Format::Text => {
            "Patch it with a JSON Patch. /lines/N is a line, counted from 0. To insert a line, add its text at \
             /lines/N, or at /lines/- for the end.\n"
        }
        Format::Jsonl => {
            "Patch it with a JSON Patch. /N is a record, counted from 0. To append one, add it at /-.\n"
        }
        Format::Yaml | Format::Toml | Format::Jsonc => {
            "Patch it as if it were this JSON. Its comments are not shown, and a patch keeps them.\n"
        }
        Format::Json | Format::JsonOrText => "",
    }
}

/// Adds rows that hold all of `node`. Returns false, and stops early, if they do not fit.
fn expand(node: Node, pointer: &str, rows: &mut String) -> bool {
    // Lines are addressed by number, so even a few of them each need their pointer.
    let is_long = whole_value(node, ROW_BYTES).is_none() || pointer == "/lines";
    if is_long && has_children(node) {
        return children(node, pointer).all(|(pointer, child)| expand(child, &pointer, rows));
    }
    let Some(value) = whole_value(node, MOST_BYTES) else {
        return false;
    };
    *rows += &row(pointer, &value);
    rows.len() <= MOST_BYTES
}

/// One row for each child, so that a large child does not hide those after it.
fn page_of_children(node: Node, pointer: &str, start: usize) -> String {
    let mut rows = String::new();
    for (index, (pointer, child)) in children(node, pointer).enumerate().skip(start) {
        let value = whole_value(child, CHILD_BYTES).unwrap_or_else(|| summary(child));
        let row = row(&pointer, &value);
        if rows.len() + row.len() > MOST_BYTES {
            let left = node.children().count() - index;
            return format!("{rows}({left} more: read again with start {index})\n");
        }
        rows += &row;
    }
    rows
}

fn has_children(node: Node) -> bool {
    node.children().next().is_some()
}

fn children<'a>(node: Node<'a>, pointer: &str) -> impl Iterator<Item = (String, Node<'a>)> {
    node.children().enumerate().map(move |(index, entry)| {
        let pointer = match Step::to(entry, index) {
            Step::Key(key) => child(pointer, &key),
            Step::Index(index) => format!("{pointer}/{index}"),
        };
        (pointer, entry.value)
    })
}

fn row(pointer: &str, value: &str) -> String {
    format!("{}: {value}\n", clip(&json(&pointer), POINTER_BYTES))
}

/// The value as compact JSON, unless that is longer than `most` bytes.
fn whole_value(node: Node, most: usize) -> Option<String> {
    Some(plain(&node.abridged(most))).filter(|value| value.len() <= most)
}

fn value_or_start(node: Node, most: usize) -> String {
    whole_value(node, most).unwrap_or_else(|| {
        let start = clip(&plain(&node.abridged(most)), most);
        format!("{start} (cut short: it has {} bytes)", node.raw().len())
    })
}

fn summary(node: Node) -> String {
    let children = node.children().count();
    let what = if node.is_object() {
        format!("an object with {}", count(children, "field"))
    } else if node.is_array() {
        format!("an array with {}", count(children, "entry"))
    } else {
        format!("a value of {} bytes", node.raw().len())
    };
    format!("({what}: read this pointer to see it)")
}
