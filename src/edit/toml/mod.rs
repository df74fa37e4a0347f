//! Writes a new tree in the layout of an old TOML text. What did not change keeps its bytes.

mod lines;
mod spacing;
mod tables;
#[cfg(test)]
mod tests;
mod values;

use toml_edit::DocumentMut;

use crate::{
    diff::{Matching, Pairing},
    document::{Node, Tree, toml::to_json},
};

/// The longest text that is edited. `toml_edit` takes about 70 times the size of an ordinary text,
/// and that must fit in the fixed part of the memory bound.
pub const MAX_EDITED_BYTES: usize = 64 << 10;
/// Deep tables take up to 500 times their size, so the two trees are held to an estimate too.
const MAX_MEMORY: usize = 10 << 20;

/// `text`, whose tree is `old`, changed to hold `new`. `None` if that cannot be done safely.
pub fn rewrite(text: &str, old: Node, new: Node) -> Option<String> {
    if old.raw() == new.raw() {
        return Some(text.to_owned());
    }
    if text.len() > MAX_EDITED_BYTES || !new.is_object() {
        return None;
    }
    if memory_for(old, 0).saturating_add(memory_for(new, 0)) > MAX_MEMORY {
        return None;
    }
    let (heading, body) = lines::split_heading(text);
    let mut document: DocumentMut = body.parse().ok()?;
    // `toml_edit` gathers scattered dotted keys, and spells a table's name the same way everywhere.
    // That would change lines that nobody asked to change.
    if !document.to_string().lines().eq(body.lines()) {
        return None;
    }
    tables::update(document.as_table_mut(), old, new)?;
    let edited = document.to_string();
    drop(document);

    let result = lines::restore(text, &[heading, edited.trim_start_matches('\n')].concat());
    let tree = Tree::parse(to_json(&result).ok()?.into()).ok()?;
    tree.root().has_same_value(new).then_some(result)
}

/// Each child of `new`, with the index of the child of `old` whose layout it gets.
fn pair<'a>(old: Node<'a>, new: Node<'a>) -> Pairing<'a> {
    let mut pairing = Pairing::new(old, new, Matching::ContentOrPlace).reversed();
    if old.is_array() && pairing.left_count() == pairing.right_count() {
        // An entry whose id was changed counts as another one, but should not lose its comments.
        let place = |index, _| Some(index as u64);
        pairing.join_where(place, place);
    }
    pairing
}

/// About how many bytes `toml_edit` takes for a value. It copies the keys that lead to a table or a
/// field when it writes one, and `path` is what those take.
fn memory_for(node: Node, path: usize) -> usize {
    const PER_TABLE: usize = 1000;
    const PER_VALUE: usize = 300;
    const PER_KEY: usize = 100;
    let own = if node.is_object() {
        PER_TABLE + path
    } else if node.is_array() {
        PER_VALUE
    } else {
        PER_VALUE + 4 * node.raw().len()
    };
    node.children().fold(own, |sum, child| {
        let memory = match child.key {
            Some(key) => {
                let inner_path = path + PER_KEY + 2 * key.raw().len();
                memory_for(child.value, inner_path).saturating_add(path)
            }
            None => memory_for(child.value, path),
        };
        sum.saturating_add(memory)
    })
}
