//! Writes a new tree in the layout of an old YAML text. What did not change keeps its bytes.
//!
//! `outline` finds where the old entries stand, `plan` says what becomes of each, and `block` and
//! `flow` copy or replace them. The yaml-edit crate keeps a node for each token, which is far
//! beyond the bound on memory.

mod block;
mod flow;
mod lines;
mod outline;
mod output;
mod plan;
mod scalar;
mod spots;
#[cfg(test)]
mod tests;

pub use self::spots::in_yaml;
use self::{block::BlockWriter, outline::Outline, output::MultiLine};
use crate::document::{Node, Tree, yaml::to_json};

/// `text`, whose tree is `old`, changed to hold `new`. `None` if that cannot be done safely.
pub fn rewrite(text: &str, old: Node, new: Node) -> Option<String> {
    if old.raw() == new.raw() {
        return Some(text.to_owned());
    }
    if !new.is_container() {
        return None;
    }
    // A new block scalar swallows any comments below it that are indented as far as it is. The
    // second try avoids that.
    for multi_line in [MultiLine::Block, MultiLine::Quoted] {
        let edited = edit(text, old, new, multi_line)?;
        if holds(&edited, new) {
            return Some(edited);
        }
    }
    None
}

fn edit(text: &str, old: Node, new: Node, multi_line: MultiLine) -> Option<String> {
    let outline = Outline::of(text)?;
    BlockWriter::new(&outline, multi_line).write_file(old, new)
}

fn holds(text: &str, value: Node) -> bool {
    let tree = to_json(text).and_then(|json| Tree::parse(json.into()));
    tree.is_ok_and(|tree| tree.root().has_same_value(value))
}
