//! Changes a few values of a tree.

use std::collections::BTreeMap;

use crate::document::{Builder, Node, Tree};

/// New JSON for some values, by their offsets. With nothing, the value goes.
#[derive(Default)]
pub struct Replacements(BTreeMap<usize, Option<Vec<u8>>>);

impl Replacements {
    pub fn set(&mut self, value: Node, json: impl Into<Vec<u8>>) {
        self.0.insert(value.span().start, Some(json.into()));
    }

    pub fn remove(&mut self, value: Node) {
        self.0.insert(value.span().start, None);
    }

    pub fn applied_to(&self, tree: &Tree) -> Tree {
        if self.0.is_empty() {
            return tree.clone();
        }
        let mut json = Builder::default();
        self.write(tree.root(), &mut json);
        built(json.into_json(), tree)
    }

    fn write(&self, value: Node, json: &mut Builder) {
        if self.0.range(value.span()).next().is_none() {
            return json.value(value);
        }
        json.open(value.kind());
        for child in value.children() {
            match self.0.get(&child.value.span().start) {
                Some(None) => {}
                Some(Some(new)) => {
                    json.key_of(child);
                    json.raw(new);
                }
                None => {
                    json.key_of(child);
                    self.write(child.value, json);
                }
            }
        }
        json.close(value.kind());
    }
}

/// The tree of JSON that was put together from the parts of others. Those are valid, so this fails
/// only if a moved part is now too deep, and then `former` stays.
pub fn built(json: Vec<u8>, former: &Tree) -> Tree {
    Tree::parse(json.into()).unwrap_or_else(|_| former.clone())
}
