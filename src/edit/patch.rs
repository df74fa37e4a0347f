//! A patch that a person or an agent gave as text.

use std::fmt::Display;

use json_patch::jsonptr::PointerBuf;
use serde_json::{Value, json};

use super::{
    EditError,
    operations::{apply_patch, merge_patch},
};
use crate::{
    document::{Node, Tree, exact_text_of, parse_value},
    error::Error,
};

pub enum Patch {
    /// A JSON Merge Patch, RFC 7386.
    Merge(Value),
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
        let patch = patch.root().to_value();
        if serde_json::from_str::<Value>(&text).ok().as_ref() != Some(&patch) {
            return Err(malformed(
                &"it has half of a surrogate pair, or a key that serde_json reserves",
            ));
        }
        match patch {
            Value::Object(_) => Ok(Self::Merge(patch)),
            Value::Array(_) => serde_json::from_str(&patch.to_string())
                .map(Self::Operations)
                .map_err(|error| malformed(&error)),
            _ => Err(malformed(&"it is neither an object nor an array")),
        }
    }

    pub fn apply(&self, tree: &Tree) -> Result<Tree, EditError> {
        match self {
            Self::Merge(patch) => {
                check_lists(tree.root(), patch)?;
                merge_patch(tree, patch)
            }
            Self::Operations(operations) => apply_patch(tree, operations),
        }
    }
}

/// By the RFC, an object replaces a list whole. Whoever writes `{"3": {"done": true}}` means to
/// change one entry, and would lose them all.
fn check_lists(root: Node, patch: &Value) -> Result<(), EditError> {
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
fn replaced_list(old: Node, patch: &Value) -> Option<PointerBuf> {
    let changes = patch.as_object()?;
    if old.is_array() {
        return (!old.is_blank()).then(PointerBuf::new);
    }
    old.children().find_map(|field| {
        let name = field.name()?;
        let mut pointer = replaced_list(field.value, changes.get(&*name)?)?;
        pointer.push_front(name.into_owned());
        Some(pointer)
    })
}
