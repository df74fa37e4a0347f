//! The JSON text as it is written. It keeps to a limit of size, and can repeat anchored values.

use std::{collections::HashMap, io, ops::Range};

use crate::document::ParseError;

pub struct Output {
    json: Vec<u8>,
    /// What was written and then taken back. Aliases may still refer to parts of it.
    aside: Vec<u8>,
    /// How many more bytes may be written.
    room: usize,
    /// How many more bytes may be read again to merge maps, which keeps the time linear.
    rereads: usize,
    anchors: HashMap<usize, Anchor>,
    /// The anchors whose values are in `json`, in the order in which those end.
    anchors_in_json: Vec<usize>,
}

#[derive(Clone)]
struct Anchor {
    value: Range<usize>,
    is_aside: bool,
    /// The levels of nesting in the value.
    height: usize,
}

impl Output {
    pub fn new(limit: usize) -> Self {
        Self {
            json: Vec::new(),
            aside: Vec::new(),
            room: limit,
            rereads: limit,
            anchors: HashMap::new(),
            anchors_in_json: Vec::new(),
        }
    }

    pub fn length(&self) -> usize {
        self.json.len()
    }

    pub fn since(&self, start: usize) -> &[u8] {
        &self.json[start..]
    }

    pub fn aside(&self, range: Range<usize>) -> &[u8] {
        &self.aside[range]
    }

    pub fn into_json(self) -> Vec<u8> {
        self.json
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), ParseError> {
        spend(&mut self.room, bytes.len())?;
        self.json.extend_from_slice(bytes);
        Ok(())
    }

    pub fn write_string(&mut self, text: &str) -> Result<(), ParseError> {
        serde_json::to_writer(self, text).map_err(|_| ParseError::Expands)
    }

    /// Writes a comma if a value has just ended.
    pub fn separate(&mut self) -> Result<(), ParseError> {
        match self.json.last() {
            None | Some(b'{' | b'[' | b':' | b',') => Ok(()),
            Some(_) => self.write(b","),
        }
    }

    pub fn count_reread(&mut self, length: usize) -> Result<(), ParseError> {
        spend(&mut self.rereads, length)
    }

    /// Notes that the value from `start` on has this anchor, if it has one.
    pub fn note_anchor(&mut self, id: Option<usize>, start: usize, height: usize) {
        let Some(id) = id else { return };
        let anchor = Anchor {
            value: start..self.json.len(),
            is_aside: false,
            height,
        };
        self.anchors.insert(id, anchor);
        self.anchors_in_json.push(id);
    }

    /// Writes an anchor's value again and returns its height, or `None` if it has not ended yet.
    pub fn repeat(&mut self, id: usize) -> Result<Option<usize>, ParseError> {
        let Some(anchor) = self.anchors.get(&id).cloned() else {
            return Ok(None);
        };
        spend(&mut self.room, anchor.value.len())?;
        if anchor.is_aside {
            self.json.extend_from_slice(&self.aside[anchor.value]);
        } else {
            self.json.extend_from_within(anchor.value);
        }
        Ok(Some(anchor.height))
    }

    /// Takes back the bytes from `start` on, and the comma before them. Returns where they now are.
    pub fn set_aside(&mut self, start: usize) -> Range<usize> {
        let new_start = self.aside.len();
        self.aside.extend_from_slice(&self.json[start..]);
        self.json.truncate(start);
        self.json.pop_if(|last| *last == b',');
        while let Some(id) = self.anchors_in_json.last()
            && let Some(anchor) = self.anchors.get_mut(id)
            && anchor.value.start >= start
        {
            let moved_start = anchor.value.start - start + new_start;
            anchor.value = moved_start..moved_start + anchor.value.len();
            anchor.is_aside = true;
            self.anchors_in_json.pop();
        }
        new_start..self.aside.len()
    }

    /// Replaces the value from `start` on with a string of its JSON, unless it is a string.
    pub fn turn_into_string(&mut self, start: usize) -> Result<(), ParseError> {
        if self.since(start).starts_with(b"\"") {
            return Ok(());
        }
        // For a moment the value is there twice.
        spend(&mut self.room, self.json.len() - start)?;
        let moved = self.set_aside(start);
        self.separate()?;
        let aside = std::mem::take(&mut self.aside);
        let result = self.write_string(&String::from_utf8_lossy(&aside[moved]));
        self.aside = aside;
        result
    }
}

impl io::Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Output::write(self, bytes).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn spend(allowance: &mut usize, bytes: usize) -> Result<(), ParseError> {
    *allowance = allowance.checked_sub(bytes).ok_or(ParseError::Expands)?;
    Ok(())
}
