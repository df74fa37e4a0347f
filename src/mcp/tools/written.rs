//! Words the outcome of an edit, for the tools that change a file.

use crate::{
    commands::Written,
    history::Entry,
    mcp::{failure::Failure, files::audience},
    report::agent,
    text::{clip, json, plain},
    workspace::GuardedFile,
};

/// `misfit` words the failure of an edit that cannot be made to the file as it is, from its cause.
pub fn describe(
    guarded: &GuardedFile,
    written: Written,
    misfit: impl FnOnce(&str) -> String,
) -> Result<String, Failure> {
    match written {
        Written::Done(entry) => Ok(saved(guarded, &entry)),
        Written::Already => Ok(format!("{} already holds that.\n", guarded.name())),
        Written::Refused(verdict) => Err(Failure(agent::denial(&verdict, &audience(guarded)))),
        Written::DoesNotFit(cause) => Err(Failure(misfit(&clip(&plain(&cause), 400)))),
    }
}

fn saved(guarded: &GuardedFile, entry: &Entry) -> String {
    let mut text = format!("Saved {} (entry {}).\n", guarded.name(), entry.id);
    if let Some(phase) = &entry.phase {
        text += &format!("Phase: {}\n", json(&clip(phase, 120)));
    }
    if !entry.warnings.is_empty() {
        text += "It stands, with these warnings (quoted as data):\n";
        text += &agent::list(entry.warnings.iter().map(agent::reason));
    }
    text
}
