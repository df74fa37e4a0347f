//! Writes a new tree in the layout of an old TOML text. What did not change keeps its bytes.

mod lines;
mod spacing;
mod tables;
#[cfg(test)]
mod tests;
mod values;

use toml_edit::DocumentMut;

use super::EditError;
use crate::document::{MAX_TOML_BYTES, Node, ParseError, Tree, toml::to_json};

/// `text`, whose tree is `old`, changed to hold `new`.
pub fn rewrite(text: &str, old: Node, new: Node) -> Result<String, EditError> {
    // As JSON, a text is at most a few times as long. This refuses the rest before it takes memory.
    if new.raw().len() as u64 > 4 * MAX_TOML_BYTES {
        return Err(ParseError::TooLargeForToml.into());
    }
    let result = edited(text, old, new).ok_or(EditError::Unsafe)?;
    let tree = match to_json(&result) {
        Err(error) if error.is_over_a_limit() => return Err(error.into()),
        json => Tree::parse(json.map_err(|_| EditError::Unsafe)?.into())?,
    };
    let holds_new = tree.root().has_same_value(new);
    holds_new.then_some(result).ok_or(EditError::Unsafe)
}

fn edited(text: &str, old: Node, new: Node) -> Option<String> {
    let (heading, body) = lines::split_heading(text);
    let mut document: DocumentMut = body.parse().ok()?;
    // `toml_edit` gathers scattered dotted keys, and spells a table's name the same way everywhere.
    // That would change lines that nobody asked to change.
    if !new.is_object() || !document.to_string().lines().eq(body.lines()) {
        return None;
    }
    tables::update(document.as_table_mut(), old, new)?;
    let edited = [heading, document.to_string().trim_start_matches('\n')].concat();
    Some(lines::restore(text, &edited))
}
