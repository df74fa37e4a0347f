//! Writes a diff as the JSON of RFC 6902: whole for a command's output, and clipped and without
//! secrets for the journal.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize, Serializer, ser::SerializeSeq};
use serde_json::{Value, value::RawValue};

use super::{Change, Diff, Operation};
use crate::{
    document::{HIDDEN, Masked, Node, Step, Tree},
    text::clip,
};

/// The most that a patch takes up in a journal entry.
const STORED_BYTES: usize = 4096;
/// How much is stored of a value that does not fit, and of a path.
const ABRIDGED_BYTES: usize = 200;

#[derive(Serialize)]
struct Written<V> {
    op: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<V>,
}

impl<'a> Written<Node<'a>> {
    fn of(change: Change<'a, '_>) -> Option<Self> {
        let path = &change.location.patch;
        let written = |op, value| Self {
            op,
            from: None,
            path: path.to_string(),
            value,
        };
        Some(match change.operation {
            Operation::Add(child) => written("add", Some(child.value)),
            Operation::Remove(_) => written("remove", None),
            Operation::Replace { new, .. } => written("replace", Some(new)),
            Operation::Move { to, .. } => {
                let mut destination = path.clone();
                destination.pop();
                destination.push(Step::Index(to));
                Self {
                    op: "move",
                    from: Some(path.to_string()),
                    path: destination.to_string(),
                    value: None,
                }
            }
            Operation::Within { .. } => return None,
        })
    }

    fn masked(self) -> Written<Masked<'a>> {
        Written {
            op: self.op,
            from: self.from,
            path: self.path,
            value: self.value.map(Masked),
        }
    }
}

impl Written<Masked<'_>> {
    /// Its JSON, or nothing if that is longer than `room`.
    fn within(&self, room: usize) -> Option<String> {
        let mut buffer = std::io::Cursor::new([0; STORED_BYTES]);
        serde_json::to_writer(&mut buffer, self).ok()?;
        let json = &buffer.get_ref()[..buffer.position() as usize];
        (json.len() <= room).then(|| String::from_utf8_lossy(json).into_owned())
    }

    /// Its JSON with the start of the value, as a string, in the place of the value.
    fn abridged(&self) -> String {
        let abridged = Written {
            op: self.op,
            from: self.from.as_deref().map(|from| clip(from, ABRIDGED_BYTES)),
            path: clip(&self.path, ABRIDGED_BYTES),
            value: self.value.map(|value| value.abridged(ABRIDGED_BYTES)),
        };
        serde_json::to_string(&abridged).unwrap_or_default()
    }
}

impl Serialize for Diff<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut operations = serializer.serialize_seq(None)?;
        let mut result = Ok(());
        self.try_for_each(|change| {
            if let Some(written) = Written::of(change) {
                result = operations.serialize_element(&written);
            }
            if result.is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        result?;
        operations.end()
    }
}

/// Collects the first operations of a diff, as many as a journal entry holds.
#[derive(Default)]
pub struct ClippedPatch {
    /// The operations so far, with commas between them.
    operations: String,
    is_clipped: bool,
    is_full: bool,
    losses: usize,
}

impl ClippedPatch {
    pub fn of(diff: Diff) -> Self {
        let mut patch = Self::default();
        diff.try_for_each(|change| {
            patch.add(change);
            if patch.is_full {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        patch
    }

    pub fn add(&mut self, change: Change) {
        self.losses += usize::from(matches!(
            change.operation,
            Operation::Remove(_) | Operation::Replace { .. }
        ));
        if self.is_full {
            return;
        }
        let Some(written) = Written::of(change).map(Written::masked) else {
            return;
        };
        let room = STORED_BYTES.saturating_sub(self.operations.len() + "[,]".len());
        let json = written.within(room).unwrap_or_else(|| {
            self.is_clipped = true;
            written.abridged()
        });
        if json.len() > room {
            self.is_full = true;
            return;
        }
        self.is_clipped |= json.contains(HIDDEN);
        if !self.operations.is_empty() {
            self.operations.push(',');
        }
        self.operations += &json;
    }

    /// How many of the operations that it was given remove or replace something.
    pub fn losses(&self) -> usize {
        self.losses
    }

    /// Whether operations were left out, or values cut short or hidden, so that it cannot be
    /// applied.
    pub fn is_clipped(&self) -> bool {
        self.is_clipped
    }

    pub fn stored(&self) -> Option<StoredPatch> {
        RawValue::from_string(format!("[{}]", self.operations))
            .ok()
            .map(StoredPatch)
    }
}

/// A patch as the journal has it. It is kept as text, since most readers of an entry never use it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredPatch(Box<RawValue>);

impl StoredPatch {
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    pub fn to_value(&self) -> Value {
        let tree = Tree::parse(self.0.get().to_owned().into());
        tree.map(|tree| tree.root().to_value()).unwrap_or_default()
    }
}

impl PartialEq for StoredPatch {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}
