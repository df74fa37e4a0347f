//! Runs a `restore` of many files as one step, which one command undoes.

mod outcome;

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp, Unit};

pub use self::outcome::Outcome;
use super::{Context, progress, project};
use crate::{
    commands::go_back::{Destination, Fate, Step, go_back},
    error::{Error, Hint, Result},
    guard::{self, Guard},
    history::Mode,
    inspect, text,
    workspace::{GuardedFile, Workspace, resolve, restore_record::RestoreRecord},
};

/// Files that went within this time of each other were deleted together.
const TOGETHER: SignedDuration = SignedDuration::from_mins(1);

pub struct Request<'a> {
    pub destination: Destination,
    /// With none, it is about the whole project.
    pub paths: &'a [PathBuf],
    pub is_dry_run: bool,
}

/// When the latest such restore in this workspace began.
pub fn latest(context: &Context) -> Result<Timestamp> {
    let record = RestoreRecord::read(context.home()?, &context.workspace()?.0.root);
    record.map(|record| record.began).ok_or_else(|| {
        let hint = Hint::stateguard("log")
            + " shows what was changed, and `restore ID` puts one version back";
        Error::new("no restore of a time or a path has been run here", hint)
    })
}

pub fn run(context: &Context, request: &Request) -> Result<Outcome> {
    let (home, destination) = (context.home()?, request.destination);
    let mut files = project::files_under(context, request.paths)?;
    let root = root_for(context, &files)?;
    let command = match context.file {
        Some(_) => context.reader().stateguard,
        None => context.command_in(&root),
    };
    let mut outcome = Outcome::new(destination, request.is_dry_run, command);
    if destination == Destination::LastGood {
        outcome.went_earlier = take_those_that_went_earlier(&mut files, request.paths);
    }
    // A restore that was cut short goes on under its own name, so that one undo covers both parts.
    let unfinished = RestoreRecord::read(home, &root).filter(|record| !record.is_finished);
    let unfinished = unfinished.map(|record| record.began);
    let began = unfinished.filter(|&began| destination != Destination::Before(began));
    let began = began.unwrap_or(
        Timestamp::now()
            .round(Unit::Millisecond)
            .unwrap_or_default(),
    );

    let step = |new_guard: fn(GuardedFile) -> Guard, guarded: &GuardedFile| {
        context.with_file(guarded, || {
            go_back(&mut new_guard(guarded.clone()), destination, began)
        })
    };
    let mut steps = progress::map("Checking", &files, |guarded| step(Guard::dry_run, guarded));
    keep_folders_in_use(&files, &mut steps);
    let has_work = |step: &Result<Step>| {
        step.as_ref()
            .map_or(true, |it| it.entry.is_some() || it.is_unsettled)
    };
    if !request.is_dry_run && (steps.iter().any(has_work) || unfinished.is_some()) {
        let mut record = RestoreRecord {
            began,
            arguments: arguments(context, request),
            is_finished: false,
        };
        record.write(home, &root)?;
        let due = Vec::from_iter((0..files.len()).filter(|&at| has_work(&steps[at])));
        let done = progress::map("Restoring", &due, |&at| step(Guard::new, &files[at]));
        due.into_iter()
            .zip(done)
            .for_each(|(at, step)| steps[at] = step);
        remove_emptied_folders(&files, &steps);
        record.is_finished = steps.iter().all(Result::is_ok);
        record.write(home, &root)?;
        let is_undoable = |step: &Step| {
            step.entry
                .as_ref()
                .is_some_and(|it| it.going_back.is_some())
        };
        if steps.iter().flatten().any(is_undoable) || unfinished == Some(began) {
            outcome.began = Some(began);
        }
    }
    outcome.steps = files.into_iter().zip(steps).collect();
    Ok(outcome)
}

