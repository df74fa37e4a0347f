//! Merges the hooks into an agent's settings, and takes them out again, leaving all else as it was written.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use jsonc_parser::{
    ParseOptions,
    cst::{CstNode, CstObject, CstRootNode},
    json,
};

use super::Agent;
use crate::{
    error::{Error, IoContext, Result},
    file::read_bounded,
    os::{self, Folder, process},
    text,
    workspace::{home::Home, resolve},
};

const PLUGIN: &str = include_str!("opencode.js");
/// Long enough for the longest grace period.
const TIMEOUT_SECONDS: u32 = 15;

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

/// The bare name suits a file that a team shares, so it is used if it finds this very program.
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
    // With no `|| true`, Gemini CLI blocks every tool once the program is missing.
    Ok(format!(
        "{}{} hook {} || true",
        home.unwrap_or_default(),
        text::shell_word(&program()?),
        agent.name()
    ))
}

/// The program that a hook's command runs, if that command is one of ours.
fn our_program(command: &str, agent: Agent) -> Option<String> {
    let words = shlex::split(command)?;
    let words: Vec<_> = words
        .iter()
        .map(String::as_str)
        .skip_while(|word| word.starts_with("STATEGUARD_HOME="))
        .collect();
    let ([program, "hook", name] | [program, "hook", name, "||", "true"]) = words[..] else {
        return None;
    };
    (name == agent.name()
        && Path::new(program)
            .file_name()?
            .to_str()?
            .starts_with("stateguard"))
    .then(|| program.to_owned())
}

fn command_of(hook: &CstNode) -> Option<String> {
    hook.as_object()?
        .get("command")?
        .value()?
        .as_string_lit()?
        .decoded_value()
        .ok()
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

    fn parse(&self) -> Result<(CstRootNode, CstObject)> {
        let strict = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let text = self
            .text
            .as_deref()
            .unwrap_or_default()
            .trim_start_matches('\u{feff}');
        let root = CstRootNode::parse(text, &strict)
            .map_err(|error| refusal(&self.file, &error.to_string()))?;
        let top = root
            .object_value_or_create()
            .ok_or_else(|| refusal(&self.file, "it does not hold a JSON object"))?;
        Ok((root, top))
    }

    fn print(&self, root: &CstRootNode) -> String {
        let mark = if self
            .text
            .as_ref()
            .is_some_and(|text| text.starts_with('\u{feff}'))
        {
            "\u{feff}"
        } else {
            ""
        };
        format!("{mark}{root}")
    }

    /// Our hooks for one event. Cursor lists hooks directly; the others put them in groups.
    fn ours(&self, top: &CstObject, event: &str) -> Vec<CstNode> {
        let listed = top
            .object_value("hooks")
            .and_then(|events| events.array_value(event))
            .map(|list| list.elements());
        let grouped = |group: CstNode| {
            group
                .as_object()
                .and_then(|group| group.array_value("hooks"))
                .map_or(vec![group], |hooks| hooks.elements())
        };
        let is_ours = |hook: &CstNode| {
            command_of(hook).is_some_and(|command| our_program(&command, self.agent).is_some())
        };
        listed
            .into_iter()
            .flatten()
            .flat_map(grouped)
            .filter(is_ours)
            .collect()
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
        let (_root, top) = self.parse()?;
        let hooks: Vec<_> = self
            .agent
            .events()
            .iter()
            .map(|(event, _)| self.ours(&top, event).pop())
            .collect();
        let program = hooks
            .iter()
            .flatten()
            .find_map(|hook| our_program(&command_of(hook)?, self.agent));
        Ok(program.map(|program| (program, hooks.iter().all(Option::is_some))))
    }

    /// Whether the settings turn all hooks off.
    pub fn disables_hooks(&self) -> bool {
        let settings = self
            .parse()
            .ok()
            .and_then(|(root, _)| root.to_serde_value())
            .unwrap_or_default();
        settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false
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
        let ((root, top), command) = (self.parse()?, command(self.agent)?);
        if self.agent == Agent::Cursor && top.get("version").is_none() {
            top.append("version", json!(1));
        }
        let events = top
            .object_value_or_create("hooks")
            .ok_or_else(|| refusal(&self.file, "its `hooks` is not an object"))?;
        for &(event, matcher) in self.agent.events() {
            if let Some(hook) = self.ours(&top, event).pop() {
                let outdated = hook
                    .as_object()
                    .and_then(|hook| hook.get("command"))
                    .filter(|_| command_of(&hook).as_ref() != Some(&command));
                if let Some(field) = outdated {
                    field.set_value(command.as_str().into());
                }
                continue;
            }
            let list = events.array_value_or_create(event).ok_or_else(|| {
                refusal(&self.file, &format!("its `hooks.{event}` is not an array"))
            })?;
            let (command, timeout) = (
                command.as_str(),
                TIMEOUT_SECONDS * if self.agent == Agent::Gemini { 1000 } else { 1 },
            );
            let added = list.append(match self.agent {
                Agent::Cursor => json!({ "command": command, "timeout": timeout }),
                _ => json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] }),
            });
            added
                .as_object()
                .zip(matcher)
                .map(|(added, matcher)| added.insert(0, "matcher", matcher.into()));
        }
        Ok(Some(self.print(&root)))
    }

    /// The file's text with our hooks taken out; nothing if the file held nothing else.
    pub fn without_hooks(&self) -> Result<Option<String>> {
        if self.agent == Agent::Opencode || self.installed()?.is_none() {
            return Ok(self.text.clone().filter(|_| !self.is_our_plugin()));
        }
        let (root, top) = self.parse()?;
        for hook in self
            .agent
            .events()
            .iter()
            .flat_map(|(event, _)| self.ours(&top, event))
        {
            remove_with_emptied_holders(hook);
        }
        let text = self.print(&root);
        let bare: String = text.split_whitespace().collect();
        Ok((!["{}", r#"{"version":1}"#].contains(&bare.as_str())).then_some(text))
    }

    /// Returns whether that changed anything. A link, as dotfile managers make, is kept, and so is the mode.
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

/// Removes a hook, or the largest group, list or table around it that holds nothing else.
fn remove_with_emptied_holders(mut node: CstNode) {
    while let Some(holder) = node
        .parent()
        .filter(|holder| holder.parent().is_some_and(|above| !above.is_root()))
    {
        let is_matcher = |child: &CstNode| {
            child
                .as_object_prop()
                .and_then(|field| field.decoded_name())
                .as_deref()
                == Some("matcher")
        };
        let contents = holder
            .children_exclude_trivia_and_tokens()
            .into_iter()
            .filter(|child| !is_matcher(child));
        if !holder.is_object_prop()
            && (contents.count() > 1 || holder.children().iter().any(CstNode::is_comment))
        {
            break;
        }
        node = holder.into();
    }
    node.remove();
}

fn refusal(file: &Path, cause: &str) -> Error {
    Error::new(
        format!("cannot use {}: {cause}", text::path(file)),
        "mend that file and try again; nothing was changed",
    )
}
