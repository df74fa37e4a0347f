//! Which of a workspace's files holds the tasks that are being worked on.

use std::{cmp::Reverse, path::PathBuf};

use crate::{
    document::Document,
    git::Repository,
    history::{Entry, Event},
    policy::Policy,
    report::status::Work,
    task::TaskCount,
    workspace::{GuardedFile, resolve},
};

/// `entry` is the one that made `document` the last good version, if it has one.
pub fn work(policy: &Policy, document: &Document, entry: Option<&Entry>) -> Work {
    let root = document.root();
    let pointer = policy
        .brief
        .as_ref()
        .and_then(|fields| fields.feature.as_ref());
    let feature = pointer.and_then(|pointer| root.pointer(pointer.as_str())?.as_str());
    Work {
        tasks: policy
            .has_progress()
            .then(|| TaskCount::of(policy, root))
            .flatten(),
        current: false,
        written: entry.map(Entry::took_effect),
        is_edited: entry.is_some_and(|entry| entry.event != Event::Baseline),
        feature: feature.map(|folder| folder.replace('\\', "/")),
    }
}

#[derive(Default)]
pub struct Current {
    /// The feature's folder, inside the workspace.
    pub feature: Option<PathBuf>,
    /// The index of the file with its tasks.
    pub file: Option<usize>,
}

/// The feature is the one that its tool names, or else the one that is named like git's branch. With
/// neither, the work is in the file with open tasks that was written last. A feature whose folder
/// was lost is still the current one.
pub fn current(files: &[(&GuardedFile, &Work)]) -> Current {
    let Some(folder) = named_feature(files).or_else(|| feature_of_branch(files)) else {
        let all = files.iter().enumerate();
        let open =
            all.filter(|(_, (guarded, work))| work.has_open_tasks() && guarded.path.exists());
        let latest = open.max_by_key(|(_, (_, work))| (work.is_edited, work.written));
        return Current {
            feature: None,
            file: latest.map(|(index, _)| index),
        };
    };
    // A checklist in a folder below, or a few boxes in a spec, are not the feature's tasks.
    let inside = files
        .iter()
        .enumerate()
        .filter_map(|(index, (guarded, work))| {
            let depth = guarded
                .relative_path()
                .strip_prefix(&folder)
                .ok()?
                .iter()
                .count();
            Some((Reverse(depth), work.tasks?.total, index))
        });
    Current {
        file: inside.max().map(|(.., index)| index),
        feature: Some(folder),
    }
}

fn named_feature(files: &[(&GuardedFile, &Work)]) -> Option<PathBuf> {
    files.iter().find_map(|(guarded, work)| {
        let folder = resolve(&guarded.root.join(work.feature.as_ref()?));
        let inside = folder.strip_prefix(&guarded.root).ok()?;
        let is_lost = || {
            files
                .iter()
                .any(|(other, work)| other.path.starts_with(&folder) && work.tasks.is_some())
        };
        (guarded.path.exists() && (folder.is_dir() || is_lost()) && folder != guarded.root)
            .then(|| inside.to_owned())
    })
}

fn feature_of_branch(files: &[(&GuardedFile, &Work)]) -> Option<PathBuf> {
    let branch = Repository::holding(files.first()?.0.project_root())?.branch()?;
    let name = branch.rsplit('/').next()?;
    let with_tasks = files.iter().filter(|(_, work)| work.tasks.is_some());
    let mut folders =
        with_tasks.flat_map(|(guarded, _)| guarded.relative_path().ancestors().skip(1));
    folders
        .find(|folder| folder.ends_with(name))
        .map(Into::into)
}
