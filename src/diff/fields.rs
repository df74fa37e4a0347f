//! Has json-patch make the operations that turn the fields of one object into those of another.

use std::collections::HashMap;

use json_patch::PatchOperation;
use serde_json::{Map, Value};

use super::Operation;
use crate::document::{Child, Kind, Node};

/// A field as the old object and the new one have it.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub old: Option<Child<'a>>,
    pub new: Option<Child<'a>>,
}

/// The operation for each field. One that is an object on both sides, or an array on both, has none
/// of its own, since its children must be paired first.
pub fn operations<'a>(fields: &[Field<'a>]) -> Vec<Option<Operation<'a>>> {
    let old = object_of(fields.iter().filter_map(|field| field.old));
    let new = object_of(fields.iter().filter_map(|field| field.new));
    let patch = json_patch::diff(&old, &new);
    let mut by_name = HashMap::new();
    for operation in patch.iter() {
        if let Some(name) = operation.path().last() {
            by_name.insert(name.decoded().into_owned(), operation);
        }
    }
    let operation_of = |&Field { old, new }: &Field<'a>| {
        Some(match by_name.get(&*old.or(new)?.name()?)? {
            PatchOperation::Add(_) => Operation::Add(new?),
            PatchOperation::Remove(_) => Operation::Remove(old?),
            _ => Operation::Replace {
                old: old?.value,
                new: new?.value,
            },
        })
    };
    fields.iter().map(operation_of).collect()
}

fn object_of<'a>(fields: impl Iterator<Item = Child<'a>>) -> Value {
    fields
        .map(|field| (field.name().unwrap_or_default(), shallow(field.value)))
        .collect()
}

/// The value without its children.
pub fn shallow(value: Node) -> Value {
    match value.kind() {
        Kind::Object => Value::Object(Map::new()),
        Kind::Array => Value::Array(Vec::new()),
        _ => value.to_value(),
    }
}
