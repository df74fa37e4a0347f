//! The one error type: what happened to which file, and what to type next.

use std::{fmt, io, path::Path};

use super::text;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    pub hint: String,
    /// Commands to choose from, which are printed under the hint, one a line.
    pub choices: Vec<String>,
    /// The kind of the I/O error behind this one, if any.
    pub cause: Option<io::ErrorKind>,
}

impl Error {
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            hint: hint.into(),
            choices: Vec::new(),
            cause: None,
        }
    }

    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        use io::ErrorKind::*;
        let hint = match cause.kind() {
            NotFound | NotADirectory | IsADirectory => "check the path",
            PermissionDenied => "check the owner and mode of the file and of its folder",
            ReadOnlyFilesystem => "mount the file system read-write",
            StorageFull | QuotaExceeded => "free some space on that disk",
            _ => "run `stateguard doctor`",
        };
        Self {
            cause: Some(cause.kind()),
            ..Self::new(
                format!("cannot {action} {}: {cause}", text::path(path)),
                hint,
            )
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}; {}",
            text::plain(&self.message),
            text::plain(&self.hint)
        )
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
