//! The one error type: what happened to which file, and what to type next.

mod hint;

use std::{fmt, io, path::Path};

use serde::{Serialize, Serializer};

pub use self::hint::{Hint, Reader};
use crate::text;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Hint,
    /// Commands to choose from, which are printed under the hint, one a line.
    pub choices: Vec<String>,
}

/// The differences between errors that some caller acts on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// A file, or a folder on the way to it, is not there.
    NotFound,
    /// This process may not write there, as in an agent's sandbox.
    ReadOnly,
    /// The system refused for another reason, such as a full disk.
    Io,
    Other,
}

impl Error {
    pub fn new(message: impl Into<String>, hint: impl Into<Hint>) -> Self {
        Self {
            kind: ErrorKind::Other,
            message: message.into(),
            hint: hint.into(),
            choices: Vec::new(),
        }
    }

    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        use io::ErrorKind::*;
        let hint = match cause.kind() {
            NotFound | NotADirectory | IsADirectory => "check the path".into(),
            PermissionDenied => "check the owner and mode of the file and of its folder".into(),
            ReadOnlyFilesystem => "mount the file system read-write".into(),
            StorageFull | QuotaExceeded => "free some space on that disk".into(),
            _ => "run " + Hint::stateguard("doctor"),
        };
        let kind = match cause.kind() {
            NotFound | NotADirectory => ErrorKind::NotFound,
            PermissionDenied | ReadOnlyFilesystem => ErrorKind::ReadOnly,
            _ => ErrorKind::Io,
        };
        let message = format!("cannot {action} {}: {cause}", text::path(path));
        Self {
            kind,
            ..Self::new(message, hint)
        }
    }

    pub fn is_io(&self) -> bool {
        self.kind != ErrorKind::Other
    }

    pub fn with_hint(self, hint: impl Into<Hint>) -> Self {
        let hint = hint.into();
        Self { hint, ..self }
    }

    /// Settles how the hint's commands are spelled, for a caller who knows which file they are about.
    pub fn for_reader(self, reader: &Reader) -> Self {
        let words = self.hint.render(reader);
        self.with_hint(words)
    }

    /// The message and the hint on one line, safe to print.
    pub fn render(&self, reader: &Reader) -> String {
        let hint = self.hint.render(reader);
        if hint.is_empty() {
            return text::plain(&self.message);
        }
        text::plain(&format!("{}; {hint}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(&Reader::default()))
    }
}

/// In JSON, an error is one sentence.
impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Names the action and the file in a system error: `fs::read(path).cannot("read", path)`.
pub trait IoContext<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io(action, path, &cause))
    }
}