/// The workspace from which a command finds all these files: the user's own if it does, or else theirs.
fn root_for(context: &Context, files: &[GuardedFile]) -> Result<PathBuf> {
    let reaches_all = |workspace: &Workspace| {
        let worktrees = workspace.worktree_roots(context.home().ok()?);
        let is_reached = |file: &GuardedFile| {
            file.project_root() == workspace.root || worktrees.contains(&file.root)
        };
        files.iter().all(is_reached).then(|| workspace.root.clone())
    };
    let own = context.workspace().map(|(workspace, _)| workspace);
    let Some(first) = files.first() else {
        return Ok(own?.root);
    };
    let theirs = Workspace::unconfigured(context.home()?, first.project_root());
    let project = theirs.original_root().map(|root| {
        context
            .home()
            .map(|home| Workspace::unconfigured(home, root))
    });
    let candidates = own
        .into_iter()
        .chain([theirs])
        .chain(project.into_iter().flatten());
    candidates
        .into_iter()
        .find_map(|workspace| reaches_all(&workspace))
        .ok_or_else(|| {
            Error::new(
                "those paths are in different projects",
                "restore one project at a time",
            )
        })
}

/// The arguments that repeat the request at any later time.
fn arguments(context: &Context, request: &Request) -> String {
    let mut words = match request.destination {
        Destination::Time(time) => vec![format!("--at {time}")],
        Destination::Before(began) => vec![format!("--undo {began}")],
        Destination::LastGood => Vec::new(),
    };
    let paths = request.paths.iter().chain(&context.file);
    words.extend(paths.map(|path| text::shell_path(&resolve(path))));
    words.join(" ")
}

/// A folder may hold files that were put away long before its last deletion, and nobody wants those back.
fn take_those_that_went_earlier(
    files: &mut Vec<GuardedFile>,
    paths: &[PathBuf],
) -> Vec<GuardedFile> {
    let went = |guarded: &GuardedFile| {
        let situation = guard::assess(guarded)
            .ok()
            .filter(|_| !guarded.path.exists())?;
        let journal = situation.store().journal().ok()?;
        let gone = journal
            .newest_first()
            .take_while(|entry| entry.state.mode == Mode::Dormant);
        gone.last().map(|entry| entry.time)
    };
    let times = Vec::from_iter(
        files
            .iter()
            .map(|guarded| (guarded.path.clone(), went(guarded))),
    );
    let is_wanted = |guarded: &GuardedFile| {
        let own = times
            .iter()
            .find(|(path, _)| *path == guarded.path)
            .and_then(|(_, time)| *time);
        let mut folders = paths
            .iter()
            .map(|path| resolve(path))
            .filter(|it| guarded.path.starts_with(it));
        let is_among_the_last = |folder: PathBuf| {
            let inside = times.iter().filter(|(path, _)| path.starts_with(&folder));
            inside.filter_map(|(_, time)| *time).max() <= own.map(|own| own + TOGETHER)
        };
        own.is_none() || folders.any(is_among_the_last) || inspect::has_missing_work(guarded)
    };
    files
        .extract_if(.., |guarded| !is_wanted(guarded))
        .collect()
}

/// An undo leaves a folder whole that the restore brought back, once work has gone on in it.
fn keep_folders_in_use(files: &[GuardedFile], steps: &mut [Result<Step>]) {
    let changed = files
        .iter()
        .zip(&*steps)
        .filter(|(_, step)| step.as_ref().is_ok_and(|it| it.fate == Fate::ChangedSince));
    let changed = Vec::from_iter(
        changed
            .map(|(guarded, _)| &guarded.path)
            .filter(|path| path.exists()),
    );
    for (guarded, step) in files.iter().zip(steps) {
        if let Ok(step) = step
            && step.fate == Fate::Deleted
            && let Some(folder) = guarded
                .path
                .ancestors()
                .skip(1)
                .take(step.made_folders)
                .last()
            && changed.iter().any(|path| path.starts_with(folder))
        {
            *step = Step {
                fate: Fate::ChangedSince,
                ..Step::default()
            };
        }
    }
}

/// An undo also removes the folders that were made for the files that it deletes, if nothing else is in them.
fn remove_emptied_folders(files: &[GuardedFile], steps: &[Result<Step>]) {
    let mut folders = Vec::new();
    for (guarded, step) in files.iter().zip(steps) {
        let deleted = step.iter().filter(|step| step.fate == Fate::Deleted);
        folders.extend(
            deleted.flat_map(|step| guarded.path.ancestors().skip(1).take(step.made_folders)),
        );
    }
    folders.sort();
    for folder in folders.iter().rev() {
        std::fs::remove_dir(folder).ok();
    }
}
