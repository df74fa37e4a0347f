//! An agent's settings file in JSON, TOML or YAML, edited so that comments and layout stay.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::{
    document::{Document, Format, Node, Tree, child},
    edit::{self, EditError},
};

pub struct Settings {
    document: Document,
}

impl Settings {
    /// `text` is empty for a file that does not exist.
    pub fn parse(file: &Path, text: &str) -> Result<Self, EditError> {
        let is_blank = text.trim_start_matches('\u{feff}').trim().is_empty();
        let document = match Format::of_path(file) {
            Format::Json if is_blank => Document::with_comments("{}\n".into())?,
            Format::Json => Document::with_comments(text.to_owned().into())?,
            other => Document::read(other, text.to_owned().into())?,
        };
        if !document.root().is_object() {
            let cause = "it is a list, and has no keys";
            return Err(EditError::DoesNotFit(cause.into()));
        }
        Ok(Self { document })
    }

    pub fn get(&self, pointer: &str) -> Option<Node<'_>> {
        self.document.root().pointer(pointer)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.document.bytes()).into_owned()
    }

    /// Whether it has no comments, and no keys but some of these.
    pub fn holds_only(&self, keys: &Map<String, Value>) -> bool {
        let is_listed = |name: &str, value: Node| keys.get(name) == Some(&value.to_value());
        let mut fields = self.document.root().children();
        !self.document.may_have_comments()
            && fields.all(|field| is_listed(&field.name().unwrap_or_default(), field.value))
    }

    /// Sets the value at `pointer`, and makes any tables above it that are missing.
    pub fn set(&mut self, pointer: &str, value: &Value) -> Result<(), EditError> {
        let (parent, key) = pointer.rsplit_once('/').unwrap_or_default();
        match self.get(parent) {
            None => return self.set(parent, &json!({ key: value })),
            Some(table) if table.is_object() || self.get(pointer).is_some() => {}
            Some(_) => return Err(is_not(parent, "an object")),
        }
        let tree = edit::set(self.document.tree(), pointer, value.to_string().as_bytes())?;
        self.change_to(&tree)
    }

    /// Adds an entry at the start or the end of the list at `pointer`, which is made if need be.
    pub fn add_to(&mut self, pointer: &str, entry: Value, first: bool) -> Result<(), EditError> {
        let Some(list) = self.get(pointer) else {
            return self.set(pointer, &json!([entry]));
        };
        // Settings that take a list of strings also take one string by itself.
        if entry.is_string() && list.as_str().is_some() {
            self.set(pointer, &json!([list.to_value()]))?;
        } else if !list.is_array() {
            return Err(is_not(pointer, "an array"));
        }
        let place = child(pointer, if first { "0" } else { "-" });
        let patch = json!([{ "op": "add", "path": place, "value": entry }]);
        let operations: Vec<_> = serde_json::from_value(patch).map_err(|_| EditError::Unsafe)?;
        let tree = edit::apply_patch(self.document.tree(), &operations)?;
        self.change_to(&tree)
    }

    /// Removes the value at `pointer`, and any group, list or table that held nothing else.
    pub fn remove(&mut self, mut pointer: &str) -> Result<(), EditError> {
        while let Some((parent, _)) = pointer.rsplit_once('/')
            && !parent.is_empty()
            && self
                .get(parent)
                .is_some_and(|holder| self.holds_one_thing(holder))
        {
            pointer = parent;
        }
        let tree = edit::remove(self.document.tree(), pointer)?;
        self.change_to(&tree)
    }

    /// A group's `matcher` does not count as a thing, but a comment keeps the holder.
    fn holds_one_thing(&self, holder: Node) -> bool {
        let contents = holder
            .children()
            .filter(|child| child.name().as_deref() != Some("matcher"));
        // Only in JSON does a value's place in the tree give its place in the text.
        let has_comments =
            self.document.format().is_json() && self.document.has_comments_in(holder);
        contents.count() == 1 && !has_comments
    }

    fn change_to(&mut self, tree: &Tree) -> Result<(), EditError> {
        self.document = edit::rewrite(&self.document, tree.root())?;
        Ok(())
    }
}

fn is_not(pointer: &str, kind: &str) -> EditError {
    let key = pointer.trim_start_matches('/').replace('/', ".");
    EditError::DoesNotFit(format!("its `{key}` is not {kind}"))
}
