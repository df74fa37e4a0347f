//! Answers an agent's hooks: refuses a bad edit before it is made, explains a restore afterwards,
//! and briefs a conversation that starts with no context. `docs/agents.md` has each agent's
//! contract.

mod agent;
mod call;
mod cursors;
mod edit;
pub mod install;
mod patch;
mod settings;

use std::{path::Path, time::Duration};

use jiff::tz::TimeZone;

pub use self::agent::Agent;
use self::{
    call::{Call, Moment},
    edit::{Prediction, ToolEdit},
};
use crate::{
    document::text_of,
    error::Result,
    guard::{self, Guard, inspect, missing},
    history::{Entry, Event},
    policy::Rule,
    report::{self, Audience, brief},
    rules,
    store::Store,
    text::clip,
    workspace::{GuardedFile, Workspace, home::Home, main_file, resolve},
};

/// An agent is waiting, so a hook does not wait long for a writer or for the lock.
const WRITER_TIMEOUT: Duration = Duration::from_millis(300);
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// What to print for one call of a hook. An error never blocks the agent.
pub fn answer(agent: Agent, payload: &[u8]) -> Option<String> {
    let call = Call::parse(agent, payload)?;
    let home = Home::find().ok()?;
    let changed: Vec<_> = call
        .changes
        .iter()
        .filter_map(|(path, change)| Some((guarded_at(&home, path)?, change)))
        .collect();
    if call.moment == Moment::Before && !call.changes.is_empty() {
        let denials: Vec<_> = changed
            .iter()
            .filter_map(|(guarded, change)| printing_errors(deny(guarded, change)))
            .collect();
        return (!denials.is_empty())
            .then(|| agent.denial(&clip(&denials.join("\n\n"), brief::MOST_BYTES)));
    }

    // Looking for a move only at the start keeps that cost off every tool call.
    let find = match call.moment {
        Moment::Start => Workspace::find_and_follow,
        _ => Workspace::find,
    };
    let workspaces = call
        .folders
        .iter()
        .filter_map(|folder| find(&home, &resolve(folder)).ok());
    let by_workspace: Vec<_> = workspaces.map(|workspace| workspace.files()).collect();
    let mut main_files = Vec::new();
    if call.moment == Moment::Start {
        main_files.extend(
            by_workspace
                .iter()
                .flat_map(|files| main_file::to_report(files)),
        );
    }
    let is_main = |guarded: &GuardedFile| main_files.iter().any(|main| main.path == guarded.path);
    let mut files: Vec<_> = by_workspace
        .into_iter()
        .flatten()
        .chain(changed.into_iter().map(|(guarded, _)| guarded))
        .collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files.dedup_by(|a, b| a.path == b.path);
    files.retain(|guarded| guarded.path.exists() || has_store(guarded));
    let mut texts: Vec<_> = files
        .iter()
        .filter_map(|guarded| {
            printing_errors(reconcile_and_tell(agent, &call, guarded, is_main(guarded)))
        })
        .collect();
    if call.moment == Moment::Start {
        let others = files.iter().filter(|guarded| !is_main(guarded));
        let others = others.map(|guarded| (guard_for(guarded), audience(guarded)));
        let others = guard::other_files::check(others, WRITER_TIMEOUT);
        if others.count > 0 {
            texts.push(others.describe(!texts.is_empty()));
        }
    }
    (!texts.is_empty())
        .then(|| agent.context(&call.event, &clip(&texts.join("\n\n"), brief::MOST_BYTES)))
}

fn printing_errors(result: Result<Option<String>>) -> Option<String> {
    use std::io::Write;
    result
        .inspect_err(|error| _ = writeln!(std::io::stderr(), "stateguard: {error}"))
        .ok()?
}

fn has_store(guarded: &GuardedFile) -> bool {
    Store::path_for(&guarded.store_root, &guarded.path).exists()
}

/// The guarded file at `path`, which may be a link to it.
fn guarded_at(home: &Home, path: &Path) -> Option<GuardedFile> {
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
    guard.lock_timeout = LOCK_TIMEOUT;
    guard
}

fn deny(guarded: &GuardedFile, change: &ToolEdit) -> Result<Option<String>> {
    let Some((baseline, policy)) = guard_for(guarded).enforced_baseline(WRITER_TIMEOUT)? else {
        return Ok(None);
    };
    let verdict = match change.predict(&text_of(baseline.document.bytes())) {
        Prediction::Unknown => return Ok(None),
        Prediction::Gone => rules::judge_deletion(
            &policy,
            Some(&baseline.document),
            "the file would be gone, with every field in it",
        ),
        Prediction::Text(text) => rules::judge(
            &policy,
            &baseline.document,
            baseline.document.read_next(text.into()).as_ref(),
        ),
    };
    Ok((!verdict.passes()).then(|| report::agent::denial(&verdict, &audience(guarded))))
}

