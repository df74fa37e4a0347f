//! Works on a document as it was written: finds repeated keys, and changes values without disturbing the rest.

use std::collections::{HashMap, HashSet};

use jsonc_parser::{
    ast,
    common::{Range, Ranged},
};
use serde_json::Value;

use super::{child, scan};

fn tree(text: &str) -> Option<ast::Value<'_>> {
    jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
        .ok()?
        .value
}

pub fn duplicate_keys(text: &str) -> Vec<String> {
    fn visit(node: &ast::Value, path: &str, found: &mut Vec<String>) {
        match node {
            ast::Value::Object(object) => {
                let mut seen = HashSet::new();
                for field in &object.properties {
                    let path = child(path, field.name.as_str());
                    visit(&field.value, &path, found);
                    if !seen.insert(field.name.as_str()) {
                        found.push(path);
                    }
                }
            }
            ast::Value::Array(array) => {
                array
                    .elements
                    .iter()
                    .enumerate()
                    .for_each(|(i, entry)| visit(entry, &format!("{path}/{i}"), found));
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    if let Some(root) = tree(&scan::parsable(text)) {
        visit(&root, "", &mut found);
    }
    found.dedup();
    found
}

/// `text`, which holds `old`, changed to hold `new`.
pub fn rewrite(text: &str, old: &Value, new: &Value) -> String {
    let parsable = scan::parsable(text);
    let Some(root) = tree(&parsable) else {
        return format!("{new:#}\n");
    };
    let first = root
        .as_object()
        .and_then(|object| object.properties.first());
    let lead = first.map_or("\n  ", |field| &text[root.start() + 1..field.start()]);
    let layout = Layout {
        text,
        newline: if text.contains("\r\n") { "\r\n" } else { "\n" },
        indent: lead.rsplit_once('\n').map(|(_, indent)| indent),
        colon: first.map_or(": ", |field| &text[field.name.end()..field.value.start()]),
    };
    format!(
        "{}{}{}",
        &text[..root.start()],
        layout.changed(&root, old, new, 0),
        &text[root.end()..]
    )
}

struct Layout<'a> {
    text: &'a str,
    newline: &'a str,
    /// One level of indentation; none in a document that is on one line.
    indent: Option<&'a str>,
    colon: &'a str,
}

impl Layout<'_> {
    fn changed(&self, node: &ast::Value, old: &Value, new: &Value, depth: usize) -> String {
        match (node, old, new) {
            _ if old == new => self.text[node.start()..node.end()].to_owned(),
            (ast::Value::Object(node), Value::Object(old), Value::Object(new))
                if !old.is_empty() && !new.is_empty() =>
            {
                // Of two equal keys, the last one counts.
                let last: HashMap<_, _> = node
                    .properties
                    .iter()
                    .map(|field| (field.name.as_str(), field))
                    .collect();
                let kept = old.iter().filter_map(|(key, old)| {
                    let (field, new) = (last.get(key.as_str())?, new.get(key)?);
                    let name = &self.text[field.start()..field.value.start()];
                    Some(format!(
                        "{name}{}",
                        self.changed(&field.value, old, new, depth + 1)
                    ))
                });
                let added = new.iter().filter(|(key, _)| !old.contains_key(*key));
                let fields =
                    kept.chain(added.map(|(key, value)| self.field(key, value, depth + 1)));
                self.refill(
                    node.range,
                    node.properties.iter().map(Ranged::range).collect(),
                    fields.collect(),
                )
            }
            (ast::Value::Array(node), Value::Array(old), Value::Array(new))
                if !old.is_empty() && !new.is_empty() =>
            {
                let mut written: HashMap<_, _> = old.iter().zip(&node.elements).collect();
                let entries = new.iter().enumerate().map(|(i, entry)| {
                    let moved = written
                        .remove_entry(entry)
                        .filter(|_| old.get(i) != Some(entry));
                    match moved.or_else(|| old.get(i).zip(node.elements.get(i))) {
                        Some((old, node)) => self.changed(node, old, entry, depth + 1),
                        None => self.fresh(entry, depth + 1),
                    }
                });
                self.refill(
                    node.range,
                    node.elements.iter().map(Ranged::range).collect(),
                    entries.collect(),
                )
            }
            _ => self.fresh(new, depth),
        }
    }

    /// Puts `items` between a container's brackets, with the spacing that its former items had.
    fn refill(&self, container: Range, former: Vec<Range>, items: Vec<String>) -> String {
        let (Some(first), Some(last)) = (former.first(), former.last()) else {
            return String::new();
        };
        let opening = &self.text[container.start..first.start];
        let gaps: Vec<_> = former
            .windows(2)
            .map(|pair| &self.text[pair[0].end..pair[1].start])
            .collect();
        let usual = if opening.contains('\n') {
            format!(",{}", &opening[1..])
        } else {
            self.comma().to_owned()
        };
        let mut out = opening.to_owned();
        for (i, item) in items.iter().enumerate() {
            if i > 0 {
                out += gaps.get(i - 1).or(gaps.last()).unwrap_or(&usual.as_str());
            }
            out += item;
        }
        out + &self.text[last.end..container.end]
    }

    fn comma(&self) -> &str {
        if self.colon == ":" { "," } else { ", " }
    }

    fn field(&self, key: &str, value: &Value, depth: usize) -> String {
        format!(
            "{}{}{}",
            Value::from(key),
            self.colon,
            self.fresh(value, depth)
        )
    }

    fn fresh(&self, value: &Value, depth: usize) -> String {
        let (open, close, items): (_, _, Vec<_>) = match value {
            Value::Object(fields) => (
                '{',
                '}',
                fields
                    .iter()
                    .map(|(k, v)| self.field(k, v, depth + 1))
                    .collect(),
            ),
            Value::Array(entries) => (
                '[',
                ']',
                entries
                    .iter()
                    .map(|entry| self.fresh(entry, depth + 1))
                    .collect(),
            ),
            scalar => return scalar.to_string(),
        };
        match self.indent.filter(|_| !items.is_empty()) {
            None => format!("{open}{}{close}", items.join(self.comma())),
            Some(indent) => {
                let line = |depth| format!("{}{}", self.newline, indent.repeat(depth));
                let inner = line(depth + 1);
                format!(
                    "{open}{inner}{}{}{close}",
                    items.join(&format!(",{inner}")),
                    line(depth)
                )
            }
        }
    }
}
