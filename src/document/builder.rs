//! Puts a new tree together from the parts of others.

use super::{Child, Kind, Node, ParseError, Tree};

/// Writes JSON text, and adds the commas. The layout does not matter: `edit::rewrite` gives the
/// result that of the file.
#[derive(Default)]
pub struct Builder {
    json: Vec<u8>,
}

impl Builder {
    pub fn with_capacity(bytes: usize) -> Self {
        Self {
            json: Vec::with_capacity(bytes),
        }
    }

    /// Starts an object or an array.
    pub fn open(&mut self, kind: Kind) {
        self.raw(if kind == Kind::Object { b"{" } else { b"[" });
    }

    pub fn close(&mut self, kind: Kind) {
        self.json
            .push(if kind == Kind::Object { b'}' } else { b']' });
    }

    /// Starts a field with the key of `child`. An entry of an array needs no start.
    pub fn key_of(&mut self, child: Child) {
        if let Some(key) = child.key {
            self.raw(key.raw());
            self.json.push(b':');
        }
    }

    pub fn key(&mut self, name: &str) {
        self.string(name);
        self.json.push(b':');
    }

    pub fn string(&mut self, text: &str) {
        self.raw(b"");
        // Writing to memory does not fail.
        serde_json::to_writer(&mut self.json, text).ok();
    }

    pub fn value(&mut self, value: Node) {
        self.raw(value.raw());
    }

    pub fn child(&mut self, child: Child) {
        self.key_of(child);
        self.value(child.value);
    }

    /// Adds a value that is JSON text already.
    pub fn raw(&mut self, json: &[u8]) {
        if !matches!(self.json.last(), None | Some(b'{' | b'[' | b':')) {
            self.json.push(b',');
        }
        self.json.extend_from_slice(json);
    }

    pub fn length(&self) -> usize {
        self.json.len()
    }

    pub fn truncate(&mut self, length: usize) {
        self.json.truncate(length);
    }

    pub fn into_json(self) -> Vec<u8> {
        self.json
    }

    pub fn finish(self) -> Result<Tree, ParseError> {
        Tree::parse(self.json.into())
    }
}
