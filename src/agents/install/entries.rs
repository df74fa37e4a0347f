//! Adds our hooks to an agent's settings, finds them there, and takes them out again.

use serde_json::Value;

use super::{command::our_program, settings::Settings};
use crate::{
    agents::{Agent, contract::HookEvent, setup::HookEntries, template},
    document::{Node, child},
    edit::EditError,
};

/// Where a hook that is an object can have its command.
const COMMAND_FIELDS: [&str; 2] = ["/command", "/action/command"];

pub struct Entries<'a> {
    pub agent: Agent,
    pub form: &'a HookEntries,
    pub events: &'a [HookEvent],
}

/// One of our hooks in the settings.
pub struct Hook {
    pointer: String,
    /// Where its command is, inside it. Empty if the hook is just a string.
    command_field: &'static str,
    pub command: String,
    pub program: String,
}

impl Entries<'_> {
    /// Our hook for this event.
    pub fn find(&self, settings: &Settings, event: &HookEvent) -> Option<Hook> {
        let list = self.list(event);
        let is_list_of_all_events = list == self.form.list;
        let entries = settings.get(&list)?.entries().enumerate();
        entries
            .filter(|(_, entry)| !is_list_of_all_events || names_event(*entry, event))
            .find_map(|(index, entry)| self.find_in(entry, format!("{list}/{index}"), event))
    }

    /// An entry is a hook, or a group of them.
    fn find_in(&self, entry: Node, pointer: String, event: &HookEvent) -> Option<Hook> {
        if let Some(group) = entry.get("hooks") {
            let mut hooks = group.entries().enumerate();
            return hooks.find_map(|(index, hook)| {
                self.find_in(hook, format!("{pointer}/hooks/{index}"), event)
            });
        }
        let mut fields = COMMAND_FIELDS.into_iter().chain([""]);
        let (command_field, text) =
            fields.find_map(|field| Some((field, entry.pointer(field)?.as_str()?)))?;
        let command = text.strip_prefix(&label(event)).unwrap_or(&text);
        Some(Hook {
            command: command.to_owned(),
            program: our_program(command, self.agent)?,
            pointer,
            command_field,
        })
    }

    /// A hook that is already there only gets the new command, so that a timeout or matcher that
    /// the user has changed stays.
    pub fn add(&self, settings: &mut Settings, command: &str) -> Result<(), EditError> {
        for (key, value) in &self.form.needs {
            if settings.get(&child("", key)).is_none() {
                settings.set(&child("", key), value)?;
            }
        }
        for event in self.events {
            let entry = self.entry(event, command);
            let Some(hook) = self.find(settings, event) else {
                settings.add_to(&self.list(event), entry, self.form.goes_first)?;
                continue;
            };
            let pointer = hook.pointer + hook.command_field;
            let wanted = if entry.is_string() {
                entry
            } else {
                command.into()
            };
            if settings.get(&pointer).map(Node::to_value).as_ref() != Some(&wanted) {
                settings.set(&pointer, &wanted)?;
            }
        }
        Ok(())
    }

    /// Returns whether there were any.
    pub fn remove(&self, settings: &mut Settings) -> Result<bool, EditError> {
        let mut has_removed = false;
        for event in self.events {
            while let Some(hook) = self.find(settings, event) {
                settings.remove(&hook.pointer)?;
                has_removed = true;
            }
        }
        Ok(has_removed)
    }

    fn list(&self, event: &HookEvent) -> String {
        self.form.list.replace("$event", &event.name)
    }

    fn entry(&self, event: &HookEvent, command: &str) -> Value {
        let entry = match (&event.matcher, &self.form.entry_with_matcher) {
            (Some(_), Some(entry)) => entry,
            _ => &self.form.entry,
        };
        let values = [
            ("$event", event.name.as_str().into()),
            ("$matcher", event.matcher.as_deref().into()),
            ("$command", command.into()),
        ];
        template::fill(entry, &values)
    }
}

/// How a hook that is just a string begins.
fn label(event: &HookEvent) -> String {
    format!("{}: ", event.name)
}

fn names_event(entry: Node, event: &HookEvent) -> bool {
    match entry.as_str() {
        Some(text) => text.starts_with(&label(event)),
        None => entry
            .children()
            .any(|field| field.value.as_str().as_deref() == Some(&event.name)),
    }
}
