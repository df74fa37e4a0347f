//! JSON Patch (RFC 6902) and JSON Merge Patch (RFC 7396), applied to a tree.
//!
//! json-patch applies them only to a full `Value`, which can take a hundred times the memory of the
//! file. A property test checks that these give the same results as that crate.

use json_patch::{
    PatchErrorKind, PatchOperation,
    jsonptr::{Pointer, Token},
};
use serde_json::Value;

use super::EditError;
use crate::{
    diff::{Matching, Pairing},
    document::{Builder, Kind, MAX_BYTES, Node, ParseError, Tree},
    policy::Pattern,
};

impl From<PatchErrorKind> for EditError {
    fn from(kind: PatchErrorKind) -> Self {
        Self::DoesNotFit(kind.to_string())
    }
}

/// Each operation takes one pass over the document.
pub fn apply_patch(tree: &Tree, operations: &[PatchOperation]) -> Result<Tree, EditError> {
    let mut tree = tree.clone();
    for (index, operation) in operations.iter().enumerate() {
        tree = apply_operation(tree, operation).map_err(|error| match error {
            EditError::DoesNotFit(cause) => EditError::DoesNotFit(format!(
                "operation '/{index}' failed at path '{}': {cause}",
                operation.path()
            )),
            other => other,
        })?;
    }
    Ok(tree)
}

fn apply_operation(tree: Tree, operation: &PatchOperation) -> Result<Tree, EditError> {
    let json = |value: &Value| value.to_string().into_bytes();
    let at = |path: &Pointer| {
        tree.root()
            .pointer(path.as_str())
            .ok_or(PatchErrorKind::InvalidPointer)
    };
    let source = |path: &Pointer| at(path).map_err(|_| PatchErrorKind::InvalidFromPointer);
    match operation {
        PatchOperation::Add(add) => insert(&tree, &add.path, &json(&add.value)),
        PatchOperation::Remove(removal) => remove(&tree, removal.path.as_str()),
        PatchOperation::Replace(replace) => splice(at(&replace.path)?, &json(&replace.value)),
        PatchOperation::Copy(copy) => insert(&tree, &copy.path, source(&copy.from)?.raw()),
        PatchOperation::Move(step) => {
            if step.path != step.from && step.path.starts_with(&step.from) {
                return Err(PatchErrorKind::CannotMoveInsideItself.into());
            }
            let value = source(&step.from)?;
            if step.from.is_root() {
                return Ok(tree.clone());
            }
            insert(&remove(&tree, step.from.as_str())?, &step.path, value.raw())
        }
        PatchOperation::Test(test) => {
            if !at(&test.path)?.has_same_value(Tree::of(&test.value)?.root()) {
                return Err(PatchErrorKind::TestFailed.into());
            }
            Ok(tree.clone())
        }
    }
}

/// Replaces the value at `pointer` with this JSON, or adds it. `-` adds to the end of an array.
pub fn set(tree: &Tree, pointer: &str, json: &[u8]) -> Result<Tree, EditError> {
    match tree.root().pointer(pointer) {
        Some(old) => splice(old, json),
        None => insert(tree, parse(pointer)?, json),
    }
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

pub fn remove(tree: &Tree, pointer: &str) -> Result<Tree, EditError> {
    let (parent, _) = parent_of(tree, parse(pointer)?)?;
    let removed = tree
        .root()
        .pointer(pointer)
        .ok_or(PatchErrorKind::InvalidPointer)?;
    let mut json = Builder::default();
    json.open(parent.kind());
    for child in parent
        .children()
        .filter(|child| child.value.span() != removed.span())
    {
        json.child(child);
    }
    json.close(parent.kind());
    splice(parent, &json.into_json())
}

/// The `add` operation: in an array the later entries make room, and in an object a field is set.
fn insert(tree: &Tree, pointer: &Pointer, value: &[u8]) -> Result<Tree, EditError> {
    if pointer.is_root() {
        return splice(tree.root(), value);
    }
    let (parent, last) = parent_of(tree, pointer)?;
    if let Some(old) = parent.get(&last.decoded()) {
        return splice(old, value);
    }
    let mut index = parent.children().count();
    if parent.is_array() {
        let wanted = last
            .to_index()
            .ok()
            .and_then(|wanted| wanted.for_len_incl(index).ok());
        index = wanted.ok_or(PatchErrorKind::InvalidPointer)?;
    }
    let mut json = Builder::default();
    let mut children = parent.children();
    json.open(parent.kind());
    children
        .by_ref()
        .take(index)
        .for_each(|child| json.child(child));
    if parent.is_object() {
        json.key(&last.decoded());
    }
    json.raw(value);
    children.for_each(|child| json.child(child));
    json.close(parent.kind());
    splice(parent, &json.into_json())
}

fn parse(pointer: &str) -> Result<&Pointer, PatchErrorKind> {
    Pointer::parse(pointer).map_err(|_| PatchErrorKind::InvalidPointer)
}

fn parent_of<'a>(
    tree: &'a Tree,
    pointer: &'a Pointer,
) -> Result<(Node<'a>, Token<'a>), PatchErrorKind> {
    let (parent, last) = pointer.split_back().ok_or(PatchErrorKind::InvalidPointer)?;
    let parent = tree
        .root()
        .pointer(parent.as_str())
        .filter(|parent| parent.is_container());
    Ok((parent.ok_or(PatchErrorKind::InvalidPointer)?, last))
}

/// The tree of `old`, with this JSON in its place.
fn splice(old: Node, json: &[u8]) -> Result<Tree, EditError> {
    let (whole, span) = (old.tree().json(), old.span());
    // A later operation may shrink it again, but repeated copies must not grow it without end.
    if (whole.len() - span.len() + json.len()) as u64 > 2 * MAX_BYTES {
        return Err(ParseError::TooLarge.into());
    }
    Ok(Tree::parse(
        [&whole[..span.start], json, &whole[span.end..]]
            .concat()
            .into(),
    )?)
}

pub fn merge_patch(tree: &Tree, patch: Node) -> Result<Tree, EditError> {
    let mut json = Builder::default();
    merge_into(&mut json, Some(tree.root()), patch);
    Ok(json.finish()?)
}

fn merge_into(json: &mut Builder, old: Option<Node>, patch: Node) {
    if !patch.is_object() {
        return json.value(patch);
    }
    let fields = old
        .filter(|old| old.is_object())
        .map(|old| Pairing::new(old, patch, Matching::Content));
    json.open(Kind::Object);
    if let Some(fields) = &fields {
        for (field, partner) in fields.pairs() {
            match partner.map(|index| fields.right_child(index).value) {
                None => json.child(field),
                Some(change) if change.kind() == Kind::Null => {}
                Some(change) => {
                    json.key_of(field);
                    merge_into(json, Some(field.value), change);
                }
            }
        }
    }
    for (index, change) in patch.children().enumerate() {
        let is_new = fields
            .as_ref()
            .is_none_or(|fields| !fields.is_right_paired(index));
        if is_new && change.value.kind() != Kind::Null {
            json.key_of(change);
            merge_into(json, None, change.value);
        }
    }
    json.close(Kind::Object);
}
