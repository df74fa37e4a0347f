//! Registers `stateguard mcp` in an agent's settings, and takes it out again.

use std::path::Path;

use serde_json::{Map, Value};

use super::{
    command::{Launcher, is_stateguard},
    settings::Settings,
};
use crate::{
    agents::{setup::McpSettings, template},
    document::Node,
    edit::EditError,
};

fn pointer(form: &McpSettings) -> String {
    format!("/{}/stateguard", form.servers)
}

/// Keys that the user has added to the entry, such as a list of trusted tools, stay.
pub fn add_to(
    file: &Path,
    text: &str,
    form: &McpSettings,
    launcher: &Launcher,
) -> Result<String, EditError> {
    let mut settings = Settings::parse(file, text)?;
    let values = [
        ("$program", launcher.program.as_str().into()),
        ("$environment", launcher.environment()),
    ];
    let present = settings.get(&pointer(form)).map(Node::to_value);
    if present.as_ref().is_some_and(|entry| !is_ours(entry)) {
        let cause = "it has another server that is named stateguard";
        return Err(EditError::DoesNotFit(cause.into()));
    }
    let mut entry = present.clone().unwrap_or_default();
    json_patch::merge(&mut entry, &template::fill(&form.entry, &values));
    if present.as_ref() != Some(&entry) {
        settings.set(&pointer(form), &entry)?;
    }
    Ok(settings.text())
}

/// Returns nothing if the file held nothing else.
pub fn remove_from(
    file: &Path,
    text: &str,
    form: &McpSettings,
) -> Result<Option<String>, EditError> {
    let mut settings = Settings::parse(file, text)?;
    let entry = settings.get(&pointer(form)).map(Node::to_value);
    if entry.as_ref().is_some_and(is_ours) {
        settings.remove(&pointer(form))?;
        if settings.holds_only(&Map::new()) {
            return Ok(None);
        }
    }
    Ok(Some(settings.text()))
}

/// The command is a string, or a list that starts with the program.
fn is_ours(entry: &Value) -> bool {
    let command = &entry["command"];
    let program = command.as_str().or(command[0].as_str());
    program.is_some_and(is_stateguard)
}
