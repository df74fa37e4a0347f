//! The first part of an agent's description: its events, the fields of its payloads, its tools, and
//! the replies that it understands.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::Agent;
use crate::error::Result;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Contract {
    pub other_callers: Vec<OtherCaller>,
    /// The first one that fits a payload applies.
    pub events: Vec<HookEvent>,
    /// For each tool's name, the forms that its arguments take. The first one that fits applies.
    pub tools: BTreeMap<String, Vec<Tool>>,
    /// The tools with which it keeps its own list of tasks.
    pub task_tools: Vec<String>,
    /// Nothing if the agent sends no payload. Standard input is then not ours to read.
    pub payload: Option<PayloadFields>,
    pub replies: Replies,
}

/// Where a value is in a payload: a JSON Pointer, or several with `|` between them. The empty
/// pointer is the whole payload. A field that a description leaves out is never found.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Field(Option<String>);

/// Another tool that runs this agent's hooks, and how to know its payloads.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OtherCaller {
    pub agent: Agent,
    pub with: Field,
    #[serde(default)]
    pub without: Field,
    /// An environment variable that it sets. That alone would not do, because a program that it
    /// starts, such as another agent, inherits the variable.
    pub variable: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Moment {
    /// Before a tool, which the reply can deny.
    Before,
    /// After a tool, or at the next chance to tell the model what happened.
    After,
    /// After a tool, when no reply would reach the model.
    AfterUnheard,
    /// A conversation starts, or has been compacted. It keeps the brief that it is given.
    Start,
    /// A request to the model is being put together, and needs the brief again.
    Request,
    /// The conversation is about to be compacted.
    Compaction,
    /// The agent is about to stop, and the reply can give it another turn.
    Stop,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HookEvent {
    pub name: String,
    pub moment: Moment,
    /// The tools to register it for, in the agent's own notation. With nothing, all of them.
    pub matcher: Option<String>,
    /// For a payload that names no event, a field that only this event has.
    #[serde(default)]
    pub implied_by: Field,
    /// It does not apply if this field is true or above zero.
    #[serde(default)]
    pub unless: Field,
    /// Nor if one of these pointers has its value.
    #[serde(default)]
    pub unless_is: BTreeMap<String, Value>,
    /// It does not apply if this text already holds a brief.
    #[serde(default)]
    pub unless_briefed: Field,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct PayloadFields {
    pub event: Field,
    pub session: Field,
    /// An id that only a subagent's payloads have.
    pub subagent: Field,
    /// The current folder, and then the project's. Each is a path or a list of paths.
    pub folders: Field,
    /// An environment variable that names the project's folder.
    pub project_variable: Option<String>,
    /// Whether a hook's own current folder is the project's.
    pub starts_in_project: bool,
    pub tool: Field,
    pub arguments: Field,
    /// The id of one call of a tool.
    pub call: Field,
}

/// One form of a tool's arguments. Its fields point into those arguments.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Tool {
    pub kind: ToolKind,
    /// It applies only if this field is there and, with `is`, has that value.
    pub when: Option<Field>,
    pub is: Option<String>,
    pub path: Field,
    pub old: Field,
    pub new: Field,
    /// A flag, or a count, that asks for every match of `old` to be replaced.
    pub all: Field,
    /// A list of replacements. The fields above are then looked for in each of them.
    pub each: Option<Field>,
    /// Whether `old` also matches lines whose indentation differs.
    pub loose: bool,
    pub patch: Field,
    pub command: Field,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ToolKind {
    /// Puts `new` at `path`.
    Write,
    /// Replaces `old` with `new` at `path`.
    Replace,
    /// Applies `patch`, which is in the `apply_patch` format.
    Patch,
    Delete,
    /// Runs `command`.
    Shell,
    /// Changes `path` in a way that is not predicted.
    #[default]
    Unknown,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Replies {
    pub deny: Option<ReplyForm>,
    pub tell: Option<ReplyForm>,
    pub keep_going: Option<ReplyForm>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReplyForm {
    /// This JSON on standard output, with `$text` and `$event` filled in.
    Json(Value),
    /// The bare text on standard output.
    Text,
    /// The text on standard error, and exit code 2.
    ExitCode,
}

impl Contract {
    pub fn of(agent: Agent) -> Result<Self> {
        agent.parse(agent.parts().0)
    }
}

impl Replies {
    pub fn use_exit_code(&self) -> bool {
        [&self.deny, &self.tell, &self.keep_going].contains(&&Some(ReplyForm::ExitCode))
    }
}

impl Field {
    pub fn first_pointer(&self) -> Option<&str> {
        self.0.as_ref()?.split('|').next()
    }

    /// Each value that is there and is not null.
    pub fn all<'a>(&self, payload: &'a Value) -> impl Iterator<Item = &'a Value> {
        let pointers = self.0.iter().flat_map(|pointers| pointers.split('|'));
        pointers
            .filter_map(|pointer| payload.pointer(pointer))
            .filter(|value| !value.is_null())
    }

    pub fn find<'a>(&self, payload: &'a Value) -> Option<&'a Value> {
        self.all(payload).next()
    }

    pub fn text<'a>(&self, payload: &'a Value) -> Option<&'a str> {
        self.all(payload).find_map(Value::as_str)
    }

    /// Whether it is true, or a count above `count`.
    pub fn is_true_or_above(&self, count: u64, payload: &Value) -> bool {
        self.all(payload)
            .any(|value| *value == true || value.as_u64() > Some(count))
    }
}
