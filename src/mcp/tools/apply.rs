//! The tool `apply`.

use rmcp::model::JsonObject;
use serde::Deserialize;
use serde_json::Value;

use super::written;
use crate::{
    commands::{self, Read, Written},
    edit::Patch,
    history::Event,
    mcp::{
        failure::Failure,
        tool::{Call, Effect, FILE, Parameter, Tool, parse},
    },
    policy::Rule,
};

pub const TOOL: Tool = Tool {
    name: "apply",
    description: "Change a guarded progress file. Use this in place of editing or rewriting it. The patch is checked \
        against the file's rules and written under a lock, and the layout is kept. A refused patch changes nothing.",
    parameters: &[
        FILE,
        Parameter {
            name: "patch",
            json_type: "string",
            is_required: true,
            description: r#"JSON text. An object is a JSON Merge Patch, such as {"notes": {"api": "done"}}, in which a list replaces the whole list and null removes a key. An array is a JSON Patch, such as [{"op": "add", "path": "/modules/-", "value": "auth"}]."#,
        },
        Parameter {
            name: "version",
            json_type: "string",
            is_required: false,
            description: "The version that `read` gave. The patch is refused if the file has changed since. Always \
                give it for a patch that has an index or replaces a list.",
        },
    ],
    effect: Effect::ChangesFile,
    run,
};

/// Unknown arguments are refused, so that a misspelt `version` cannot turn its check off.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    file: Option<String>,
    patch: Value,
    version: Option<String>,
}

fn run(call: &Call, arguments: JsonObject) -> Result<String, Failure> {
    let arguments: Arguments = parse(arguments)?;
    let guarded = call.files.choose(arguments.file.as_deref())?;
    let patch = match arguments.patch {
        Value::String(text) => text,
        // Models and clients often send the patch itself in place of its text.
        value => value.to_string(),
    };
    let patch = Patch::parse(patch.as_bytes(), &guarded.name())
        .map_err(|error| Failure(format!("stateguard {error}.")))?;
    let version = arguments.version.as_deref();
    let remembered = call.versions_read.lock().get(&guarded.path).copied();
    let read = match (version, remembered) {
        (Some(version), _) => Read::Required(version),
        (None, Some(digest)) => Read::Remembered(digest),
        (None, None) => Read::Unknown,
    };
    let patch = |_: &_, tree: &_| patch.apply(tree);
    let outcome = commands::edit(&mut call.guard(&guarded), Event::Applied, read, &patch)?;
    let now_known = match &outcome {
        Written::Done(entry)
            if version.is_some() || entry.previous.map(|old| old.digest) == remembered =>
        {
            entry.version.map(|new| new.digest)
        }
        // It may read the file again with a tool of its own, which this server would not see.
        Written::Refused(verdict)
            if verdict
                .all()
                .any(|reason| reason.rule == Rule::UnreadChange) =>
        {
            None
        }
        _ => remembered,
    };
    match now_known {
        Some(digest) => call
            .versions_read
            .lock()
            .insert(guarded.path.clone(), digest),
        None => call.versions_read.lock().remove(&guarded.path),
    };

    // Only a caller that gave a version knows all that the new one holds.
    let new_version = match &outcome {
        Written::Done(entry) if version.is_some() => entry.state.baseline,
        _ => None,
    };
    let mut text = written::describe(&guarded, outcome, |cause| {
        format!(
            "The patch does not fit {}: {cause}. Nothing was changed. Call `read`, and make the patch again from \
             what it gives.",
            guarded.name()
        )
    })?;
    if let Some(version) = new_version {
        text += &format!("Version: {}\n", version.digest.short());
    }
    Ok(text)
}
