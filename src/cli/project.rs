//! The workspaces that a command reads: one with its worktrees, or all of them.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use jiff::Timestamp;

use super::{
    Context, output,
    progress::{self, Progress},
    setup,
};
use crate::{
    error::{Error, Hint, Result},
    inspect,
    os::names,
    report::screen::{FileReport, GoneFolder, WorkspaceReport},
    text,
    workspace::{
        GuardedFile, Workspace, exists_or_has_history, outside, resolve,
        restore_record::RestoreRecord,
    },
};

/// A workspace, and those of its files that are meant.
pub type Part = (Workspace, Vec<GuardedFile>);

/// The workspace that the user is in, and then its worktrees. `--file` narrows that to one file.
pub fn here(context: &Context) -> Result<Vec<Part>> {
    let own = context.workspace()?;
    match context.file {
        Some(_) => Ok(vec![own]),
        None => with_worktrees(context, own),
    }
}

/// The same workspace and its worktrees, with the files that they have by now. Nothing for a file that is
/// guarded by itself.
pub fn anew(context: &Context, (workspace, _): &Part) -> Option<Vec<Part>> {
    let home = context.home().ok().filter(|_| context.file.is_none())?;
    Workspace::find_root(home, &workspace.root).filter(|root| *root == workspace.root)?;
    with_worktrees(context, Workspace::of_subject(home, &workspace.root).ok()?).ok()
}

fn with_worktrees(context: &Context, own: Part) -> Result<Vec<Part>> {
    let home = context.home()?;
    let roots = own.0.worktree_roots(home);
    let mut parts = vec![own];
    for root in roots {
        parts.push(Workspace::of_subject(home, &root)?);
    }
    Ok(parts)
}

/// This workspace, those that were added, their worktrees, and any other file that has a history.
pub fn all(context: &Context) -> Result<Vec<Part>> {
    let home = context.home()?;
    let mut parts = here(context).unwrap_or_default();
    for path in progress::over("Finding files", &home.added()) {
        match Workspace::of_subject(home, path).and_then(|own| with_worktrees(context, own)) {
            Ok(found) => parts.extend(found),
            Err(error) => output::warn(error),
        }
    }
    let files = parts.iter().flat_map(|(_, files)| files);
    let seen = HashSet::<_>::from_iter(files.map(|guarded| guarded.path.clone()));
    let mut others = home.store_root.known_files();
    others.retain(|file| file.is_absolute() && !seen.contains(file));
    for (workspace, guarded) in others
        .iter()
        .filter_map(|file| Workspace::of_file(home, file).ok())
    {
        // An empty store is left by a file that never held a good version. It matters only while a
        // guard waits for that file.
        if exists_or_has_history(&guarded) || inspect::status(&guarded).pid.is_some() {
            parts.push((workspace, vec![guarded]));
        }
    }
    let mut by_root = BTreeMap::<PathBuf, Part>::new();
    for (workspace, files) in parts {
        let (_, all) = by_root
            .entry(workspace.root.clone())
            .or_insert((workspace, Vec::new()));
        all.extend(files);
        all.sort_by(|a, b| a.path.cmp(&b.path));
        all.dedup_by(|a, b| a.path == b.path);
    }
    Ok(by_root.into_values().collect())
}

/// The files of [`here`], of which there must be at least one.
pub fn files_here(context: &Context) -> Result<Vec<GuardedFile>> {
    let files = files(here(context)?);
    if files.is_empty() {
        context.files()
    } else {
        Ok(files)
    }
}

pub fn roots(parts: &[Part]) -> Vec<PathBuf> {
    parts
        .iter()
        .map(|(workspace, _)| workspace.root.clone())
        .collect()
}

pub fn files(parts: Vec<Part>) -> Vec<GuardedFile> {
    parts.into_iter().flat_map(|(_, files)| files).collect()
}

