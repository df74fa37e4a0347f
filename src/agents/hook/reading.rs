//! Works out which version of a file a conversation has in mind. In doubt it takes the newer one, or
//! none, since a write is never held against its writer without proof.

use std::path::Path;

use super::{call::Call, edit::ToolEdit};
use crate::{
    history::{EntryId, Event, Outcome, Version},
    store::Journal,
};

/// What can end a path in a shell command or a script.
const DELIMITERS: &str = "\"'`;|&<>()=,:[]";

/// Whether the call names the file: as a path among its arguments, or in its shell command.
pub fn names(call: &Call, file: &Path) -> bool {
    let command = call.command.as_deref().unwrap_or_default();
    let is_delimiter = |c: char| c.is_whitespace() || DELIMITERS.contains(c);
    let mut words = command
        .split(is_delimiter)
        .chain(call.paths.iter().map(String::as_str));
    // A path that has a delimiter in it is split there, so the file's own path is split too.
    let file = file.to_string_lossy();
    let last_piece = file.rsplit(is_delimiter).next().unwrap_or_default();
    words.any(|word| is_end_of(word, &file) || is_end_of(word, last_piece))
}

/// A command may have changed its folder, so only the end of a path is compared, back to any part
/// that the shell fills in.
fn is_end_of(word: &str, file: &str) -> bool {
    let is_known = |part: &&str| !part.contains(['$', '*', '~']) && *part != "..";
    let parts = word.rsplit(['/', '\\']).take_while(is_known);
    let parts: Vec<_> = parts.filter(|part| !matches!(*part, "" | ".")).collect();
    !parts.is_empty() && file.rsplit(['/', '\\']).take(parts.len()).eq(parts)
}

/// What the conversation has in mind once its tool has run. `before` is what it had until then, and
/// `announced` is where the journal ended if the tool was expected to write the file.
pub fn version_after(
    call: &Call,
    file: &Path,
    journal: &Journal,
    announced: Option<EntryId>,
    before: Option<Version>,
) -> Option<Version> {
    let edit = call.edit_of(file);
    let is_named = edit.is_none() && names(call, file);
    let since = announced.map(|id| journal.after(id)).unwrap_or_default();
    let mut writes = since.iter().filter(|entry| entry.version.is_some());
    let Some(write) = writes.rfind(|entry| entry.writer.as_ref() == Some(&call.writer)) else {
        return match edit {
            // It changed the file in a way that was not predicted.
            Some(_) if announced.is_none() || since.iter().any(|entry| entry.is_good()) => None,
            _ if is_named => journal.state().baseline,
            _ => before,
        };
    };
    let digest = |version: Option<Version>| version.map(|version| version.digest);
    let is_whole_file = is_named || matches!(edit, Some(ToolEdit::Write(_)));
    match write.outcome {
        // It goes on from its own copy until it reads the merge.
        Some(Outcome::Repaired) => write.version,
        _ if write.event == Event::Rejected => before,
        _ if is_whole_file || digest(write.previous) == digest(before) => write.version,
        // A precise edit shows its writer nothing of what others have changed.
        _ => before,
    }
}

#[test]
fn a_path_is_known_by_its_end() {
    let file = "/home/ana/shop/specs/002/tasks.md";
    for word in [
        "tasks.md",
        "./002/tasks.md",
        file,
        "$DIR/tasks.md",
        "../002/tasks.md",
        r"specs\002\tasks.md",
    ] {
        assert!(is_end_of(word, file), "{word}");
    }
    for word in [
        "",
        "001/tasks.md",
        "old-tasks.md",
        "tasks.md.bak",
        "*.md",
        "specs/002",
    ] {
        assert!(!is_end_of(word, file), "{word}");
    }
}
