//! Merges the hooks into an agent's settings, and takes them out again, leaving all else as it was
//! written.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::{Agent, settings};
use crate::{
    document::{Document, Node},
    edit,
    error::{Error, IoContext, Result},
    file::read_bounded,
    os::{self, Folder, process},
    text,
    workspace::{home::Home, resolve},
};

const PLUGIN: &str = include_str!("opencode.js");

/// An agent's settings file, read.
pub struct Settings {
    pub agent: Agent,
    pub file: PathBuf,
    text: Option<String>,
}

/// The agents that have left a trace in the workspace, or that are installed.
pub fn in_use(root: &Path) -> Vec<Agent> {
    let used = |agent: &Agent| {
        agent.traces().iter().any(|trace| root.join(trace).exists())
            || process::on_path(agent.name()).is_some()
    };
    Agent::ALL.into_iter().filter(used).collect()
}

/// How the hooks call this program. The bare name works for everyone who shares the settings file,
/// so it is used if `PATH` resolves it to this program.
fn program() -> Result<String> {
    let program = process::this_program()?;
    let on_path = process::on_path("stateguard").as_ref() == Some(&program);
    Ok(if on_path {
        "stateguard".into()
    } else {
        program.to_string_lossy().into()
    })
}

fn command(agent: Agent) -> Result<String> {
    if cfg!(windows) {
        return Ok(format!(
            "{} hook {}",
            text::shell_word(&program()?.replace('\\', "/")),
            agent.name()
        ));
    }
    let home = Home::chosen().map(|home| {
        format!(
            "STATEGUARD_HOME={} ",
            text::shell_word(&home.to_string_lossy())
        )
    });
    // Without `|| true`, Gemini CLI would block every tool if this program went missing.
    Ok(format!(
        "{}{} hook {} || true",
        home.unwrap_or_default(),
        text::shell_word(&program()?),
        agent.name()
    ))
}

impl Settings {
    pub fn read(agent: Agent, root: Option<&Path>) -> Result<Self> {
        let base = root.map_or_else(
            || Home::of_user().map(|user| user.home_dir().to_owned()),
            |root| Ok(root.to_owned()),
        )?;
        let file = base.join(agent.settings_file(root.is_none()));
        let text = match read_bounded(&file) {
            Err(error) if error.cause == Some(io::ErrorKind::NotFound) => None,
            bytes => {
                Some(String::from_utf8(bytes?).map_err(|_| refusal(&file, "it is not UTF-8"))?)
            }
        };
        Ok(Self { agent, file, text })
    }

    fn parse(&self) -> Result<Document> {
        let text = self
            .text
            .clone()
            .filter(|text| !text.trim_start_matches('\u{feff}').trim().is_empty());
        Document::with_comments(text.unwrap_or("{}\n".into()).into())
            .map_err(|error| self.refusal(&error))
    }

    fn refusal(&self, cause: &dyn std::fmt::Display) -> Error {
        refusal(&self.file, &cause.to_string().replace("the file", "it"))
    }

    fn is_our_plugin(&self) -> bool {
        self.text
            .as_ref()
            .is_some_and(|text| text.lines().next() == PLUGIN.lines().next())
    }

    /// The program that the installed hooks run, and whether every event has its hook.
    pub fn installed(&self) -> Result<Option<(String, bool)>> {
        if self.agent == Agent::Opencode {
            let line = self
                .text
                .iter()
                .filter(|_| self.is_our_plugin())
                .flat_map(|text| text.lines())
                .find_map(|line| line.strip_prefix("const PROGRAM = "));
            return Ok(line
                .and_then(|line| serde_json::from_str(line.trim_end_matches(';')).ok())
                .map(|program| (program, true)));
        }
        let document = self.parse()?;
        let events = self.agent.events().iter();
        let hooks: Vec<_> = events
            .map(|(event, _)| settings::our_hooks(document.root(), self.agent, event).pop())
            .collect();
        let is_complete = hooks.iter().all(Option::is_some);
        Ok(hooks
            .into_iter()
            .flatten()
            .next()
            .map(|hook| (hook.program, is_complete)))
    }

    /// Whether the settings turn all hooks off.
    pub fn disables_hooks(&self) -> bool {
        self.parse().is_ok_and(|document| {
            let at = |pointer| document.root().pointer(pointer).map(Node::raw);
            at("/disableAllHooks") == Some(b"true") || at("/hooksConfig/enabled") == Some(b"false")
        })
    }

    /// The file's text with the hooks in it.
    pub fn with_hooks(&self) -> Result<Option<String>> {
        if self.agent == Agent::Opencode {
            if self.text.is_some() && !self.is_our_plugin() {
                return Err(refusal(&self.file, "stateguard did not write it"));
            }
            let home = Home::chosen().map_or("{}".into(), |home| {
                format!(
                    "{{ STATEGUARD_HOME: {} }}",
                    text::json(&home.to_string_lossy())
                )
            });
            let plugin = PLUGIN.replace("ENVIRONMENT = {}", &format!("ENVIRONMENT = {home}"));
            return Ok(Some(plugin.replacen(
                "PROGRAM = \"stateguard\"",
                &format!("PROGRAM = {}", text::json(&program()?)),
                1,
            )));
        }
        let document = self.parse()?;
        let tree = settings::with_hooks(document.tree(), self.agent, &command(self.agent)?)
            .map_err(|error| self.refusal(&error))?;
        Ok(Some(
            String::from_utf8_lossy(&edit::rewritten_bytes(&document, tree.root())).into_owned(),
        ))
    }

    /// The file's text without our hooks, or `None` if it held nothing else.
    pub fn without_hooks(&self) -> Result<Option<String>> {
        if self.agent == Agent::Opencode || self.installed()?.is_none() {
            return Ok(self.text.clone().filter(|_| !self.is_our_plugin()));
        }
        let document = settings::without_hooks(self.parse()?, self.agent)
            .map_err(|error| self.refusal(&error))?;
        let text = String::from_utf8_lossy(document.bytes()).into_owned();
        let bare: String = text.split_whitespace().collect();
        Ok((!["{}", r#"{"version":1}"#].contains(&bare.as_str())).then_some(text))
    }

    /// Writes the file, or removes it for `None`, and returns whether anything changed. Keeps the
    /// mode, and keeps a symlink such as dotfile managers make.
    pub fn save(&self, text: Option<&str>) -> Result<bool> {
        let file = resolve(&self.file);
        let (Some(folder), Some(name), true) = (
            file.parent(),
            file.file_name(),
            text != self.text.as_deref(),
        ) else {
            return Ok(false);
        };
        let Some(text) = text.or(self.file.is_symlink().then_some("{}\n")) else {
            return fs::remove_file(&file)
                .map(|()| true)
                .cannot("remove", &file);
        };
        let write = || {
            fs::create_dir_all(folder)?;
            let Some(attributes) = file.metadata().ok().as_ref().map(os::stat::attributes) else {
                return fs::write(&file, text);
            };
            Folder::open(folder)?.write_with(&name.to_string_lossy(), |draft| {
                io::Write::write_all(draft, text.as_bytes())?;
                attributes.map_or(Ok(()), |attributes| os::set_attributes(draft, attributes))
            })
        };
        write().map(|()| true).cannot("write", &self.file)
    }
}

fn refusal(file: &Path, cause: &str) -> Error {
    Error::new(
        format!("cannot use {}: {cause}", text::path(file)),
        "mend that file and try again; nothing was changed",
    )
}
