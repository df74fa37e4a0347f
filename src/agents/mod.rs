//! Closes the loop with an agent: refuses a bad edit before it is made, explains a restore after it, and briefs a
//! conversation that starts with no context. `docs/agents.md` has each agent's contract.

mod agent;
mod call;
mod cursors;
mod edit;
pub mod install;
mod patch;

use std::{path::Path, time::Duration};

use jiff::tz::TimeZone;

pub use self::agent::Agent;
use self::{
    call::{Call, Moment},
    edit::{Prediction, ToolEdit},
};
use crate::{
    document::{Document, text_of},
    error::Result,
    guard::{self, Guard, inspect},
    history::{Entry, Event},
    policy::Rule,
    report::{self, Audience, brief},
    rules::{self, Verdict},
    store::Store,
    text::clip,
    workspace::{GuardedFile, Workspace, home::Home, resolve},
};

/// An agent is waiting, so a hook does not wait long for a writer or for the lock.
const WRITER_TIMEOUT: Duration = Duration::from_millis(300);
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// What to print for one call of a hook. Whatever goes wrong, the agent is not held up.
pub fn answer(agent: Agent, payload: &[u8]) -> Option<String> {
    let call = Call::parse(agent, payload)?;
    let home = Home::find().ok()?;
    let changed: Vec<_> = call
        .changes
        .iter()
        .filter_map(|(path, change)| Some((guarded(&home, path)?, change)))
        .collect();
    if call.moment == Moment::Before && !call.changes.is_empty() {
        let denials: Vec<_> = changed
            .iter()
            .filter_map(|(guarded, change)| noting(deny(guarded, change)))
            .collect();
        return (!denials.is_empty())
            .then(|| agent.denial(&clip(&denials.join("\n\n"), brief::MOST_BYTES)));
    }

    let workspaces = call
        .folders
        .iter()
        .filter_map(|folder| Workspace::find(&home, &resolve(folder)).ok());
    let mut files: Vec<_> = workspaces
        .flat_map(|workspace| workspace.files())
        .chain(changed.into_iter().map(|(guarded, _)| guarded))
        .collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files.dedup_by(|a, b| a.path == b.path);
    let texts: Vec<_> = files
        .iter()
        .filter(|guarded| guarded.path.exists() || has_store(guarded))
        .filter_map(|guarded| noting(attend(agent, &call, guarded)))
        .collect();
    (!texts.is_empty())
        .then(|| agent.context(&call.event, &clip(&texts.join("\n\n"), brief::MOST_BYTES)))
}

fn noting(result: Result<Option<String>>) -> Option<String> {
    use std::io::Write;
    result
        .inspect_err(|error| _ = writeln!(std::io::stderr(), "stateguard: {error}"))
        .ok()?
}

fn has_store(guarded: &GuardedFile) -> bool {
    Store::path_for(&guarded.store_root, &guarded.path).exists()
}

/// The guarded file at `path`, which may be a link to it.
fn guarded(home: &Home, path: &Path) -> Option<GuardedFile> {
    let find = |path: &Path| {
        let (workspace, guarded) = Workspace::of_file(home, path).ok()?;
        let has_owner = || {
            guarded
                .store()
                .ok()
                .flatten()
                .is_some_and(|store| store.owner(&guarded.store_root).is_some())
        };
        (workspace.guarded_file(&guarded.path).is_some() || has_owner()).then_some(guarded)
    };
    find(path).or_else(|| find(&path.is_symlink().then(|| resolve(path))?))
}

fn audience(guarded: &GuardedFile) -> Audience {
    let anywhere = Audience::anywhere(&guarded.path, TimeZone::system());
    if guarded.is_default() {
        Audience {
            file: guarded.name(),
            command: "stateguard".into(),
            ..anywhere
        }
    } else {
        anywhere
    }
}

fn guard_for(guarded: &GuardedFile) -> Guard {
    let mut guard = Guard::new(guarded.clone());
    guard.timeout = LOCK_TIMEOUT;
    guard
}

fn deny(guarded: &GuardedFile, change: &ToolEdit) -> Result<Option<String>> {
    let mut turn = guard_for(guarded).settle(WRITER_TIMEOUT)?;
    let Some(baseline) = turn.baseline()?.filter(|_| turn.is_enforcing()) else {
        return Ok(None);
    };
    drop(turn);
    let policy = guarded.policy()?;
    let verdict = match change.predict(&text_of(&baseline.bytes)) {
        Prediction::Unknown => return Ok(None),
        Prediction::Gone => Verdict::deleted(
            policy.level(Rule::FileDeleted),
            "the file would be gone, with every field in it",
        ),
        Prediction::Text(text) => rules::judge(
            &policy,
            &baseline.document,
            Document::parse(text.as_bytes()).as_ref(),
        ),
    };
    Ok((!verdict.passes()).then(|| report::agent::denial(&verdict.violations, &audience(guarded))))
}

/// Every other moment starts by reconciling. Before a shell command, that is all: it takes the baseline.
fn attend(agent: Agent, call: &Call, guarded: &GuardedFile) -> Result<Option<String>> {
    let mut guard = guard_for(guarded);
    let settled = guard.settle(WRITER_TIMEOUT).and_then(|mut turn| {
        if call.moment == Moment::Compaction {
            turn.pin_for_compaction(agent.name())?;
        }
        Ok(turn.has_logged())
    });
    let text = match call.moment {
        Moment::Before | Moment::Compaction => None,
        Moment::After => explain(
            guarded,
            &cursors::take_unread(guarded, &call.session, LOCK_TIMEOUT)?,
        )?,
        Moment::Start => {
            // The brief lists the recent rejections itself.
            cursors::take_unread(guarded, &call.session, LOCK_TIMEOUT)?;
            Some(guard.brief(&audience(guarded), WRITER_TIMEOUT)?.text)
        }
    };
    noting(
        settled
            .and_then(|logged| {
                if logged {
                    guard::sync_and_prune(guarded)
                } else {
                    Ok(())
                }
            })
            .map(|()| None),
    );
    Ok(text)
}

/// The latest rejections among `news`, but for those that a person has let through since.
fn explain(guarded: &GuardedFile, unread: &[Entry]) -> Result<Option<String>> {
    let recovered = |entry: &Entry| unread.iter().any(|later| later.recovers(entry));
    let rejections: Vec<_> = unread
        .iter()
        .filter(|entry| entry.event == Event::Rejected && !recovered(entry))
        .collect();
    if rejections.is_empty() {
        return Ok(None);
    }
    let (store, audience) = (guarded.history()?, audience(guarded));
    let current = inspect::last_good(&store)?;
    let (earlier, latest) = rejections.split_at(rejections.len().saturating_sub(3));
    let messages = latest.iter().rev().map(|entry| {
        let unsaved = inspect::unsaved(
            guarded,
            &store,
            entry,
            current.as_ref().map(|good| &good.document.value),
        );
        report::agent::rejection(entry, &unsaved.additions, &audience)
    });
    let rest = (!earlier.is_empty()).then(|| {
        format!(
            "{} earlier writes were rejected too; `{} log --rejected` lists them.",
            earlier.len(),
            audience.command
        )
    });
    Ok(Some(messages.chain(rest).collect::<Vec<_>>().join("\n\n")))
}
