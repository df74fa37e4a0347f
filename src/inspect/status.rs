//! Where one file stands. Unless a running guard has judged it already, this makes that guard's
//! decision as a dry run.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{
    activity::{self, Period},
    current, health, timeline,
};
use crate::{
    document::Document,
    error::{Error, Hint, Result},
    file::read_bounded,
    guard::{self, Situation, git_problem, noted_git_problem},
    history::{Entry, Mode, Outcome, Version},
    losses::Losses,
    os::parallel,
    report::{
        self,
        missing::Missing,
        status::{self, State, Status},
    },
    rules::Progress,
    store::{Journal, Store},
    workspace::{GuardedFile, main_file},
};

/// A failure to read anything shows as the status's `problem`.
pub fn status(guarded: &GuardedFile) -> Status {
    gather(guarded, None)
}

/// The same for the files of one workspace, with whether git answers and which of them holds the current
/// work. `since` adds what has happened since then. `step` is called after each file.
pub fn statuses(
    files: &[GuardedFile],
    since: Option<Timestamp>,
    step: impl Fn() + Sync,
) -> Vec<Status> {
    let period = since.map(|since| Period::new(since, files));
    let repositories = guard::by_repository(files);
    let mut git_problems = HashMap::new();
    for (repository, files) in &repositories {
        let problem = git_problem(repository);
        git_problems.extend(files.iter().map(|guarded| (&guarded.path, problem.clone())));
    }
    let mut statuses = parallel::map(files, |guarded| {
        let mut status = gather(guarded, period);
        let own = git_problems.get(&guarded.path);
        status.git_problem = own.and_then(|own| own.clone().or(status.git_problem.take()));
        step();
        status
    });
    let work = files.iter().zip(statuses.iter().map(|status| &status.work));
    if let Some(index) = current::current(&Vec::from_iter(work)).file {
        statuses[index].work.current = true;
    }
    statuses
}

/// Whether it was taken away with no loss, as when a tool archives its folder. A command about the
/// whole workspace must not bring it back. The loss of a main file is never taken so lightly.
pub fn is_put_away(guarded: &GuardedFile) -> bool {
    let is_dormant =
        || timeline::journal(guarded).is_some_and(|journal| journal.state().mode == Mode::Dormant);
    let is_a_loss = || {
        let situation = guard::assess(guarded);
        situation.is_ok_and(|it| it.losses().is_ok_and(|losses| losses.deletion().is_some()))
    };
    !guarded.path.exists()
        && !main_file::is_marked_main(guarded)
        && (!guarded.folder().exists() || is_dormant())
        && !is_a_loss()
}

/// A file that cannot be assessed has none here: `status` reports its problem.
pub fn missing_work(guarded: &GuardedFile) -> Missing {
    let missing = guard::assess(guarded).and_then(|situation| Ok(situation.losses()?.missing()));
    missing.unwrap_or_default()
}

pub fn has_missing_work(guarded: &GuardedFile) -> bool {
    !missing_work(guarded).is_empty()
}

fn gather(guarded: &GuardedFile, period: Option<Period>) -> Status {
    let store = Store::path_for(&guarded.store_root, &guarded.path);
    let mut status = Status {
        file: guarded.path.to_string_lossy().into(),
        workspace: guarded.project_root().to_string_lossy().into(),
        shared: guarded.store_root.is_shared(),
        store: store.to_string_lossy().into(),
        put_away: is_put_away(guarded),
        main: main_file::is_marked_main(guarded),
        ..Status::default()
    };
    if let Err(error) = fill(guarded, period, &mut status) {
        status.problem = Some(error);
    }
    status
}

