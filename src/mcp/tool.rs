//! What a tool is: its description for the client, its arguments, and what a call of it knows.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use parking_lot::Mutex;
use rmcp::model::{JsonObject, ToolAnnotations};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{failure::Failure, files::Files};
use crate::{
    document::Digest,
    guard::Guard,
    text::{clip, plain},
    workspace::GuardedFile,
};

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: &'static [Parameter],
    pub effect: Effect,
    /// Returns the text for the agent.
    pub run: fn(&Call, JsonObject) -> Result<String, Failure>,
}

/// A client may ask its user before it runs a tool, depending on this.
#[derive(PartialEq, Eq)]
pub enum Effect {
    /// It does no more than a running guard would do anyway.
    Reads,
    AddsToJournal,
    ChangesFile,
}

/// Each has one plain JSON type, because several models refuse a schema with unions, references or
/// objects of no fixed shape.
pub struct Parameter {
    pub name: &'static str,
    pub json_type: &'static str,
    pub is_required: bool,
    pub description: &'static str,
}

pub const FILE: Parameter = Parameter {
    name: "file",
    json_type: "string",
    is_required: false,
    description: "A guarded file's path, absolute or from the workspace's root. Leave it out for the main file.",
};

/// The arguments of a tool that takes only [`FILE`].
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileArgument {
    pub file: Option<String>,
}

impl Tool {
    pub fn describe(&self) -> rmcp::model::Tool {
        let mut properties = JsonObject::new();
        let mut required = Vec::new();
        for parameter in self.parameters {
            let schema =
                json!({ "type": parameter.json_type, "description": parameter.description });
            properties.insert(parameter.name.into(), schema);
            if parameter.is_required {
                required.push(parameter.name);
            }
        }
        let schema = rmcp::model::object(json!({
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": false,
        }));
        let annotations = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::ChangesFile)
            .open_world(false);
        rmcp::model::Tool::new(self.name, self.description, schema).with_annotations(annotations)
    }
}

/// What a tool knows besides its arguments.
pub struct Call {
    pub files: Files,
    pub client: String,
    pub versions_read: VersionsRead,
}

/// The version of each file that this server's client last read or wrote.
pub type VersionsRead = Arc<Mutex<HashMap<PathBuf, Digest>>>;

impl Call {
    /// A guard whose entries in the journal name the client.
    pub fn guard(&self, guarded: &GuardedFile) -> Guard {
        let mut guard = Guard::new(guarded.clone());
        guard.client = Some(self.client.clone());
        guard
    }
}

pub fn parse<T: DeserializeOwned>(mut arguments: JsonObject) -> Result<T, Failure> {
    // Gemini CLI adds this to every tool's schema for its own use, and then passes it on.
    arguments.remove("wait_for_previous");
    serde_json::from_value(Value::Object(arguments)).map_err(|error| {
        let cause = clip(&plain(&error.to_string()), 300);
        Failure(format!("The arguments are wrong: {cause}."))
    })
}
