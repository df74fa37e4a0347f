//! Edits that are judged before they are made.

use super::run::{Intent, Written, author, run};
use crate::{
    decide::Write,
    document::{Digest, Kind, ParseError, Tree},
    edit::{self, EditError},
    error::Result,
    guard::Guard,
    history::{Event, Writer},
    merge::{self, Versions},
    policy::{Policy, Rule},
    rules::{self, Verdict},
};

/// Works out a new tree from the current one.
pub type Edit<'a> = &'a dyn Fn(&Policy, &Tree) -> std::result::Result<Tree, EditError>;

/// Which version the author of an edit has read.
#[derive(Clone, Copy)]
pub enum Read<'a> {
    Unknown,
    /// The edit fits only a file whose bytes have this digest.
    Required(&'a str),
    /// The edit must not overwrite what has changed since this one.
    Remembered(Digest),
}

impl<'a> From<Option<&'a str>> for Read<'a> {
    fn from(required: Option<&'a str>) -> Self {
        required.map_or(Self::Unknown, Self::Required)
    }
}

/// Reads, edits, judges and writes under the lock. Only a restart is let past the rules.
pub fn edit(guard: &mut Guard, event: Event, read: Read, edit: Edit) -> Result<Written> {
    let by = author(guard);
    run(guard, |situation| {
        let old = situation.current()?;
        if matches!(read, Read::Required(version) if !Digest::of(old.bytes()).matches(version)) {
            // Naming the current version would let a caller try again without reading it.
            let why = "the file no longer has the version that was read".into();
            return Ok(Intent::Answer(Written::DoesNotFit(why)));
        }
        let edited =
            edit(&situation.policy, old.tree()).and_then(|tree| edit::rewrite(&old, tree.root()));
        let unreadable = |error| Written::Refused(Verdict::unreadable(&situation.policy, &error));
        let checked = match edited {
            Ok(new) if new.bytes() == old.bytes() => Err(Written::Already),
            Ok(new) if old.is_json_object() && new.root().is_array() => {
                Err(unreadable(ParseError::NotAnObject(Kind::Array)))
            }
            Ok(new) => Ok(new),
            Err(EditError::Unreadable(error)) => Err(unreadable(error)),
            Err(error) => Err(Written::DoesNotFit(error.to_string())),
        };
        let new = match checked {
            Ok(new) => new,
            Err(answer) => return Ok(Intent::Answer(answer)),
        };
        let mut verdict = match event {
            Event::Restarted => Verdict::default(),
            _ => rules::judge(&situation.policy, &old, Ok(&new)),
        };
        if let Read::Remembered(digest) = read
            && let Some(base) = situation
                .store()
                .document(digest)
                .filter(|base| base.bytes() != old.bytes())
            && let Ok(meant) = edit(&situation.policy, base.tree())
            && let Some(violation) = merge::unread_change_by_patch(
                &situation.policy,
                Versions {
                    base: Some(base.root()),
                    ours: old.root(),
                    theirs: meant.root(),
                },
                new.root(),
            )
        {
            verdict.add(situation.policy.level(Rule::UnreadChange), violation);
        }
        if !verdict.passes() {
            return Ok(Intent::Answer(Written::Refused(verdict)));
        }
        let ends_a_run = event == Event::Restarted || verdict.new_run.is_some();
        // Whoever edits the file cannot see these values, and may think that they are not there.
        verdict.warnings.extend(rules::hidden_values(&old));
        let plan = situation.planner().write(event, &new, |entry| {
            entry.by = Some(by.clone());
            entry.set_verdict(&verdict);
            if ends_a_run {
                entry.pin_previous();
            } else if verdict.loses_something() {
                entry.mark_loss();
            } else if old.root().has_hidden_keys() {
                entry.pin_loss();
            }
        });
        Ok(Intent::Carry(plan))
    })
}

/// Logs an agent's edit that a hook has stopped. `text` is what the file would have held, if that is known.
pub fn log_denial(
    guard: &mut Guard,
    verdict: &Verdict,
    writer: &Writer,
    text: Option<&str>,
) -> Result<()> {
    run(guard, |situation| {
        let planner = situation.planner();
        let mut entry = planner.entry(Event::Denied);
        entry.writer = Some(writer.clone());
        entry.set_verdict(verdict);
        let write = text.map(|text| {
            Write::of(
                text.to_owned().into(),
                situation.guarded.format(),
                entry.time,
            )
        });
        Ok(Intent::Carry(match write {
            Some(write) => planner.note_denied_edit(entry, &write),
            None => planner.note(entry),
        }))
    })
    .map(drop)
}
