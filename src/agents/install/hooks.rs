//! An agent's hooks, in a project or for a user: where they go, and what that file holds with them
//! and without them.

use std::path::{Path, PathBuf};

use super::{
    change::{self, refusal},
    command::Launcher,
    entries::Entries,
    settings::Settings,
};
use crate::{
    agents::{
        Agent,
        contract::Contract,
        setup::{HookEntries, Hooks, HooksForm, Plugin},
    },
    error::Result,
    text,
};

/// The line of a plugin that names the program, up to its value.
const PROGRAM_LINE: &str = "const PROGRAM = ";

#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// The settings of the project with this root.
    Project(&'a Path),
    /// The user's own settings, which apply in every project. Only hooks go there.
    User,
}

pub struct HooksFile {
    pub path: PathBuf,
    pub description: Hooks,
    agent: Agent,
    contract: Contract,
}

/// The hooks that a file holds.
pub struct Installed {
    pub program: String,
    /// Nothing for a plugin, which starts the program with no shell.
    command: Option<String>,
    /// Whether it has one for each event.
    pub is_whole: bool,
}

impl HooksFile {
    /// Nothing if the agent has no hooks.
    pub fn of(agent: Agent, scope: Scope) -> Result<Option<Self>> {
        let Some(description) = agent.setup()?.hooks else {
            return Ok(None);
        };
        let personal = &description.personal;
        let path = match scope {
            Scope::Project(root) => root.join(&description.file),
            Scope::User => personal.folder()?.join(&personal.file),
        };
        Ok(Some(Self {
            path,
            description,
            agent,
            contract: Contract::of(agent)?,
        }))
    }

    /// The project's file that is not meant to be committed, if the agent reads one.
    pub fn local(agent: Agent, root: &Path) -> Result<Option<Self>> {
        let shared = Self::of(agent, Scope::Project(root))?;
        Ok(shared.and_then(|shared| {
            Some(Self {
                path: root.join(shared.description.local.as_ref()?),
                ..shared
            })
        }))
    }

    /// Each file whose hooks run in this project.
    pub fn all(agent: Agent, root: &Path) -> Result<Vec<Self>> {
        let files = [
            Self::local(agent, root)?,
            Self::of(agent, Scope::Project(root))?,
            Self::of(agent, Scope::User)?,
        ];
        Ok(files.into_iter().flatten().collect())
    }

    pub fn installed(&self) -> Result<Option<Installed>> {
        let Some(text) = read_text(&self.path)?.filter(|text| text.contains("stateguard")) else {
            return Ok(None);
        };
        match &self.description.form {
            HooksForm::Plugin(plugin) => Ok(installed_plugin(*plugin, &text)),
            HooksForm::Settings(form) => {
                let settings = self.parse(&text)?;
                Ok(self.installed_entries(form, &settings))
            }
        }
    }

    fn installed_entries(&self, form: &HookEntries, settings: &Settings) -> Option<Installed> {
        let events = self.contract.events.iter();
        let hooks: Vec<_> = events
            .map(|event| self.entries(form).find(settings, event))
            .collect();
        let is_whole = hooks.iter().all(Option::is_some);
        let first = hooks.into_iter().flatten().next()?;
        Some(Installed {
            is_whole,
            program: first.program,
            command: Some(first.command),
        })
    }

    /// The command of the hooks in this file. For a plugin, one that starts the same program.
    pub fn command(&self) -> Result<Option<String>> {
        let Some(installed) = self.installed()? else {
            return Ok(None);
        };
        if installed.command.is_some() {
            return Ok(installed.command);
        }
        let mut launcher = Launcher::of_this_program()?;
        launcher.program = installed.program;
        launcher.hook_command(self.agent, false).map(Some)
    }

    /// Whether the file turns all of the agent's hooks off.
    pub fn turns_hooks_off(&self) -> bool {
        let text = read_text(&self.path).ok().flatten().unwrap_or_default();
        let Ok(settings) = self.parse(&text) else {
            return false;
        };
        let mut switches = self.description.turned_off_by.iter();
        switches.any(|(pointer, off)| {
            settings
                .get(pointer)
                .is_some_and(|on| on.to_value() == *off)
        })
    }

    pub(super) fn add_to(&self, text: Option<&str>, launcher: &Launcher) -> Result<String> {
        let form = match &self.description.form {
            HooksForm::Plugin(plugin) if text.is_none_or(|text| is_ours(*plugin, text)) => {
                return Ok(plugin_text(*plugin, launcher));
            }
            HooksForm::Plugin(_) => {
                return Err(refusal(&self.path, &"stateguard did not write it"));
            }
            HooksForm::Settings(form) => form,
        };
        let command = launcher.hook_command(self.agent, self.contract.replies.use_exit_code())?;
        let mut settings = self.parse(text.unwrap_or_default())?;
        let added = self.entries(form).add(&mut settings, &command);
        added.map_err(|error| refusal(&self.path, &error))?;
        Ok(settings.text())
    }

    /// Returns nothing if the file held nothing else.
    pub(super) fn remove_from(&self, text: &str) -> Result<Option<String>> {
        let form = match &self.description.form {
            HooksForm::Plugin(plugin) if is_ours(*plugin, text) => return Ok(None),
            HooksForm::Plugin(_) => return Ok(Some(text.to_owned())),
            HooksForm::Settings(form) => form,
        };
        let mut settings = self.parse(text)?;
        let removed = self.entries(form).remove(&mut settings);
        let has_removed = removed.map_err(|error| refusal(&self.path, &error))?;
        if has_removed && settings.holds_only(&form.needs) {
            return Ok(None);
        }
        Ok(Some(settings.text()))
    }

    fn parse(&self, text: &str) -> Result<Settings> {
        Settings::parse(&self.path, text).map_err(|error| refusal(&self.path, &error))
    }

    fn entries<'a>(&'a self, form: &'a HookEntries) -> Entries<'a> {
        Entries {
            agent: self.agent,
            form,
            events: &self.contract.events,
        }
    }
}

fn source(plugin: Plugin) -> &'static str {
    match plugin {
        Plugin::Opencode => include_str!("../plugins/opencode.js"),
        Plugin::Cline => include_str!("../plugins/cline.js"),
    }
}

/// The first line of a plugin says that stateguard wrote it.
fn is_ours(plugin: Plugin, text: &str) -> bool {
    text.lines().next() == source(plugin).lines().next()
}

fn plugin_text(plugin: Plugin, launcher: &Launcher) -> String {
    let mut text = source(plugin).to_owned();
    let environment = launcher.environment();
    if !environment.is_null() {
        let line = format!("ENVIRONMENT = {}", text::json(&environment));
        text = text.replacen("ENVIRONMENT = {}", &line, 1);
    }
    let line = format!("{PROGRAM_LINE}{}", text::json(&launcher.program));
    text.replacen(&format!("{PROGRAM_LINE}\"stateguard\""), &line, 1)
}

fn installed_plugin(plugin: Plugin, text: &str) -> Option<Installed> {
    let mut lines = text.lines().filter(|_| is_ours(plugin, text));
    let value = lines.find_map(|line| line.strip_prefix(PROGRAM_LINE))?;
    Some(Installed {
        program: serde_json::from_str(value.trim_end_matches(';')).ok()?,
        command: None,
        is_whole: true,
    })
}

fn read_text(file: &Path) -> Result<Option<String>> {
    let bytes = change::read(file)?;
    Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}
