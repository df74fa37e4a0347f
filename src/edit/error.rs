//! Why a change cannot be made.

use crate::document::ParseError;

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    /// The document is not as the edit expects.
    #[error("{0}")]
    DoesNotFit(String),
    #[error("the change cannot be made without harm to the file's comments or layout")]
    Unsafe,
    /// The result is beyond the limits on a document.
    #[error(transparent)]
    Unreadable(#[from] ParseError),
}
