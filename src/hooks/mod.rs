//! Closes the loop with an agent: refuses a bad edit before it is made, explains a restore after it, and briefs a
//! conversation that starts with no context. `docs/agents.md` has each agent's contract.

mod agent;
mod call;
mod edit;
pub mod install;
mod patch;
mod told;

use std::{path::Path, time::Duration};

use jiff::tz::TimeZone;

pub use self::agent::Agent;
use self::{
    call::{Call, Moment},
    edit::{Change, Prediction},
};
use crate::{
    disk::{
        home::Home,
        store::Store,
        workspace::{Target, Workspace, resolve},
    },
    guard::{self, Guard, inspect},
    pure::{
        document::{Document, text_of},
        error::Result,
        history::{Entry, Event},
        policy::Rule,
        report::{self, Voice, brief},
        rules::{self, Verdict},
        text::clip,
    },
};

/// An agent is waiting, so a hook does not wait long for a writer or for the lock.
const WRITER_PATIENCE: Duration = Duration::from_millis(300);
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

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
            .filter_map(|(target, change)| noting(deny(target, change)))
            .collect();
        return (!denials.is_empty())
            .then(|| agent.denial(&clip(&denials.join("\n\n"), brief::MOST_BYTES)));
    }

    let workspaces = call
        .folders
        .iter()
        .filter_map(|folder| Workspace::find(&home, &resolve(folder)).ok());
    let mut targets: Vec<_> = workspaces
        .flat_map(|workspace| workspace.targets())
        .chain(changed.into_iter().map(|(target, _)| target))
        .collect();
    targets.sort_by(|a, b| a.file.cmp(&b.file));
    targets.dedup_by(|a, b| a.file == b.file);
    let texts: Vec<_> = targets
        .iter()
        .filter(|target| target.file.exists() || has_store(target))
        .filter_map(|target| noting(attend(agent, &call, target)))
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

fn has_store(target: &Target) -> bool {
    Store::path_for(&target.vault, &target.file).exists()
}

/// The guarded file at `path`, which may be a link to it.
fn guarded(home: &Home, path: &Path) -> Option<Target> {
    let find = |path: &Path| {
        let (workspace, target) = Workspace::of_file(home, path).ok()?;
        let is_claimed = || {
            target
                .store()
                .ok()
                .flatten()
                .is_some_and(|store| store.claim(&target.vault).is_some())
        };
        (workspace.target_for(&target.file).is_some() || is_claimed()).then_some(target)
    };
    find(path).or_else(|| find(&path.is_symlink().then(|| resolve(path))?))
}

fn voice(target: &Target) -> Voice {
    let anywhere = Voice::anywhere(&target.file, TimeZone::system());
    if target.is_default() {
        Voice {
            file: target.name(),
            command: "stateguard".into(),
            ..anywhere
        }
    } else {
        anywhere
    }
}

fn guard_for(target: &Target) -> Guard {
    let mut guard = Guard::new(target.clone());
    guard.patience = LOCK_PATIENCE;
    guard
}

fn deny(target: &Target, change: &Change) -> Result<Option<String>> {
    let mut turn = guard_for(target).settle(WRITER_PATIENCE)?;
    let Some(baseline) = turn.baseline()?.filter(|_| turn.is_enforcing()) else {
        return Ok(None);
    };
    drop(turn);
    let policy = target.policy()?;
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
    Ok((!verdict.passes()).then(|| report::agent::denial(&verdict.violations, &voice(target))))
}

/// Every other moment starts by reconciling. Before a shell command, that is all: it takes the baseline.
fn attend(agent: Agent, call: &Call, target: &Target) -> Result<Option<String>> {
    let mut guard = guard_for(target);
    let settled = guard.settle(WRITER_PATIENCE).and_then(|mut turn| {
        if call.moment == Moment::Compaction {
            turn.pin_for_compaction(agent.name())?;
        }
        Ok(turn.has_logged())
    });
    let text = match call.moment {
        Moment::Before | Moment::Compaction => None,
        Moment::After => explain(
            target,
            &told::take_news(target, &call.session, LOCK_PATIENCE)?,
        )?,
        Moment::Start => {
            // The brief lists the recent rejections itself.
            told::take_news(target, &call.session, LOCK_PATIENCE)?;
            Some(guard.brief(&voice(target), WRITER_PATIENCE)?.text)
        }
    };
    noting(
        settled
            .and_then(|logged| if logged { guard::tidy(target) } else { Ok(()) })
            .map(|()| None),
    );
    Ok(text)
}

/// The latest rejections among `news`, but for those that a person has let through since.
fn explain(target: &Target, news: &[Entry]) -> Result<Option<String>> {
    let recovered = |entry: &Entry| news.iter().any(|later| later.recovers(entry));
    let rejections: Vec<_> = news
        .iter()
        .filter(|entry| entry.event == Event::Rejected && !recovered(entry))
        .collect();
    if rejections.is_empty() {
        return Ok(None);
    }
    let (store, voice) = (target.history()?, voice(target));
    let current = inspect::last_good(&store)?;
    let (earlier, latest) = rejections.split_at(rejections.len().saturating_sub(3));
    let told = latest.iter().rev().map(|entry| {
        let unsaved = inspect::unsaved(
            target,
            &store,
            entry,
            current.as_ref().map(|good| &good.document.value),
        );
        report::agent::rejection(entry, &unsaved.additions, &voice)
    });
    let rest = (!earlier.is_empty()).then(|| {
        format!(
            "{} earlier writes were rejected too; `{} log --rejected` lists them.",
            earlier.len(),
            voice.command
        )
    });
    Ok(Some(told.chain(rest).collect::<Vec<_>>().join("\n\n")))
}
