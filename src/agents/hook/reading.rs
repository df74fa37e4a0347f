//! Works out which version of a file a conversation has in mind. In doubt it takes the newer one, or
//! none, since a write is never held against its writer without proof.

use super::{
    call::Call,
    edit::ToolEdit,
    shell::{self, FileName, Use},
};
use crate::{
    history::{EntryId, Event, Outcome, Version},
    store::Journal,
};

/// Nothing if the call does not name the file.
pub fn use_of(call: &Call, file: FileName) -> Option<Use> {
    match (call.edit_of(file.path), &call.command) {
        (Some(ToolEdit::Write(_)), _) => Some(Use::Saves),
        (Some(_), _) => Some(Use::Touches),
        (None, Some(command)) => shell::use_of(command, file),
        (None, None) => {
            let is_file = |path: &String| {
                !path.contains('*')
                    && shell::is_end_of(path, &file.path.to_string_lossy(), file.ignores_case)
            };
            call.paths.iter().any(is_file).then_some(Use::Reads)
        }
    }
}

/// What the conversation has in mind once its tool has run. `before` is what it had until then, and
/// `announced` is where the journal ended if the tool was expected to write the file.
pub fn version_after(
    call: &Call,
    file: FileName,
    journal: &Journal,
    announced: Option<EntryId>,
    before: Option<Version>,
) -> Option<Version> {
    let usage = use_of(call, file);
    if usage == Some(Use::Reads) {
        return journal.state().baseline;
    }
    let since = announced.map(|id| journal.after(id)).unwrap_or_default();
    let mut writes = since.iter().filter(|entry| {
        // Neither holds a text that the conversation has written.
        entry.version.is_some() && !matches!(entry.event, Event::Denied | Event::Repaired)
    });
    let Some(write) = writes.rfind(|entry| entry.writer.as_ref() == Some(&call.writer)) else {
        // It may have changed the file in a way that was not traced to it.
        let is_untraced = announced.is_none() || since.iter().any(|entry| entry.is_good());
        return before.filter(|_| usage.is_none() || !is_untraced);
    };
    let digest = |version: Option<Version>| version.map(|version| version.digest);
    let is_undone = write.event == Event::Rejected && write.outcome != Some(Outcome::Repaired);
    // It goes on from its own copy. But a precise edit shows it nothing of what others have changed.
    let knows_it = usage == Some(Use::Saves) || digest(write.previous) == digest(before);
    if knows_it && !is_undone && write.may_be_a_copy() {
        write.version
    } else {
        before
    }
}
