//! Says where each value of the tree is written.

use super::outline::{Entry, Outline};
use crate::{document::Node, edit::spots::Spot};

pub fn in_yaml<'a>(text: &str, root: Node<'a>, spots: &mut Vec<Spot<'a>>) -> Option<()> {
    let outline = Outline::of(text)?;
    match outline.documents()[..] {
        [document] => add(&outline, outline.children(document), root, spots),
        _ => add(&outline, outline.documents(), root, spots),
    }
    Some(())
}

fn add<'a>(outline: &Outline, entries: Vec<&Entry>, parent: Node<'a>, spots: &mut Vec<Spot<'a>>) {
    let own_entries = entries.into_iter().filter(|entry| !entry.is_merge);
    for (entry, child) in own_entries.zip(parent.written_children()) {
        let (value, children) = (child.value, outline.children(entry));
        let end = match children.is_empty() {
            true => entry.end(),
            false => entry.head_end(),
        };
        let text = entry.start()..end;
        spots.push(Spot {
            value,
            parent,
            text,
        });
        add(outline, children, value, spots);
    }
}
