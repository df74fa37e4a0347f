//! The second part of an agent's description, its `[setup]` table: how to know that a project uses
//! the agent, what its hooks can do, and where its settings are.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{error::Result, workspace::home::Home};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// What people call it.
    pub title: String,
    /// Files and folders that show that a project uses it.
    pub signs: Vec<String>,
    /// Its commands, to look for on `PATH`.
    #[serde(default)]
    pub programs: Vec<String>,
    /// Its names among the `engines` of Reversa's state.
    #[serde(default)]
    pub engines: Vec<String>,
    /// The project's file of instructions for it.
    pub instructions: String,
    /// Whether a hook can deny a bad edit before it is made.
    pub can_be_stopped: bool,
    /// Whether a hook can tell it of a rejection before it carries on.
    pub can_be_told: bool,
    pub hooks: Option<Hooks>,
    /// Empty if a project cannot register an MCP server for it.
    #[serde(default)]
    pub mcp: Vec<McpSettings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hooks {
    /// The file that holds them in a project.
    pub file: String,
    /// One that it also reads in a project, and that is not meant to be committed.
    pub local: Option<String>,
    pub personal: PersonalFile,
    pub form: HooksForm,
    /// Pointers into that file, each with the value that turns all hooks off.
    #[serde(default)]
    pub turned_off_by: BTreeMap<String, bool>,
    /// What can keep installed hooks from running.
    pub note: Option<String>,
    /// The command to run, if installing the hooks is not enough to make them run.
    pub enabled_with: Option<String>,
}

/// The file that holds the hooks for all of a user's projects.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PersonalFile {
    /// Inside the user's home.
    pub folder: String,
    /// An environment variable that names another folder in place of that one.
    pub variable: Option<String>,
    pub file: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HooksForm {
    /// Entries in a settings file, which may hold the user's own too.
    Settings(Box<HookEntries>),
    /// A whole file from `plugins/`.
    Plugin(Plugin),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Plugin {
    Opencode,
    Cline,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HookEntries {
    /// Keys that the file must have, with the values to give them if it does not.
    #[serde(default)]
    pub needs: Map<String, Value>,
    /// A JSON Pointer to the list of an event's hooks, with `$event` to fill in.
    pub list: String,
    /// One hook, with `$event`, `$matcher` and `$command` to fill in.
    pub entry: Value,
    /// In place of `entry`, for an event that has a matcher.
    pub entry_with_matcher: Option<Value>,
    /// Whether a new entry goes before the user's own, and not after them.
    #[serde(default)]
    pub goes_first: bool,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct McpSettings {
    pub file: String,
    pub local: Option<String>,
    /// The key of the table that has an entry for each server.
    pub servers: String,
    /// That entry, with `$program` and `$environment` to fill in.
    pub entry: Value,
}

impl PersonalFile {
    /// The agent's own folder.
    pub fn folder(&self) -> Result<PathBuf> {
        let moved = self.variable.as_ref().and_then(env::var_os);
        match moved.filter(|folder| !folder.is_empty()) {
            Some(folder) => Ok(folder.into()),
            None => Ok(Home::of_user()?.join(&self.folder)),
        }
    }
}

impl Setup {
    /// Whether the project has one of its files or folders.
    pub fn is_in(&self, root: &Path) -> bool {
        self.signs.iter().any(|sign| root.join(sign).exists())
    }

    /// What its hooks can do, as a sentence that follows its name.
    pub fn abilities(&self) -> &'static str {
        match (self.can_be_stopped, self.can_be_told) {
            (true, true) => "bad edits are refused, and it hears of any write that is undone",
            (true, false) => {
                "bad edits are refused, but it does not hear of a write that is undone"
            }
            (false, true) => "it hears of any write that is undone, but bad edits are not refused",
            (false, false) => {
                "bad edits are not refused, and it does not hear of a write that is undone"
            }
        }
    }
}
