//! Works out from a tool's arguments what it is about to do.

use serde_json::Value;

use super::{
    edit::{TextReplacement, ToolEdit},
    patch,
};
use crate::agents::contract::{Tool, ToolKind};

#[derive(Default)]
pub struct Action {
    pub edits: Vec<(String, ToolEdit)>,
    pub command: Option<String>,
}

/// Reads the arguments by the first of the tool's forms that fits them.
pub fn action(forms: &[Tool], arguments: &Value) -> Action {
    forms
        .iter()
        .filter(|form| meets_condition(form, arguments))
        .find_map(|form| read(form, arguments))
        .unwrap_or_default()
}

fn meets_condition(form: &Tool, arguments: &Value) -> bool {
    let Some(field) = &form.when else {
        return true;
    };
    field
        .find(arguments)
        .is_some_and(|value| form.is.as_ref().is_none_or(|wanted| value == wanted))
}

fn read(form: &Tool, arguments: &Value) -> Option<Action> {
    let at_path = |edit| Some(vec![(form.path.text(arguments)?.to_owned(), edit)]);
    let mut action = Action::default();
    match form.kind {
        ToolKind::Write => {
            action.edits = at_path(ToolEdit::Write(form.new.text(arguments)?.to_owned()))?;
        }
        ToolKind::Replace => action.edits = replacements(form, arguments)?,
        ToolKind::Patch => action.edits = patch::parse(form.patch.text(arguments)?)?,
        ToolKind::Delete => action.edits = at_path(ToolEdit::Delete)?,
        ToolKind::Unknown => action.edits = at_path(ToolEdit::Unknown)?,
        ToolKind::Shell => {
            action.command = Some(match form.command.find(arguments)? {
                Value::String(command) => command.clone(),
                several => several.to_string(),
            });
        }
    }
    Some(action)
}

/// The replacements for each file, in their order. Each may name a file of its own.
fn replacements(form: &Tool, arguments: &Value) -> Option<Vec<(String, ToolEdit)>> {
    let items = match &form.each {
        Some(list) => list.find(arguments)?.as_array()?.as_slice(),
        None => std::slice::from_ref(arguments),
    };
    let mut files: Vec<(&str, Vec<TextReplacement>)> = Vec::new();
    for item in items {
        let path = form.path.text(item).or(form.path.text(arguments))?;
        let replacement = TextReplacement {
            old: form.old.text(item)?.to_owned(),
            new: form.new.text(item)?.to_owned(),
            all: form.all.is_true_or_above(1, item),
            loose: form.loose,
        };
        match files.iter_mut().find(|(other, _)| *other == path) {
            Some((_, earlier)) => earlier.push(replacement),
            None => files.push((path, vec![replacement])),
        }
    }
    let edits = files
        .into_iter()
        .map(|(path, replacements)| (path.to_owned(), ToolEdit::Replace(replacements)));
    Some(edits.collect())
}
