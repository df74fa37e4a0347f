//! The steps that all commands share: settle the file, make a plan, commit it, and try again if
//! another writer got in first.

use std::{sync::Arc, time::Duration};

use crate::{
    decide::{BLIND_GRACE, FileAction, Plan},
    document::Document,
    error::{Error, ErrorKind, Result},
    guard::{self, Guard, Situation},
    history::{Entry, Event},
    losses, os,
    rules::Verdict,
    text,
};

const TRIES: usize = 50;

pub enum Written {
    Done(Box<Entry>),
    /// The file already holds that.
    Already,
    Refused(Verdict),
    /// The edit cannot be made to the file as it is, for this reason.
    DoesNotFit(String),
}

/// What a command wants done.
pub enum Intent {
    Carry(Plan),
    Answer(Written),
}

pub fn run(
    guard: &mut Guard,
    mut intend: impl FnMut(&Situation) -> Result<Intent>,
) -> Result<Written> {
    for _ in 0..TRIES {
        let mut situation = match guard.situation(BLIND_GRACE) {
            Err(error) if error.kind == ErrorKind::ReadOnly && !guard.is_dry_run() => {
                match without_store(guard, &mut intend, error)? {
                    Some(written) => return Ok(written),
                    None => continue,
                }
            }
            situation => situation?,
        };
        let written = intend(&situation).and_then(|intent| match intent {
            Intent::Answer(written) => Ok(Some(written)),
            Intent::Carry(plan) => {
                let entry = guard.commit(&mut situation, plan)?;
                Ok(entry.map(|entry| Written::Done(entry.into())))
            }
        });
        guard.finish(situation);
        if let Some(written) = written? {
            if !guard.is_dry_run()
                && let Some(store) = guard.guarded.store()?
            {
                store.sync_after(store.indexed_through())?;
                // The change is made, and a caller that saw a failure would make it again. The next
                // command prunes instead.
                losses::prune(&guard.guarded, &store).ok();
            }
            return Ok(written);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let file = text::path(&guard.guarded.path);
    Err(Error::new(
        format!("{file} keeps changing"),
        "stop the other writer, and try again",
    ))
}

/// An agent's sandbox lets it write only in the project. An edit that passes the rules is then made to the file
/// alone, and the daemon or the next hook backs it up like any other. Nothing if another write came first.
fn without_store(
    guard: &Guard,
    intend: &mut impl FnMut(&Situation) -> Result<Intent>,
    refusal: Error,
) -> Result<Option<Written>> {
    let situation = guard::assess(&guard.guarded).ok();
    let Some(situation) = situation.filter(Situation::needs_no_change) else {
        return Err(refusal);
    };
    let mut plan = match intend(&situation)? {
        Intent::Answer(written) => return Ok(Some(written)),
        Intent::Carry(plan) => plan,
    };
    let passes = |entry: &Entry| {
        matches!(
            entry.event,
            Event::Applied | Event::Advanced | Event::Salvaged
        )
    };
    let (Some(mut entry), Some(FileAction::Write(bytes))) =
        (plan.entries.pop().filter(passes), &plan.action)
    else {
        return Err(refusal);
    };
    entry.pins = None;
    entry.remark("the store is read-only from here, so the daemon or the next hook backs this up");
    Ok(situation
        .write_unrecorded(bytes)?
        .then(|| Written::Done(entry.into())))
}

/// Who the journal says gave the command.
pub fn author(guard: &Guard) -> String {
    let user = os::process::user_name();
    match &guard.client {
        Some(client) => format!("{user} via {client}"),
        None => user,
    }
}

/// Adds an entry of this user's that does not change the file. `fill` completes it.
pub fn add_entry(
    guard: &mut Guard,
    event: Event,
    fill: impl Fn(&Situation, &mut Entry) -> Result<()>,
) -> Result<Entry> {
    let by = author(guard);
    let written = run(guard, |situation| {
        let planner = situation.planner();
        let mut entry = Entry {
            by: Some(by.clone()),
            ..planner.entry(event)
        };
        fill(situation, &mut entry)?;
        Ok(Intent::Carry(planner.note(entry)))
    })?;
    match written {
        Written::Done(entry) => Ok(*entry),
        _ => Err(guard.guarded.no_history()),
    }
}

/// Settles the file, and returns the document that an edit would now start from.
pub fn read(guard: &mut Guard) -> Result<Arc<Document>> {
    let mut document = None;
    run(guard, |situation| {
        document = Some(situation.current()?);
        Ok(Intent::Answer(Written::Already))
    })?;
    document.ok_or_else(|| guard.guarded.no_history())
}
