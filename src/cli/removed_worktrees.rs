//! Lists, salvages and dismisses the work that went with the project's removed worktrees.

use std::path::PathBuf;

use serde_json::json;

use super::{Context, project::Part};
use crate::{
    commands::take_over::{let_go, take_over},
    error::{Error, Result},
    guard::Guard,
    history::{EntryName, Tag},
    inspect::{self, LeftBehind},
    merge::Lost,
    report::{
        self, WARN, paint,
        screen::{FileReport, WorkspaceReport},
    },
    text::{self, some_of},
    workspace::Workspace,
};

/// Nothing if `--file` names one file.
fn project(context: &Context) -> Option<Workspace> {
    let home = context.home().ok().filter(|_| context.file.is_none())?;
    Workspace::find(home, &context.here).ok()
}

/// With all their files, for the log.
pub fn parts(context: &Context) -> Result<Vec<Part>> {
    let roots = project(context).map_or(Vec::new(), |it| it.removed_worktree_roots());
    roots
        .iter()
        .filter(|root| !root.exists())
        .map(|root| Workspace::of_subject(context.home()?, root))
        .collect()
}

/// With only the files whose work is nowhere else.
pub fn reports(context: &Context, project: &Workspace) -> Result<Vec<WorkspaceReport>> {
    let mut reports = Vec::new();
    for (worktree, left) in inspect::left_behind(context.home()?, project)? {
        let report = |left: &LeftBehind| {
            Ok(FileReport {
                status: left.status()?,
                audience: left.audience(),
                gone_folder: None,
            })
        };
        reports.push(WorkspaceReport {
            files: left.iter().map(report).collect::<Result<_>>()?,
            command: context.command_in(&project.root),
            original: Some(project.root.clone()),
            root: worktree.root,
            is_removed: true,
            ..WorkspaceReport::default()
        });
    }
    Ok(reports)
}

/// The file that has this entry, if it is in a removed worktree. With no name, all that have missing work.
pub fn find(context: &Context, name: Option<EntryName>) -> Result<Vec<(Workspace, LeftBehind)>> {
    let home = context.home()?;
    let Some(name) = name else {
        let Some(project) = project(context) else {
            return Ok(Vec::new());
        };
        let all = inspect::left_behind(home, &project)?
            .into_iter()
            .flat_map(|(_, left)| left);
        return Ok(all.map(|left| (project.clone(), left)).collect());
    };
    let named = context
        .file
        .iter()
        .cloned()
        .chain(name.tag.iter().flat_map(|&tag| {
            home.store_root
                .known_files()
                .into_iter()
                .filter(move |file| Tag::of(file) == tag)
        }));
    let read = |file: PathBuf| {
        let (worktree, guarded) = Workspace::of_file(home, &file).ok()?;
        let project = Workspace::at(home, worktree.original_root()?).ok()?;
        let left = match worktree.is_removed_worktree() {
            true => LeftBehind::read(&project, &guarded, name.id)?,
            false => LeftBehind::listed(&project, &guarded, name.id)?,
        };
        Some((project, left))
    };
    Ok(named.filter_map(read).take(1).collect())
}

pub fn salvage(
    context: &Context,
    project: &Workspace,
    left: &LeftBehind,
    is_dry_run: bool,
) -> Result<()> {
    let path = project.root.join(left.guarded.relative_path());
    let guarded = project.guarded_file(&path).ok_or_else(|| {
        let raw = left.guarded.audience().call_on("show --raw", left.entry.id);
        Error::new(
            format!("the project does not guard {}", text::path(&path)),
            format!("{raw} prints the worktree's version"),
        )
    })?;
    let audience = context.audience(&guarded);
    if is_dry_run && guarded.store()?.is_none() {
        let json = json!({ "changed": false, "dry_run": true, "would_change": true });
        return context.report(&json, &format!("{} would be written.\n", audience.file));
    }
    let new_guard = if is_dry_run {
        Guard::dry_run
    } else {
        Guard::new
    };
    let (entry, lost) = take_over(&mut new_guard(guarded.clone()), left)?;
    let mut json = json!({ "changed": entry.is_some() && !is_dry_run, "file": path.to_string_lossy(), "lost": lost });
    let mut words = match &entry {
        Some(entry) if is_dry_run => format!(
            "{} would change: {}\n",
            audience.file,
            report::entry::summary(entry)
        ),
        Some(entry) => report::entry::describe(entry, &audience, 0),
        None => format!("{} has that work already.\n", audience.file),
    };
    if is_dry_run {
        json["dry_run"] = true.into();
        json["would_change"] = entry.is_some().into();
    }
    if !lost.is_empty() {
        let lost = some_of(&Vec::from_iter(lost.iter().map(Lost::to_string)), 20);
        words += &format!(
            "{} this takes the place of the project's own work: {lost}\n",
            paint(WARN, "warning:")
        );
    }
    context.report(&json, &words)
}

pub fn dismiss(context: &Context, left: &LeftBehind) -> Result<()> {
    let entry = let_go(left, None)?;
    let salvage = left.guarded.audience().call_on("salvage", left.entry.id);
    let words = format!(
        "{} is no longer reported. {salvage} still brings its work back.\n",
        text::path(&left.guarded.path)
    );
    context.report(&entry.to_json(&left.guarded.path), &words)
}
