//! Reads any agent's payload into one shape, as its description says.

use std::{
    env,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde_json::Value;

use super::{
    edit::ToolEdit,
    effects::{Effect, effects},
    tools,
};
use crate::{
    agents::{
        Agent,
        contract::{Contract, HookEvent, Moment, OtherCaller, PayloadFields},
    },
    document::Digest,
    history::Writer,
    os::names,
    report::brief,
    text::clip,
    workspace::resolve,
};

/// Ids go into the journal, whose lines must stay short.
const LONGEST_ID: usize = 100;

pub struct Call {
    pub moment: Moment,
    /// When the hook began.
    pub time: Timestamp,
    /// The agent's own name for the event, which the reply must repeat.
    pub event: String,
    pub writer: Writer,
    /// Empty if the agent does not name its conversations.
    pub session: String,
    /// The agent's current folder, then the project's folders, since a `cd` may have left the
    /// project.
    pub folders: Vec<PathBuf>,
    /// The files that the tool writes to, if its arguments name them.
    pub edits: Vec<(PathBuf, ToolEdit)>,
    /// The shell command that the tool runs.
    pub command: Option<String>,
    /// For any other tool, the arguments that may be paths.
    pub paths: Vec<String>,
    /// Whether the tool keeps the agent's own list of tasks.
    pub writes_task_list: bool,
    /// The agent's id for this call of a tool.
    id: String,
}

/// The tool that sent this payload, if it is not the one whose hook this is.
pub fn other_caller(contract: &Contract, payload: &Value) -> Option<Agent> {
    let fits = |other: &&OtherCaller| {
        other.with.find(payload).is_some()
            && other.without.find(payload).is_none()
            && other
                .variable
                .iter()
                .all(|name| env::var_os(name).is_some())
    };
    let other = contract.other_callers.iter().find(fits)?;
    Some(other.agent)
}

impl Call {
    /// Returns nothing for an event that stateguard has no use for.
    pub fn read(agent: Agent, contract: &Contract, payload: &Value) -> Option<Self> {
        let no_fields = PayloadFields::default();
        let fields = contract.payload.as_ref().unwrap_or(&no_fields);
        let name = fields.event.text(payload);
        let mut events = contract.events.iter();
        let event = events.find(|event| applies(event, name, payload))?;

        let folders = folders(fields, payload);
        let mut action = tools::Action::default();
        let mut paths = Vec::new();
        if let Some(arguments) = fields.arguments.find(payload) {
            if let Some(forms) = fields
                .tool
                .text(payload)
                .and_then(|tool| contract.tools.get(tool))
            {
                action = tools::action(forms, arguments);
            }
            if action.edits.is_empty() && action.command.is_none() {
                gather_paths(arguments, &mut paths);
            }
        }
        let here = folders.first()?;
        let in_folder = |(path, edit): (String, _)| (here.join(native_path(&path)), edit);
        let subagent = fields.subagent.text(payload).filter(|id| !id.is_empty());
        Some(Self {
            moment: event.moment,
            time: Timestamp::now(),
            event: event.name.clone(),
            writer: Writer {
                agent: agent.name().to_owned(),
                subagent: subagent.map(|id| clip(id, LONGEST_ID)),
            },
            session: fields.session.text(payload).unwrap_or_default().to_owned(),
            edits: action.edits.into_iter().map(in_folder).collect(),
            command: action.command,
            paths,
            writes_task_list: fields
                .tool
                .text(payload)
                .is_some_and(|tool| contract.task_tools.iter().any(|it| it == tool)),
            id: fields
                .call
                .find(payload)
                .map(Value::to_string)
                .unwrap_or_default(),
            folders,
        })
    }

    pub fn edit_of(&self, file: &Path) -> Option<&ToolEdit> {
        let mut edits = self.edits.iter();
        let found = edits.find(|(path, _)| names::are_same(&resolve(path), &resolve(file)));
        found.map(|(_, edit)| edit)
    }

    /// The name under which the store remembers this conversation. Subagents can share their
    /// parent's session, so theirs has a second part.
    pub fn conversation(&self) -> String {
        let session = Digest::of(self.session.as_bytes()).short();
        match &self.writer.subagent {
            Some(id) => format!("{session}/{}", Digest::of(id.as_bytes()).short()),
            None => session,
        }
    }

    /// What tells this call of a tool from the next, if the agent gives each an id.
    pub fn identity(&self) -> Option<Digest> {
        (!self.id.is_empty()).then(|| Digest::of(self.id.as_bytes()))
    }

    /// The plain removals and writes in its shell command.
    pub fn effects(&self) -> Vec<Effect> {
        let both = self.command.as_ref().zip(self.folders.first());
        both.map_or(Vec::new(), |(command, folder)| {
            effects(command, &resolve(folder))
        })
    }

    /// The same for two hooks that are about to give one call the same reply.
    pub fn fingerprint(&self, reply: &str) -> Digest {
        Digest::of([&self.event, &self.id, reply].join("\n").as_bytes())
    }
}

fn gather_paths(argument: &Value, paths: &mut Vec<String>) {
    match argument {
        Value::String(text) if !text.contains('\n') => paths.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| gather_paths(item, paths)),
        Value::Object(fields) => fields.values().for_each(|field| gather_paths(field, paths)),
        _ => {}
    }
}

fn applies(event: &HookEvent, name: Option<&str>, payload: &Value) -> bool {
    let is_this_event = match name {
        Some(name) => name == event.name,
        None => event.implied_by.find(payload).is_some(),
    };
    let prompt = event.unless_briefed.text(payload).unwrap_or_default();
    let is_left_out = event
        .unless_is
        .iter()
        .any(|(pointer, value)| payload.pointer(pointer) == Some(value));
    is_this_event
        && !is_left_out
        && !event.unless.is_true_or_above(0, payload)
        && !prompt.contains(brief::OPENING)
}

/// On Windows, an editor may write a path as in a URL: `/c:/shop`.
fn native_path(path: &str) -> PathBuf {
    match path.as_bytes() {
        [b'/', drive, b':', ..] if cfg!(windows) && drive.is_ascii_alphabetic() => path[1..].into(),
        _ => path.into(),
    }
}

/// Each is absolute.
fn folders(fields: &PayloadFields, payload: &Value) -> Vec<PathBuf> {
    let named = fields.folders.all(payload).flat_map(|value| match value {
        Value::Array(paths) => paths.as_slice(),
        path => std::slice::from_ref(path),
    });
    // Cursor sends an empty folder with each shell command.
    let is_given = |folder: &PathBuf| !folder.as_os_str().is_empty();
    let named = named.filter_map(Value::as_str).map(native_path);
    let named: Vec<_> = named.filter(is_given).collect();
    let project = fields.project_variable.as_ref().and_then(env::var_os);
    let project = project.map(PathBuf::from).filter(is_given);
    let own = env::current_dir().ok();

    // A hook that is installed for the user may start in the agent's settings folder, so its own
    // folder is the last guess at where a relative path begins.
    let mut starts = named.iter().chain(&project).chain(&own);
    let Some(start) = starts.find(|folder| folder.is_absolute()) else {
        return Vec::new();
    };
    let own = own
        .iter()
        .filter(|_| named.is_empty() || fields.starts_in_project);
    let all = named.iter().chain(own).chain(&project);
    let mut folders: Vec<_> = all.map(|folder| start.join(folder)).collect();
    folders.dedup();
    folders
}
