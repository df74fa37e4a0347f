//! Changes a tree with json-patch. That crate fills the place of a removed key with the object's
//! last one, so the order of keys is looked after here.

use json_patch::{
    AddOperation, PatchOperation, RemoveOperation, ReplaceOperation,
    jsonptr::{Pointer, PointerBuf},
};
use serde_json::Value;

use super::EditError;
use crate::{
    document::{MAX_DEPTH, ParseError, Tree},
    policy::Pattern,
};

/// A patch may copy this many bytes more than the file has. Each copy can double the file, so a
/// short patch could otherwise fill the memory.
const SPARE_COPIED_BYTES: usize = 1 << 20;

/// Applies a JSON Patch, RFC 6902.
pub fn apply_patch(tree: &Tree, operations: &[PatchOperation]) -> Result<Tree, EditError> {
    let mut root = tree.root().to_value();
    let mut room = tree.json().len() + SPARE_COPIED_BYTES;
    for (index, operation) in operations.iter().enumerate() {
        // Together with the check of each source, this keeps a value shallow enough for the stack.
        if operation.path().count() > MAX_DEPTH {
            return Err(ParseError::TooDeep.into());
        }
        let source = |from: &Pointer| Tree::of(&root.pointer(from.as_str()));
        match operation {
            PatchOperation::Copy(copy) => {
                let rest = room.checked_sub(source(&copy.from)?.json().len());
                let cause = "it copies over 1 MiB more than the file holds";
                room = rest.ok_or_else(|| EditError::DoesNotFit(cause.into()))?;
            }
            PatchOperation::Move(step) if step.from != step.path => {
                source(&step.from)?;
                put_last(&mut root, &step.from);
            }
            PatchOperation::Remove(removal) => _ = put_last(&mut root, &removal.path),
            _ => {}
        }
        json_patch::patch_unsafe(&mut root, std::slice::from_ref(operation)).map_err(
            |mut error| {
                error.operation = index;
                EditError::DoesNotFit(error.to_string())
            },
        )?;
    }
    Ok(Tree::of(&root)?)
}

/// Makes a field the last of its object, so that removing it moves no other.
fn put_last(root: &mut Value, field: &Pointer) -> Option<()> {
    let (parent, key) = field.split_back()?;
    let fields = root.pointer_mut(parent.as_str())?.as_object_mut()?;
    let (key, value) = fields.shift_remove_entry(key.decoded().as_ref())?;
    fields.insert(key, value);
    Some(())
}

/// Applies a JSON Merge Patch, RFC 7396.
pub fn merge_patch(tree: &Tree, patch: &Value) -> Result<Tree, EditError> {
    let mut root = tree.root().to_value();
    remove_in_order(&mut root, patch);
    json_patch::merge(&mut root, patch);
    Ok(Tree::of(&root)?)
}

fn remove_in_order(value: &mut Value, patch: &Value) {
    let Some(fields) = value.as_object_mut() else {
        return;
    };
    fields.retain(|key, value| {
        let change = patch.get(key);
        change.inspect(|change| remove_in_order(value, change));
        change != Some(&Value::Null)
    });
}

/// Replaces the value at `pointer` with this JSON, or adds it. `-` adds to the end of an array.
pub fn set(tree: &Tree, pointer: &str, json: &[u8]) -> Result<Tree, EditError> {
    let path = parse(pointer)?;
    let value = Tree::parse(json.to_vec().into())?.root().to_value();
    let operation = match tree.root().pointer(pointer) {
        Some(_) => PatchOperation::Replace(ReplaceOperation { path, value }),
        None => PatchOperation::Add(AddOperation { path, value }),
    };
    apply_patch(tree, &[operation])
}

pub fn remove(tree: &Tree, pointer: &str) -> Result<Tree, EditError> {
    let path = parse(pointer)?;
    apply_patch(tree, &[PatchOperation::Remove(RemoveOperation { path })])
}

/// Replaces each match of the pattern with this JSON.
pub fn replace_all(tree: &Tree, pattern: &Pattern, json: &[u8]) -> Result<Tree, EditError> {
    let (mut new, mut copied) = (Vec::new(), 0);
    pattern.for_each_match(tree.root(), &mut |_, old| {
        new.extend_from_slice(&tree.json()[copied..old.span().start]);
        new.extend_from_slice(json);
        copied = old.span().end;
    });
    new.extend_from_slice(&tree.json()[copied..]);
    Ok(Tree::parse(new.into())?)
}

fn parse(pointer: &str) -> Result<PointerBuf, EditError> {
    PointerBuf::parse(pointer).map_err(|error| EditError::DoesNotFit(error.to_string()))
}