fn fill(guarded: &GuardedFile, period: Option<Period>, status: &mut Status) -> Result<()> {
    status.on_violation = guarded.policy(None)?.on_violation();
    let Some(store) = guarded.store()? else {
        status.problem = health::rival(guarded);
        return fill_without_history(guarded, status);
    };
    let journal = health::await_verdict(guarded, &store, store.journal()?)?;
    let baseline = fill_from_store(guarded, &store, &journal, status)?;
    // Under a live guard, opening the file would only get in the way of its lease.
    let is_judged = status.guarded || (status.pid.is_some() && status.problem.is_some());
    status.problem = status.problem.take().or_else(|| health::rival(guarded));
    let assessed = (!is_judged).then(|| guard::assess(guarded));
    // The dry run has usually read it already.
    let read = assessed
        .iter()
        .flatten()
        .find_map(|it| it.seen.baseline.clone());
    let good = match read.filter(|read| Some(read.version) == baseline) {
        None => store.last_good()?,
        read => read,
    };
    let Some(mut good) = good else {
        return fill_without_history(guarded, status);
    };
    let mut entry = journal.find(good.version.id);
    status.baseline = Some(good.version.id);
    status.last_backup = entry.as_ref().map(|entry| entry.time);
    let mut situation = None;
    match assessed {
        Some(Ok(assessed)) => {
            let fault = fault(&assessed)
                .filter(|_| guarded.path.exists() || assessed.end().state.is_active());
            if !guarded.path.exists() && !assessed.end().state.is_active() {
                status.state = State::Dormant;
            }
            status.problem = status.problem.take().or(fault);
            // What the guard would take out of the file is not missing from it yet.
            situation =
                Some(assessed).filter(|it| !it.is_out_of_order() || !it.end().state.is_active());
        }
        Some(Err(error)) => _ = status.problem.get_or_insert(error),
        None => {}
    }
    let (mut store, mut journal) = (&store, journal);
    if let Some(situation) = situation.as_ref().filter(|it| !it.settled_by.is_empty()) {
        (good, store) = (situation.last_good()?, situation.store());
        journal = store.journal()?;
        entry = journal.find(good.version.id);
    }
    status.missing = Losses::read(guarded, store)?.missing();
    status.refused = activity::refused(&journal, period);
    status.since = period.map(|period| activity::activity(guarded, store, &journal, period));
    fill_progress(guarded, &good.document, entry.as_ref(), status)
}

/// Returns the version that the journal names as the last good one.
fn fill_from_store(
    guarded: &GuardedFile,
    store: &Store,
    journal: &Journal,
    status: &mut Status,
) -> Result<Option<Version>> {
    // A guard claims a file only after its first look, so the claim is read before the journal.
    let owner = store.owner(&guarded.store_root);
    let state = journal.state();
    status.suspended_until = state.suspended_until(Timestamp::now());
    status.problem = health::problem(guarded, store, owner.as_ref());
    let is_working = owner.is_some() && status.problem.is_none();
    status.guarded = is_working && state.is_active();
    status.state = match state.mode {
        Mode::Dormant => State::Dormant,
        _ if status.suspended_until.is_some() => State::Suspended,
        _ if !is_working => State::Unguarded,
        Mode::Conflict => State::Conflict,
        _ if status.guarded => State::Guarded,
        _ => State::Waiting,
    };
    if let Some(owner) = owner {
        status.pid = Some(owner.pid);
        status.polling = owner.polling;
        status.git_problem = noted_git_problem(store);
        if owner.repairs {
            status.on_violation = guarded.policy(None)?.repairing().on_violation();
        }
    }
    status.recent_rejections = journal.recent_rejections();
    Ok(state.baseline)
}

/// With nothing to compare it with, a file only has to be readable.
fn fill_without_history(guarded: &GuardedFile, status: &mut Status) -> Result<()> {
    if !guarded.path.is_file() {
        return Ok(());
    }
    match Document::read(guarded.format(), read_bounded(&guarded.path)?.into()) {
        Ok(document) => fill_progress(guarded, &document, None, status),
        Err(damage) => {
            let hint = "there is no backup, so correct it by hand";
            status
                .problem
                .get_or_insert(not_in_order(&damage, hint.into()));
            Ok(())
        }
    }
}

fn fill_progress(
    guarded: &GuardedFile,
    document: &Document,
    entry: Option<&Entry>,
    status: &mut Status,
) -> Result<()> {
    let policy = guarded.policy(Some(document))?;
    if !status.put_away {
        status.work = current::work(&policy, document, entry);
    }
    if let Some(progress) = Progress::of_run(&policy, document.root()) {
        status.phase = progress.shown();
        status.steps = status::steps(&progress);
    }
    Ok(())
}

/// What is wrong with the file as it is on the disk, and the command that puts it right.
fn fault(situation: &Situation) -> Option<Error> {
    if !situation.is_out_of_order() {
        return None;
    }
    let guarded = &situation.guarded;
    let judged = situation
        .settled_by
        .iter()
        .find(|entry| !entry.violations.is_empty());
    let reason = match (judged, situation.seen.file.write()) {
        _ if !guarded.path.exists() => "it is gone".into(),
        (Some(entry), _) => report::agent::reason(entry.violations.first()?),
        (None, write) => write?.parse().err()?.to_string(),
    };
    let way_out = if !guarded.root.exists() {
        report::WORKSPACE_IS_GONE.into()
    } else if judged.is_some_and(|entry| entry.outcome == Some(Outcome::Repaired)) {
        Hint::stateguard("watch --once") + " repairs it"
    } else {
        Hint::stateguard("restore") + " puts the last good version back"
    };
    Some(not_in_order(&reason, way_out))
}

fn not_in_order(reason: &dyn std::fmt::Display, way_out: Hint) -> Error {
    Error::new(format!("the file is not in order ({reason})"), way_out)
}
