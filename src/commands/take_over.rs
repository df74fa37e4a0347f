//! Brings the work of a removed worktree's file into the project's own.

use super::{
    replay::replay,
    run::{Intent, Written, add_entry, author, run},
};
use crate::{
    document::Document,
    error::{Error, Result},
    guard::Guard,
    history::{Entry, Event},
    inspect::LeftBehind,
    merge::Lost,
    text,
};

/// `guard` is for the project's file. The result has no entry if that has all the work already, and lists any
/// of its own work that had to give way.
pub fn take_over(guard: &mut Guard, left: &LeftBehind) -> Result<(Option<Entry>, Vec<Lost>)> {
    let theirs = left.document.as_deref().ok_or_else(|| {
        Error::new(
            format!(
                "the last version of {} was pruned or is damaged",
                text::path(&left.guarded.path)
            ),
            format!(
                "`{} backups` lists earlier ones",
                left.guarded.audience().command
            ),
        )
    })?;
    let (by, mut lost) = (author(guard), Vec::new());
    let written = run(guard, |situation| {
        let theirs = Document::clone(theirs);
        let document = match situation.seen.file.write() {
            None => theirs,
            Some(_) => {
                let current = situation.current()?;
                let (document, merged) = replay(situation, left.base.as_ref(), theirs)?;
                lost = merged.lost;
                if document.bytes() == current.bytes() {
                    return Ok(Intent::Answer(Written::Already));
                }
                document
            }
        };
        Ok(Intent::Carry(situation.planner().write(
            Event::Salvaged,
            &document,
            |entry| {
                entry.by = Some(by.clone());
                entry.was_gone &= entry.previous.is_some();
                entry.pin_previous();
                entry.remark(format!(
                    "from the removed worktree {}",
                    text::path(&left.guarded.root)
                ));
            },
        )))
    })?;
    if !guard.is_dry_run() {
        let_go(left, Some("its work was salvaged into the project"))?;
    }
    Ok(match written {
        Written::Done(entry) => (Some(*entry), lost),
        _ => (None, lost),
    })
}

/// Ends the reports of that version.
pub fn let_go(left: &LeftBehind, why: Option<&str>) -> Result<Entry> {
    add_entry(
        &mut Guard::new(left.guarded.clone()),
        Event::Dismissed,
        |_, entry| {
            entry.source = Some(left.entry.id);
            entry.note = why.map(Into::into);
            Ok(())
        },
    )
}
