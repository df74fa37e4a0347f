//! Collects the keys of a document or an inline table, and writes them out as one JSON object.
//!
//! The parts of a table can be spread over the file, so nothing can be written before the end.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// The JSON of keys and values is in memory twice while it is written out.
pub const COPIES_OF_JSON: usize = 2;
/// An `Item`, and its share of the lookup table.
const MEMORY_PER_ITEM: usize = 20;
const ROOT: u32 = u32::MAX;

/// One part of a dotted key.
pub struct Key {
    /// The name as a JSON string, which is the same however the file quotes it.
    pub json: Vec<u8>,
    /// Its offset in the file.
    pub at: usize,
}

/// A key that is already defined in a way that rules out this use of it.
pub struct Conflict<'a>(pub &'a Key);

/// A table, and how deep it is in the document.
#[derive(Clone, Copy)]
pub struct Place {
    id: u32,
    pub depth: usize,
}

impl Place {
    pub fn root(depth: usize) -> Self {
        Self { id: ROOT, depth }
    }

    fn child(self, id: u32) -> Self {
        let depth = self.depth + 1;
        Self { id, depth }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Value,
    /// A table with a header of its own.
    Table,
    /// The `a` of `[a.b]`, which may still get a header.
    Implied,
    /// The `a` of `a.b = 1`, which may not.
    Dotted,
    ArrayOfTables,
}

struct Item {
    parent: u32,
    /// Where its key and then its value are in `Tables::json`. They end where the next item starts.
    start: u32,
    kind: Kind,
}

#[derive(Default)]
pub struct Tables {
    /// In the order of the file. An item's id is its index.
    items: Vec<Item>,
    json: Vec<u8>,
    /// Finds an item by its parent and key. An array's last table is found by the empty key.
    lookup: HashTable<u32>,
    hasher: RandomState,
}

impl Tables {
    /// Adds `[path]`.
    pub fn add_table<'a>(&mut self, root: Place, path: &'a [Key]) -> Result<Place, Conflict<'a>> {
        let Some((key, parents)) = path.split_last() else {
            return Ok(root);
        };
        let parent = self.descend(root, parents, Kind::Implied)?;
        let id = self.find_or_add(parent.id, &key.json, Kind::Implied);
        let item = &mut self.items[id as usize];
        if item.kind != Kind::Implied {
            return Err(Conflict(key));
        }
        item.kind = Kind::Table;
        Ok(parent.child(id))
    }

    /// Adds `[[path]]`.
    pub fn add_array_entry<'a>(
        &mut self,
        root: Place,
        path: &'a [Key],
    ) -> Result<Place, Conflict<'a>> {
        let Some((key, parents)) = path.split_last() else {
            return Ok(root);
        };
        let parent = self.descend(root, parents, Kind::Implied)?;
        let array = self.find_or_add(parent.id, &key.json, Kind::ArrayOfTables);
        if self.items[array as usize].kind != Kind::ArrayOfTables {
            return Err(Conflict(key));
        }
        if let Some(last) = self.find(array, b"") {
            let hash = self.hasher.hash_one((array, &b""[..]));
            if let Ok(entry) = self.lookup.find_entry(hash, |&id| id == last) {
                entry.remove();
            }
        }
        let entry = self.add(array, b"", Kind::Table);
        Ok(parent.child(array).child(entry))
    }

    /// Adds `path =`, and returns the table that holds its last part.
    pub fn add_field<'a>(&mut self, table: Place, path: &'a [Key]) -> Result<Place, Conflict<'a>> {
        let Some((key, parents)) = path.split_last() else {
            return Ok(table);
        };
        let parent = self.descend(table, parents, Kind::Dotted)?;
        if let Some(last_parent) = parents.last()
            && self.items[parent.id as usize].kind != Kind::Dotted
        {
            return Err(Conflict(last_parent));
        }
        if self.find(parent.id, &key.json).is_some() {
            return Err(Conflict(key));
        }
        self.add(parent.id, &key.json, Kind::Value);
        Ok(parent)
    }

    /// Where to append the value of the field that was just added.
    pub fn value_buffer(&mut self) -> &mut Vec<u8> {
        &mut self.json
    }

    pub fn index_memory(&self) -> usize {
        MEMORY_PER_ITEM * self.items.len()
    }

    /// About the most memory that it takes to hold all this and write it out.
    pub fn memory(&self) -> usize {
        self.index_memory() + COPIES_OF_JSON * self.json.len()
    }

    pub fn write(mut self, out: &mut Vec<u8>) {
        self.lookup = HashTable::new();
        let mut by_parent: Vec<u32> = (0..self.items.len() as u32).collect();
        by_parent.sort_unstable_by_key(|&id| (self.items[id as usize].parent, id));
        out.reserve(self.json.len() + 2 * self.items.len() + 2);
        self.write_children(ROOT, b"{}", &by_parent, out);
    }

    fn write_children(&self, id: u32, brackets: &[u8; 2], by_parent: &[u32], out: &mut Vec<u8>) {
        let parent_of = |child: &u32| self.items[*child as usize].parent;
        let first = by_parent.partition_point(|child| parent_of(child) < id);
        let children = by_parent[first..]
            .iter()
            .take_while(|child| parent_of(child) == id);
        out.push(brackets[0]);
        for (index, &child) in children.enumerate() {
            if index > 0 {
                out.push(b',');
            }
            out.extend_from_slice(json_of(&self.items, &self.json, child));
            match self.items[child as usize].kind {
                Kind::Value => {}
                Kind::ArrayOfTables => self.write_children(child, b"[]", by_parent, out),
                _ => self.write_children(child, b"{}", by_parent, out),
            }
        }
        out.push(brackets[1]);
    }

    /// Follows `path`, and adds the missing tables as `kind`.
    fn descend<'a>(
        &mut self,
        mut place: Place,
        path: &'a [Key],
        kind: Kind,
    ) -> Result<Place, Conflict<'a>> {
        for key in path {
            let id = self.find_or_add(place.id, &key.json, kind);
            place = place.child(id);
            match self.items[id as usize].kind {
                Kind::Value => return Err(Conflict(key)),
                Kind::Table if kind == Kind::Dotted => return Err(Conflict(key)),
                Kind::Table | Kind::Dotted => {}
                Kind::Implied => self.items[id as usize].kind = kind,
                Kind::ArrayOfTables => place = place.child(self.find_or_add(id, b"", Kind::Table)),
            }
        }
        Ok(place)
    }

    fn find_or_add(&mut self, parent: u32, key: &[u8], kind: Kind) -> u32 {
        self.find(parent, key)
            .unwrap_or_else(|| self.add(parent, key, kind))
    }

    fn find(&self, parent: u32, key: &[u8]) -> Option<u32> {
        // The closing quote of a key keeps it from matching the start of a longer one.
        let is_it = |&id: &u32| {
            self.items[id as usize].parent == parent
                && json_of(&self.items, &self.json, id).starts_with(key)
        };
        let hash = self.hasher.hash_one((parent, key));
        self.lookup.find(hash, is_it).copied()
    }

    fn add(&mut self, parent: u32, key: &[u8], kind: Kind) -> u32 {
        let id = self.items.len() as u32;
        self.items.push(Item {
            parent,
            start: self.json.len() as u32,
            kind,
        });
        if !key.is_empty() {
            self.json.extend_from_slice(key);
            self.json.push(b':');
        }
        let hash_of = |&id: &u32| {
            let key = leading_string(json_of(&self.items, &self.json, id));
            self.hasher.hash_one((self.items[id as usize].parent, key))
        };
        self.lookup.insert_unique(hash_of(&id), id, hash_of);
        id
    }
}

/// `"key":value` for a value, `"key":` for a table or an array, and nothing for an array's table.
fn json_of<'a>(items: &[Item], json: &'a [u8], id: u32) -> &'a [u8] {
    let next = items.get(id as usize + 1);
    let end = next.map_or(json.len(), |next| next.start as usize);
    &json[items[id as usize].start as usize..end]
}

fn leading_string(json: &[u8]) -> &[u8] {
    let mut at = 1;
    while let Some(&byte) = json.get(at) {
        match byte {
            b'"' => return &json[..=at],
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    json
}
