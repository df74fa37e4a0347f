//! Reads TOML into compact JSON text.
//!
//! The `toml` crate's own tables take far more memory than the bound allows. So its parser checks
//! the syntax a piece at a time, and this module puts the values together.

mod errors;
mod events;
mod scalar;
mod tables;
#[cfg(test)]
mod tests;

use toml_parser::parser::{Event, EventKind};

use self::{
    events::Events,
    tables::{Conflict, Key, Place, Tables},
};
use super::{MAX_BYTES, MAX_DEPTH, ParseError};

/// Reading may take this many bytes of memory for each byte of text, and `SPARE_MEMORY` more.
const MEMORY_PER_BYTE: usize = 5;
const SPARE_MEMORY: usize = 3 << 20;
/// A key is copied more often than a value. This is for all parts of a dotted key together.
const MAX_KEY_BYTES: usize = 256 << 10;

/// The JSON object that a TOML text holds. Dates, `inf` and `nan` become strings, as written.
pub fn to_json(text: &str) -> Result<Vec<u8>, ParseError> {
    // Decoding a file can triple its size. This keeps every offset within 32 bits.
    if text.len() as u64 > 3 * MAX_BYTES {
        return Err(ParseError::TooLarge);
    }
    let mut reader = Reader {
        text,
        events: Events::new(text),
    };
    let tables = reader.document(MEMORY_PER_BYTE * text.len() + SPARE_MEMORY)?;
    let mut json = Vec::new();
    tables.write(&mut json);
    Ok(json)
}

/// In its methods, `room` is how many bytes of memory the part that is read may take.
struct Reader<'a> {
    text: &'a str,
    events: Events<'a>,
}

impl Reader<'_> {
    fn document(&mut self, room: usize) -> Result<Tables, ParseError> {
        let mut tables = Tables::default();
        let root = Place::root(1);
        let mut table = root;
        while let Some(event) = self.events.next()? {
            if event.kind() == EventKind::SimpleKey {
                self.field(event, &mut tables, table, room)?;
                continue;
            }
            let first = self.next_event()?;
            let path = self.path(first)?;
            let opened = if event.kind() == EventKind::ArrayTableOpen {
                tables.add_array_entry(root, &path)
            } else {
                tables.add_table(root, &path)
            };
            table = opened.map_err(|conflict| self.explain(conflict))?;
            check_depth(table.depth)?;
            self.check_room(&tables, room, event)?;
        }
        Ok(tables)
    }

    /// Reads `key = value` into `table`.
    fn field(
        &mut self,
        first: Event,
        tables: &mut Tables,
        table: Place,
        room: usize,
    ) -> Result<(), ParseError> {
        let path = self.path(first)?;
        let added = tables.add_field(table, &path);
        let parent = added.map_err(|conflict| self.explain(conflict))?;
        check_depth(parent.depth)?;
        let event = self.next_event()?;
        let room_left = room.saturating_sub(tables.index_memory());
        self.value(event, tables.value_buffer(), parent.depth + 1, room_left)?;
        self.check_room(tables, room, first)
    }

    /// Reads the parts of a dotted key, and the `=` or `]` after them.
    fn path(&mut self, first: Event) -> Result<Vec<Key>, ParseError> {
        let mut path = Vec::new();
        let mut event = first;
        while event.kind() == EventKind::SimpleKey {
            let start = first.span().start();
            if event.span().end() - start > MAX_KEY_BYTES {
                let cause = format!("a key of over {} KiB", MAX_KEY_BYTES >> 10);
                return Err(errors::malformed(&cause, self.text, start));
            }
            path.push(Key {
                json: scalar::key(self.text, event)?,
                at: event.span().start(),
            });
            check_depth(path.len())?;
            event = self.next_event()?;
        }
        Ok(path)
    }

    fn value(
        &mut self,
        first: Event,
        json: &mut Vec<u8>,
        depth: usize,
        room: usize,
    ) -> Result<(), ParseError> {
        match first.kind() {
            EventKind::ArrayOpen => self.array(json, depth, room),
            EventKind::InlineTableOpen => self.inline_table(json, depth, room),
            _ => scalar::write(self.text, first, json),
        }
    }

    fn array(&mut self, json: &mut Vec<u8>, depth: usize, room: usize) -> Result<(), ParseError> {
        check_depth(depth)?;
        json.push(b'[');
        let mut event = self.next_event()?;
        while event.kind() != EventKind::ArrayClose {
            self.value(event, json, depth + 1, room)?;
            event = self.next_event()?;
            if event.kind() != EventKind::ArrayClose {
                json.push(b',');
            }
        }
        json.push(b']');
        Ok(())
    }

    /// Nothing can be added to an inline table later, so its index lasts only until its `}`.
    fn inline_table(
        &mut self,
        json: &mut Vec<u8>,
        depth: usize,
        room: usize,
    ) -> Result<(), ParseError> {
        check_depth(depth)?;
        let room_left = room.saturating_sub(tables::COPIES_OF_JSON * json.len());
        let mut tables = Tables::default();
        let mut event = self.next_event()?;
        while event.kind() != EventKind::InlineTableClose {
            self.field(event, &mut tables, Place::root(depth), room_left)?;
            event = self.next_event()?;
        }
        tables.write(json);
        Ok(())
    }

    /// The next event of an expression that has begun.
    fn next_event(&mut self) -> Result<Event, ParseError> {
        let event = self.events.next()?;
        event.ok_or_else(|| errors::cut_short(self.text))
    }

    fn check_room(&self, tables: &Tables, room: usize, event: Event) -> Result<(), ParseError> {
        if tables.memory() <= room {
            return Ok(());
        }
        let cause = "too many keys or escapes for a file of this size to be read within the memory \
                     limit";
        Err(errors::malformed(cause, self.text, event.span().start()))
    }

    fn explain(&self, conflict: Conflict) -> ParseError {
        errors::defined_twice(&conflict.0.json, self.text, conflict.0.at)
    }
}

fn check_depth(depth: usize) -> Result<(), ParseError> {
    if depth > MAX_DEPTH {
        return Err(ParseError::TooDeep);
    }
    Ok(())
}
