//! The work that went with a removed worktree: versions that neither git nor the project has.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use crate::{
    document::Document,
    error::Result,
    git::Repository,
    history::{Cause, Entry, Event, compare},
    report::{
        missing::MissingWork,
        status::{State, Status},
    },
    store::{Store, VersionKind},
    workspace::{GuardedFile, Workspace, home::Home},
};

/// In a store, the version that is known to be safe, so that git is asked only once.
const SAFE: &str = "safe.json";
const GIT_TIMEOUT: Duration = Duration::from_secs(3);

pub struct LeftBehind {
    pub guarded: GuardedFile,
    /// The entry of its last good version.
    pub entry: Entry,
    pub document: Arc<Document>,
    /// The version that the worktree got from git, unless the file was made there.
    pub base: Option<Document>,
}

/// For each removed worktree that has any.
pub fn left_behind(home: &Home, project: &Workspace) -> Result<Vec<(Workspace, Vec<LeftBehind>)>> {
    let mut all = Vec::new();
    for root in project.removed_worktree_roots() {
        let (worktree, files) = Workspace::of_subject(home, &root)?;
        let files = Vec::from_iter(
            files
                .iter()
                .filter_map(|guarded| LeftBehind::of(project, guarded)),
        );
        if !files.is_empty() {
            all.push((worktree, files));
        }
    }
    Ok(all)
}

impl LeftBehind {
    fn of(project: &Workspace, guarded: &GuardedFile) -> Option<Self> {
        let store = guarded.store().ok()??;
        let journal = store.journal().ok()?;
        let version = journal.state().baseline?;
        let is_settled = |entry: Entry| {
            entry.event == Event::Dismissed
                || (entry.event == Event::Dormant && !entry.is_loss && !entry.folder_gone)
        };
        if store.read_json(SAFE) == Some(version.digest)
            || journal.after(version.id).into_iter().any(is_settled)
        {
            return None;
        }
        let left = Self::read(project, guarded, &store)?;
        let twin = Store::open(
            &project.store_root,
            &project.root.join(guarded.relative_path()),
        )
        .ok()
        .flatten();
        if twin.is_some_and(|twin| twin.has_whole(VersionKind::Good, version.digest))
            || is_committed(project, guarded, &left.document)
        {
            store.write_json(SAFE, &version.digest).ok();
            return None;
        }
        Some(left)
    }

    /// Any file of a removed worktree, whether or not its work is elsewhere too.
    pub fn read(project: &Workspace, guarded: &GuardedFile, store: &Store) -> Option<Self> {
        let (good, journal) = (store.last_good().ok()??, store.journal().ok()?);
        let may_be_from_git =
            |entry: &Entry| entry.is_good() && (entry.by_git || entry.event == Event::Baseline);
        let starts = journal.newest_first().filter(may_be_from_git);
        let mut starts = starts.filter_map(|entry| store.document(entry.digest()?));
        Some(Self {
            guarded: guarded.clone(),
            entry: journal.find(good.version.id)?,
            base: starts.find(|start| is_committed(project, guarded, start)),
            document: good.document,
        })
    }

    pub fn status(&self) -> Result<Status> {
        let (guarded, entry) = (&self.guarded, &self.entry);
        let policy = guarded.policy(Some(&self.document))?;
        let mut status = Status {
            file: guarded.path.to_string_lossy().into(),
            workspace: guarded.root.to_string_lossy().into(),
            store: Store::path_for(&guarded.store_root, &guarded.path)
                .to_string_lossy()
                .into(),
            state: State::Dormant,
            baseline: Some(entry.id),
            last_backup: Some(entry.time),
            ..Status::default()
        };
        status.missing.work.push(MissingWork {
            entry: entry.id,
            time: entry.time,
            happened: entry.took_effect(),
            cause: Cause::Deleted,
            items: Vec::new(),
            unlisted: 0,
            agent: entry.writer.as_ref().map(|writer| writer.agent.clone()),
            lacks: compare(
                &policy,
                self.base.as_ref().map(Document::root),
                Some(self.document.root()),
                None,
            ),
        });
        Ok(status)
    }
}

/// Whether a commit on some branch, or a stash, has this version at the file's path.
fn is_committed(project: &Workspace, guarded: &GuardedFile, version: &Document) -> bool {
    let ask = || {
        let repository = Repository::holding(&project.root)?;
        let name = repository.name_of(&project.root.join(guarded.relative_path()));
        let deadline = Some(Instant::now() + GIT_TIMEOUT);
        let hash = ["hash-object", "--stdin", &format!("--path={name}")];
        let id = repository
            .git(&hash)
            .input(version.bytes())
            .deadline(deadline)
            .text()
            .ok()?;
        let find = [
            "log",
            "--all",
            "-m",
            "-1",
            "-s",
            "--format=%h",
            &format!("--find-object={id}"),
            "--full-history",
            "--",
            &name,
        ];
        repository.git(&find).deadline(deadline).text().ok()
    };
    ask().is_some_and(|commit| !commit.is_empty())
}
