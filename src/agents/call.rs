//! Reads any agent's payload into one shape.

use std::path::PathBuf;

use serde_json::Value;

use super::{
    Agent,
    edit::{TextReplacement, ToolEdit},
    patch,
};
use crate::{document::parse_value, report::brief};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Before,
    After,
    Start,
    Compaction,
}

pub struct Call {
    pub moment: Moment,
    /// The agent's own name for the event, which the answer must repeat.
    pub event: String,
    pub session: String,
    /// The agent's current folder, then the project's folders, since a `cd` may have left the
    /// project.
    pub folders: Vec<PathBuf>,
    /// The files that the tool writes to, if its arguments name them.
    pub changes: Vec<(PathBuf, ToolEdit)>,
}

/// The first of these fields that is text.
fn field<'a>(value: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| value.pointer(name)?.as_str())
}

impl Call {
    pub fn parse(agent: Agent, payload: &[u8]) -> Option<Self> {
        let payload = parse_value(payload).ok()?.root().to_value();
        // OpenCode's plugin forwards its callback's two arguments. Where the tool's `args` are
        // shows whether this is the event before or after the tool.
        let by_shape = [
            ("/output/args", "tool.execute.before"),
            ("/input/args", "tool.execute.after"),
        ];
        let by_shape = by_shape
            .into_iter()
            .find(|(arguments, _)| payload.pointer(arguments).is_some())
            .map(|(_, event)| event);
        let event = field(&payload, &["/hook_event_name"]).or(by_shape)?;
        // Cursor also runs Claude Code's hooks, but with its own event names. Ignore those calls.
        if agent != Agent::Opencode && !agent.events().iter().any(|(known, _)| *known == event) {
            return None;
        }
        let moment = match event.to_lowercase().as_str() {
            "pretooluse" | "beforetool" | "tool.execute.before" => Moment::Before,
            "posttooluse" | "posttoolusefailure" | "aftertool" | "tool.execute.after" => {
                Moment::After
            }
            "sessionstart" | "experimental.chat.system.transform" => Moment::Start,
            // Gemini CLI does not report when it has compacted, so add the brief to every prompt
            // that does not already contain one.
            "beforeagent"
                if !field(&payload, &["/prompt"])
                    .is_some_and(|prompt| prompt.contains(brief::OPENING)) =>
            {
                Moment::Start
            }
            "precompact" | "precompress" | "experimental.session.compacting" => Moment::Compaction,
            _ => return None,
        };

        let roots = payload["workspace_roots"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let mut folders: Vec<_> = field(&payload, &["/cwd"])
            .into_iter()
            .chain(roots)
            .map(PathBuf::from)
            .collect();
        folders.extend(std::env::current_dir().ok().filter(|_| folders.is_empty()));
        folders.extend(std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from));
        folders.dedup();

        let arguments = ["/tool_input", "/output/args", "/input/args"]
            .into_iter()
            .find_map(|name| payload.pointer(name));
        let tool = field(&payload, &["/tool_name", "/input/tool"]).zip(arguments);
        let changes = tool
            .and_then(|(tool, arguments)| changes(agent, tool, arguments))
            .unwrap_or_default();
        let here = folders.first()?;
        let changes = changes
            .into_iter()
            .map(|(path, change)| (here.join(path), change))
            .collect();
        let session = field(
            &payload,
            &["/session_id", "/conversation_id", "/input/sessionID"],
        )
        .unwrap_or_default()
        .to_owned();
        Some(Self {
            moment,
            event: event.to_owned(),
            session,
            folders,
            changes,
        })
    }
}

fn changes(agent: Agent, tool: &str, arguments: &Value) -> Option<Vec<(String, ToolEdit)>> {
    let replacement = |edit: &Value| {
        Some(TextReplacement {
            old: field(edit, &["/old_string", "/oldString"])?.to_owned(),
            new: field(edit, &["/new_string", "/newString"])?.to_owned(),
            all: ["replace_all", "replaceAll", "allow_multiple"]
                .iter()
                .any(|flag| edit[flag] == true)
                || edit["expected_replacements"].as_u64() > Some(1),
            loose: agent != Agent::Claude,
        })
    };
    let content = || {
        field(arguments, &["/content", "/contents"])
            .map(|content| ToolEdit::Write(content.to_owned()))
    };
    let change = match tool.to_lowercase().as_str() {
        "apply_patch" => return patch::parse(field(arguments, &["/command", "/patchText"])?),
        "write" | "write_file" => {
            content().or_else(|| Some(ToolEdit::Replace(vec![replacement(arguments)?])))?
        }
        "edit" | "replace" => ToolEdit::Replace(vec![replacement(arguments)?]),
        "multiedit" => ToolEdit::Replace(
            arguments["edits"]
                .as_array()?
                .iter()
                .map(replacement)
                .collect::<Option<_>>()?,
        ),
        "delete" => ToolEdit::Delete,
        _ => return None,
    };
    Some(vec![(
        field(arguments, &["/file_path", "/filePath", "/path"])?.to_owned(),
        change,
    )])
}
