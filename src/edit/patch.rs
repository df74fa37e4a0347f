//! A patch that a person or an agent gave as text.

use std::fmt::Display;

use json_patch::jsonptr::PointerBuf;
use serde_json::{Value, json};

use super::{
    EditError,
    operations::{apply_patch, merge_patch},
};
use crate::{
    diff::{Matching, Pairing},
    document::{Kind, Node, Tree, exact_text_of, parse_value},
    error::Error,
    text,
};

pub enum Patch {
    /// A JSON Merge Patch, RFC 7386.
    Merge(Tree),
    /// A JSON Patch, RFC 6902.
    Operations(json_patch::Patch),
}

impl Patch {
    /// `file` is the name of the file that the patch is for, which an error repeats.
    pub fn parse(bytes: &[u8], file: &str) -> Result<Self, Error> {
        let malformed = |cause: &dyn Display| {
            let cause = cause.to_string().replace("the file", "it");
            Error::new(
                format!("cannot read the patch for {file}: {cause}"),
                "give a JSON object to merge, or an array of JSON Patch operations",
            )
        };
        let text = exact_text_of(bytes).ok_or_else(|| malformed(&"it is not UTF-8"))?;
        let patch = parse_value(bytes).map_err(|error| malformed(&error))?;
        // Refuse a patch that serde_json reads differently from our parser, since other programs
        // would also misread or reject it.
        let strictly_read = serde_json::from_str::<Value>(&text).ok();
        if strictly_read != Some(patch.root().to_value()) {
            return Err(malformed(
                &"it has half of a surrogate pair, or a key that serde_json reserves",
            ));
        }
        match patch.root().kind() {
            Kind::Object => Ok(Self::Merge(patch)),
            Kind::Array => serde_json::from_str(&text::json(&patch.root()))
                .map(Self::Operations)
                .map_err(|error| malformed(&error)),
            _ => Err(malformed(&"it is neither an object nor an array")),
        }
    }

    pub fn apply(&self, tree: &Tree) -> Result<Tree, EditError> {
        match self {
            Self::Merge(patch) => {
                check_lists(tree.root(), patch.root())?;
                merge_patch(tree, &patch.root().to_value())
            }
            Self::Operations(operations) => apply_patch(tree, operations),
        }
    }
}

/// By the RFC, an object replaces a list whole. Whoever writes `{"3": {"done": true}}` means to
/// change one entry, and would lose them all.
fn check_lists(root: Node, patch: Node) -> Result<(), EditError> {
    let (place, pointer) = if root.is_array() {
        ("it".to_owned(), String::new())
    } else if let Some(pointer) = replaced_list(root, patch) {
        (pointer.to_string(), pointer.to_string())
    } else {
        return Ok(());
    };
    let example = json!([{ "op": "add", "path": format!("{pointer}/-"), "value": "new" }]);
    Err(EditError::DoesNotFit(format!(
        "{place} is a list, and an object would replace all of it; use a JSON Patch, such as {example}"
    )))
}

/// The first list with entries for which the patch has an object.
fn replaced_list(old: Node, patch: Node) -> Option<PointerBuf> {
    if !patch.is_object() {
        return None;
    }
    if old.is_array() && old.children().next().is_some() {
        return Some(PointerBuf::new());
    }
    if !old.is_object() {
        return None;
    }
    let fields = Pairing::new(old, patch, Matching::Content);
    for (field, partner) in fields.pairs() {
        let Some(index) = partner else { continue };
        if let Some(mut pointer) = replaced_list(field.value, fields.right_child(index).value) {
            pointer.push_front(field.name()?.into_owned());
            return Some(pointer);
        }
    }
    None
}