/// Handles every hook call except the one before a file edit. It reconciles the file, then returns
/// any text for the agent. Before a shell command it only reconciles, so that there is a baseline.
fn reconcile_and_tell(
    agent: Agent,
    call: &Call,
    guarded: &GuardedFile,
    is_main: bool,
) -> Result<Option<String>> {
    let mut guard = guard_for(guarded);
    let has_logged = guard.settle(WRITER_TIMEOUT).and_then(|mut reconciled| {
        if call.moment == Moment::Compaction {
            guard.pin_for_compaction(&mut reconciled, agent.name())?;
        }
        let has_logged = reconciled.has_logged;
        guard.release(reconciled);
        Ok(has_logged)
    });
    let text = match call.moment {
        Moment::Before | Moment::Compaction => None,
        Moment::After => explain(
            guarded,
            &cursors::take_unread(guarded, &call.session, LOCK_TIMEOUT)?,
        )?,
        Moment::Start => {
            // Mark the unread entries as read, since the brief lists the recent rejections itself.
            cursors::take_unread(guarded, &call.session, LOCK_TIMEOUT)?;
            if is_main {
                Some(guard.brief(&audience(guarded), WRITER_TIMEOUT)?.text)
            } else {
                None
            }
        }
    };
    let synced = match has_logged {
        Ok(true) => guard::sync_and_prune(guarded),
        Ok(false) => Ok(()),
        Err(error) => Err(error),
    };
    printing_errors(synced.map(|()| None));
    Ok(text)
}

/// Describes the latest rejections and losses in `unread` that nobody has recovered, and any
/// duplicate keys that hide a value.
fn explain(guarded: &GuardedFile, unread: &[Entry]) -> Result<Option<String>> {
    let is_recovered = |entry: &Entry| unread.iter().any(|later| later.recovers(entry));
    let is_worth_telling = |entry: &&Entry| {
        // A command has told its caller of its own warnings, and a switch of branch loses nothing.
        let is_loss = entry.warns_of_loss() && entry.by.is_none() && !entry.by_git;
        entry.event == Event::Rejected || is_loss || (entry.is_good() && entry.took_work_away())
    };
    let entries: Vec<_> = unread
        .iter()
        .filter(is_worth_telling)
        .filter(|entry| !is_recovered(entry))
        .collect();
    let mut warnings = unread
        .iter()
        .filter(|entry| entry.by.is_none())
        .flat_map(|entry| &entry.warnings);
    let has_new_hidden_keys = warnings.any(|warning| warning.rule == Rule::DuplicateKey);
    if entries.is_empty() && !has_new_hidden_keys {
        return Ok(None);
    }
    let (store, audience) = (guarded.history()?, audience(guarded));
    let current = inspect::last_good(&store)?.map(|good| good.document);
    let policy = guarded.policy(current.as_deref())?;
    let (earlier, latest) = entries.split_at(entries.len().saturating_sub(3));
    let mut messages = Vec::new();
    for entry in latest.iter().rev() {
        let work = current
            .as_ref()
            .and_then(|current| missing::of_entry(&policy, &store, entry, current));
        if entry.event == Event::Rejected {
            let repair = unread
                .iter()
                .find(|later| later.event == Event::Repaired && later.source == Some(entry.id));
            messages.push(report::agent::rejection(
                entry,
                repair,
                work.as_ref(),
                &audience,
            ));
        } else if let Some(work) = work.as_ref().filter(|_| entry.took_work_away()) {
            messages.push(report::agent::loss(entry, work, &audience));
        } else if work.is_some() || (entry.event == Event::Dormant && !guarded.path.exists()) {
            messages.push(report::agent::warning(entry, &audience));
        }
    }
    if !earlier.is_empty() {
        messages.push(format!(
            "{} earlier writes were rejected or lost work too; `{} log` lists them.",
            earlier.len(),
            audience.command
        ));
    }
    let hidden = current
        .filter(|_| has_new_hidden_keys)
        .map(|current| rules::hidden_values(&current))
        .unwrap_or_default();
    if !hidden.is_empty() {
        messages.push(report::agent::hidden_keys(&hidden, &audience));
    }
    Ok((!messages.is_empty()).then(|| messages.join("\n\n")))
}