/// The guarded files at or under these paths, or with none those of the whole project. Names that files had
/// before a rename are among them. A workspace's own folder does not stand for the worktrees inside it.
pub fn files_under(context: &Context, paths: &[PathBuf]) -> Result<Vec<GuardedFile>> {
    let home = context.home()?;
    let with_former_names = |(workspace, files): Part| match context.file {
        Some(_) => files,
        None => workspace.files_and_former_names(),
    };
    if paths.is_empty() {
        return Ok(here(context)?
            .into_iter()
            .flat_map(with_former_names)
            .collect());
    }
    let mut all: Vec<GuardedFile> = Vec::new();
    for typed in paths {
        // The last part of a file's path may be a link, which is guarded under its own name.
        let (_, named) = Workspace::of_file(home, typed)?;
        let path = if typed.is_dir() {
            resolve(typed)
        } else {
            named.path.clone()
        };
        let mut files = Vec::new();
        if let Some(root) = Workspace::find_root(home, &path) {
            let own = Workspace::of_subject(home, &root)?;
            let parts = if root == path {
                vec![own]
            } else {
                with_worktrees(context, own)?
            };
            files.extend(
                parts
                    .into_iter()
                    .flat_map(|(workspace, _)| workspace.files_and_former_names()),
            );
            files.retain(|guarded| names::is_within(&guarded.path, &path));
        }
        if files.is_empty()
            && let Some(root) = outside::project_of(home, &path)
        {
            files = Workspace::at(home, &root)?.files();
            files.retain(|guarded| names::is_within(&guarded.path, &path));
        }
        if files.is_empty() && named.store()?.is_some() {
            files.push(named);
        }
        if files.is_empty() {
            let message = format!("no guarded file is or was at {}", text::path(&path));
            return Err(Error::new(
                message,
                Hint::stateguard("status --full") + " lists them all",
            ));
        }
        all.extend(files);
    }
    let mut seen = HashSet::new();
    all.retain(|guarded| seen.insert(guarded.path.clone()));
    Ok(all)
}

/// How each of the workspaces stands.
pub fn reports(
    context: &Context,
    parts: &[Part],
    since: Option<Timestamp>,
) -> Result<Vec<WorkspaceReport>> {
    let (home, progress) = (context.home()?, Progress::start("Checking"));
    let (done, total) = (
        AtomicUsize::new(0),
        parts.iter().map(|(_, files)| files.len()).sum(),
    );
    let mut reports = Vec::new();
    for (workspace, files) in parts {
        let root = &workspace.root;
        // A worktree's copy falls behind at each change that its project makes, and is not what it obeys.
        let has_only_a_copy = parts.len() > 1
            && workspace.original_root().is_some()
            && !workspace.approval_path().exists();
        let unapproved = match workspace.unapproved_change() {
            _ if has_only_a_copy => None,
            Err(error) if parts.len() > 1 => Some((String::new(), error.to_string())),
            change => change?.filter(|_| context.file.is_none() || workspace.config.is_some()),
        };
        let statuses = inspect::statuses(files, since, || {
            progress.set_count(done.fetch_add(1, Ordering::Relaxed) + 1, total);
        });
        let files = files.iter().zip(statuses).map(|(guarded, mut status)| {
            status.unapproved_configuration = unapproved.is_some();
            FileReport {
                status,
                audience: context.audience(guarded),
                gone_folder: gone_folder(context, guarded),
            }
        });
        let files = files.collect();
        let unfinished = RestoreRecord::read(home, root).filter(|record| !record.is_finished);
        reports.push(WorkspaceReport {
            root: root.clone(),
            command: context.command_in(root),
            original: workspace.original_root().map(Path::to_owned),
            unfinished_restore: unfinished
                .map(|record| [record.arguments.clone(), record.undo_arguments()]),
            unapproved,
            is_removed: false,
            has_hooks: setup::has_hooked(home, root),
            lost_setup: if context.file.is_none() {
                setup::what_is_gone(home, workspace)
            } else {
                Vec::new()
            },
            files,
        });
    }
    Ok(reports)
}

fn gone_folder(context: &Context, guarded: &GuardedFile) -> Option<GoneFolder> {
    let folder = guarded.gone_folder().filter(|_| guarded.owner.is_none())?;
    Some(GoneFolder {
        name: context.name_in(&guarded.root, folder),
        command: format!(
            "stateguard restore {}",
            text::shell_word(&context.path_to(&guarded.root.join(folder)))
        ),
    })
}
