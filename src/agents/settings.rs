//! Adds our hooks to the JSON of an agent's settings, and takes them out again.

use std::path::Path;

use serde_json::{Value, json};

use super::Agent;
use crate::{
    document::{Document, Node, Tree, child},
    edit::{self, EditError},
};

/// Long enough for the longest grace period.
const TIMEOUT_SECONDS: u32 = 15;

/// One of our hooks in the settings.
pub struct Hook {
    pointer: String,
    command: String,
    pub program: String,
}

/// Our hooks for one event. Cursor lists hooks directly, and the others put them in groups.
pub fn our_hooks(root: Node, agent: Agent, event: &str) -> Vec<Hook> {
    let list = child("/hooks", event);
    let mut listed = Vec::new();
    for (index, entry) in root
        .pointer(&list)
        .into_iter()
        .flat_map(Node::entries)
        .enumerate()
    {
        match entry.get("hooks") {
            Some(group) => {
                listed.extend(
                    group
                        .entries()
                        .zip(0..)
                        .map(|(hook, inner)| (format!("{list}/{index}/hooks/{inner}"), hook)),
                );
            }
            None => listed.push((format!("{list}/{index}"), entry)),
        }
    }
    let ours = listed.into_iter().filter_map(|(pointer, hook)| {
        let command = hook.get("command")?.as_str()?.into_owned();
        Some(Hook {
            pointer,
            program: our_program(&command, agent)?,
            command,
        })
    });
    ours.collect()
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
    let is_stateguard = Path::new(program)
        .file_name()?
        .to_str()?
        .starts_with("stateguard");
    (name == agent.name() && is_stateguard).then(|| program.to_owned())
}

/// The settings with a hook for each event that runs `command`.
pub fn with_hooks(settings: &Tree, agent: Agent, command: &str) -> Result<Tree, EditError> {
    let set = |tree: &Tree, pointer: &str, value: Value| {
        edit::set(tree, pointer, value.to_string().as_bytes())
    };
    let mut tree = settings.clone();
    if agent == Agent::Cursor && tree.root().get("version").is_none() {
        tree = set(&tree, "/version", json!(1))?;
    }
    match tree.root().get("hooks") {
        None => tree = set(&tree, "/hooks", json!({}))?,
        Some(hooks) if hooks.is_object() => {}
        Some(_) => return Err(EditError::DoesNotFit("its `hooks` is not an object".into())),
    }
    for &(event, matcher) in agent.events() {
        let list = child("/hooks", event);
        let entry = entry(agent, command, matcher);
        tree = match (
            our_hooks(tree.root(), agent, event).pop(),
            tree.root().pointer(&list),
        ) {
            (Some(hook), _) if hook.command == command => continue,
            (Some(hook), _) => set(&tree, &child(&hook.pointer, "command"), command.into())?,
            (None, None) => set(&tree, &list, json!([entry]))?,
            (None, Some(entries)) if entries.is_array() => set(&tree, &child(&list, "-"), entry)?,
            (None, Some(_)) => {
                return Err(EditError::DoesNotFit(format!(
                    "its `hooks.{event}` is not an array"
                )));
            }
        };
    }
    Ok(tree)
}

fn entry(agent: Agent, command: &str, matcher: Option<&str>) -> Value {
    let timeout = TIMEOUT_SECONDS * if agent == Agent::Gemini { 1000 } else { 1 };
    let mut entry = matcher.map_or(json!({}), |matcher| json!({ "matcher": matcher }));
    let rest = match agent {
        Agent::Cursor => json!({ "command": command, "timeout": timeout }),
        _ => json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] }),
    };
    json_patch::merge(&mut entry, &rest);
    entry
}

/// The settings without our hooks, nor any group, list or table that held nothing else.
pub fn without_hooks(settings: Document, agent: Agent) -> Result<Document, EditError> {
    let mut document = settings;
    let first_hook = |document: &Document| {
        agent
            .events()
            .iter()
            .find_map(|(event, _)| our_hooks(document.root(), agent, event).pop())
    };
    while let Some(hook) = first_hook(&document) {
        let mut pointer = hook.pointer.as_str();
        while let Some((parent, _)) = pointer.rsplit_once('/')
            && !parent.is_empty()
            && document
                .root()
                .pointer(parent)
                .is_some_and(|holder| holds_one_thing(&document, holder))
        {
            pointer = parent;
        }
        let tree = edit::remove(document.tree(), pointer)?;
        document = Document::with_comments(edit::rewritten_bytes(&document, tree.root()).into())?;
    }
    Ok(document)
}

/// Whether `holder` can be removed along with its only child. A group's `matcher` does not count as
/// a child, but a comment keeps the holder.
fn holds_one_thing(document: &Document, holder: Node) -> bool {
    let contents = holder
        .children()
        .filter(|child| child.name().as_deref() != Some("matcher"));
    contents.count() == 1 && !document.has_comments_in(holder)
}
