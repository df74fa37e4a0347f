//! The files that a built-in preset names in an agent's own folder. A configuration has no such key.

use serde::Deserialize;

use super::FilePath;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outside {
    /// What people call these files.
    pub title: String,
    /// Inside the agent's folder. `$project` stands for the agent's name for the project.
    pub folder: String,
    pub names: FilePath,
    pub moved: Option<Moved>,
    /// Set if projects share the folder, so that a file belongs to the one whose conversation writes it.
    pub claimed: Option<Claimed>,
}

/// A setting that names another folder, in a file of the project's or else in one of the agent's own.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Moved {
    pub pointer: String,
    pub project_file: String,
    pub own_file: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claimed {
    pub by: ClaimedBy,
    /// An environment variable that names the folder in place of the conversation.
    pub variable: Option<String>,
    /// How many of the latest stay guarded.
    pub most: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClaimedBy {
    /// A file, once a tool writes to it.
    Write,
    /// The folder that is named after the conversation.
    Session,
}
