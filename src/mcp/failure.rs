//! Why a tool did not do what was asked.

use crate::{
    error::{Error, Reader},
    text::plain,
};

/// The text for the agent. It is sent as a tool's error, which the model sees, and not as an error
/// of the protocol, which a client may hide.
pub struct Failure(pub String);

impl From<Error> for Failure {
    /// A hint is written for a person, and may name a command such as `approve` that an agent
    /// should not run unasked.
    fn from(error: Error) -> Self {
        Self(format!(
            "stateguard: {}.\nTell the user, and pass on this advice: {}.",
            plain(&error.message),
            plain(&error.hint.render(&Reader::default()))
        ))
    }
}
