//! Why git gave no answer, and what to do about that.

use std::{io, path::PathBuf};

use crate::{error::Error, text};

/// `command` is git's subcommand, and `folder` is where it ran.
#[derive(Debug, thiserror::Error)]
pub enum GitError {
    /// Git is not installed, or the system refused a process or a pipe for it.
    #[error("cannot run `git {command}` in {}: {source}", text::path(.folder))]
    CouldNotStart {
        command: String,
        folder: PathBuf,
        source: io::Error,
    },
    /// The deadline passed, and git was killed.
    #[error("`git {command}` did not finish in time in {}", text::path(.folder))]
    TimedOut {
        command: String,
        folder: PathBuf,
        /// What git had printed by then. It may end in the middle of a line.
        output: Vec<u8>,
    },
    /// Git ended by itself, without success.
    #[error("`git {command}` failed in {}: {reason}", text::path(.folder))]
    Failed {
        command: String,
        folder: PathBuf,
        /// `None` if a signal ended it.
        code: Option<u32>,
        /// The first line of standard error.
        reason: String,
    },
}

impl GitError {
    /// Whether git needed an object that it does not have, as happens in a partial clone.
    pub fn lacks_object(&self) -> bool {
        // The words depend on the command, and on whether this git knows GIT_NO_LAZY_FETCH.
        const SIGNS: [&str; 7] = [
            "lazy fetching disabled",
            "from promisor remote",
            "fatal: transport '",
            "unable to read",
            "cannot read object",
            "not a tree object",
            ": bad file",
        ];
        matches!(self, Self::Failed { reason, .. } if SIGNS.iter().any(|sign| reason.contains(sign)))
    }

    pub fn is_unknown_revision(&self) -> bool {
        matches!(self, Self::Failed { reason, .. } if reason.contains("bad revision"))
    }

    /// Its commands name the repository, since the error may be read later and in any folder.
    fn hint(&self) -> String {
        let git = |folder| format!("git -C {}", text::shell_path(folder));
        match self {
            Self::CouldNotStart { .. } => "check that git is installed, and on the PATH".into(),
            Self::TimedOut { folder, .. } => format!(
                "check that `{} status` finishes; a filter in .gitattributes may be stuck",
                git(folder)
            ),
            Self::Failed { folder, reason, .. } if reason.contains("dubious ownership") => {
                // Git compares the setting with its own spelling of the path, which it puts in quotes.
                let quoted = reason.split_once('\'').map(|(_, rest)| rest);
                let path = match quoted.and_then(|rest| rest.strip_suffix('\'')) {
                    Some(path) => path.to_owned(),
                    None => text::path(folder),
                };
                format!(
                    "if you trust its owner, run `git config --global --add safe.directory {}`",
                    text::shell_word(&path)
                )
            }
            Self::Failed { folder, .. } if self.lacks_object() => format!(
                "in a partial clone, run `{0} fetch --refetch --no-filter`; in any other, `{0} fsck`",
                git(folder)
            ),
            Self::Failed { .. } => "check that git accepts the same request there".into(),
        }
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        Self::new(error.to_string(), error.hint())
    }
}
