//! The tool `snapshot`.

use rmcp::model::JsonObject;
use serde::Deserialize;

use crate::{
    commands,
    mcp::{
        failure::Failure,
        tool::{Call, Effect, FILE, Parameter, Tool, parse},
    },
};

pub const TOOL: Tool = Tool {
    name: "snapshot",
    description: "Pin a backup of a guarded file's last good version, so that it is never pruned. Call it before a \
        large change. The file stays as it is.",
    parameters: &[
        FILE,
        Parameter {
            name: "note",
            json_type: "string",
            is_required: false,
            description: "A few words to keep with the backup.",
        },
    ],
    effect: Effect::AddsToJournal,
    run,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    file: Option<String>,
    note: Option<String>,
}

fn run(call: &Call, arguments: JsonObject) -> Result<String, Failure> {
    let arguments: Arguments = parse(arguments)?;
    let guarded = call.files.choose(arguments.file.as_deref())?;
    let entry = commands::pin(&mut call.guard(&guarded), arguments.note.as_deref(), None)?;
    Ok(format!(
        "Pinned the last good version of {} (entry {}).\n",
        guarded.name(),
        entry.id
    ))
}
