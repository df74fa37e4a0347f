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

/// What the user has added to the entry stays, such as arguments or a list of trusted tools.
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
    let mut wanted = template::fill(&form.entry, &values);
    for (key, value) in wanted.as_object_mut().into_iter().flatten() {
        if let (Some(ours), Some(users)) = (value.as_array(), entry[key].as_array()) {
            *value = joined_list(key, ours, users).into();
        }
    }
    json_patch::merge(&mut entry, &wanted);
    if present.as_ref() != Some(&entry) {
        settings.set(&pointer(form), &entry)?;
    }
    Ok(settings.text())
}

/// The list to write at `key`, where the entry has one already.
fn joined_list(key: &str, ours: &[Value], users: &[Value]) -> Vec<Value> {
    let starts_server = users.iter().any(|word| word == "mcp");
    match key {
        "args" | "command" if !starts_server => ours.to_vec(),
        "args" => users.to_vec(),
        // The program comes first, and may have moved.
        "command" => ours.iter().take(1).chain(&users[1..]).cloned().collect(),
        _ => {
            let missing = ours.iter().filter(|item| !users.contains(item));
            users.iter().chain(missing).cloned().collect()
        }
    }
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
