//! The work that went with a removed worktree: versions that neither git nor the project has.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;

use crate::{
    diff::Diff,
    document::{Digest, Document},
    error::Result,
    file::read_bounded,
    git::Repository,
    history::{Cause, Entry, EntryId, Event, LostWork, Verb, Version, compare},
    losses::Losses,
    merge::{self, Side, Versions},
    report::{
        Audience,
        missing::MissingWork,
        status::{State, Status},
    },
    store::{Journal, Store, VersionKind},
    text,
    workspace::{GuardedFile, Workspace, home::Home, place::Place},
};

/// In a store, the versions that are known to be safe, so that git is asked only once.
const SAFE: &str = "safe.json";
const MOST_ENTRIES: usize = 500;
const GIT_TIMEOUT: Duration = Duration::from_secs(3);

pub struct LeftBehind {
    pub guarded: GuardedFile,
    /// The entry of the version that had the work.
    pub entry: Entry,
    /// Nothing if its backup was pruned or cannot be read.
    pub document: Option<Arc<Document>>,
    /// The version that the worktree got from git, unless the file was made there.
    pub base: Option<Document>,
}

/// For each removed worktree that has any, even if another has since been made at its path.
pub fn left_behind(home: &Home, project: &Workspace) -> Result<Vec<(Workspace, Vec<LeftBehind>)>> {
    let mut all = Vec::new();
    for root in project.removed_worktree_roots() {
        let mut place = Place::read(&home.store_root, &root).unwrap_or_default();
        if place.is_settled && !root.exists() {
            continue;
        }
        let (worktree, files) = Workspace::of_subject(home, &root)?;
        let files = Vec::from_iter(
            files
                .iter()
                .flat_map(|guarded| LeftBehind::all(project, guarded)),
        );
        let is_settled = !root.exists() && files.is_empty();
        if is_settled != place.is_settled && place.root == root {
            place.is_settled = is_settled;
            place.write(&home.store_root).ok();
        }
        if !files.is_empty() {
            all.push((worktree, files));
        }
    }
    Ok(all)
}

/// Those that were in the file as a worktree went, and those that it had lost by then.
fn last_versions(
    guarded: &GuardedFile,
    store: &Store,
    journal: &mut Journal,
) -> Result<Vec<Version>> {
    let (last, is_torn) = journal.latest()?;
    let fresh_starts = journal
        .newest_first()
        .take(MOST_ENTRIES)
        .filter(|entry| entry.event == Event::Baseline && !entry.is_loss);
    let mut versions = Vec::from_iter(fresh_starts.filter_map(|entry| entry.previous));
    if !guarded.root.exists()
        || !Place::read(&guarded.store_root, &guarded.root).is_some_and(|place| place.is_in_place())
    {
        let was_put_away =
            |entry: &Entry| entry.event == Event::Dormant && !entry.is_loss && !entry.folder_gone;
        versions.extend(
            journal
                .state()
                .baseline
                .filter(|last| !journal.after(last.id).iter().any(was_put_away)),
        );
        // The entry of the last version may be the very one that is damaged.
        if is_torn || last.is_none() {
            let id = last.map(|last| last.id).unwrap_or_default().next();
            versions.extend(store.last_kept(id)?);
        }
        let losses = Losses::read(guarded, store)?;
        let stood = losses
            .listed()
            .filter(|entry| entry.event != Event::Rejected);
        versions.extend(stood.filter_map(|entry| entry.previous));
    }
    versions.sort_by_key(|version| version.id);
    versions.dedup_by_key(|version| version.digest);
    Ok(versions)
}

impl LeftBehind {
    /// What cannot be read is listed too, since nothing shows that its work is anywhere else.
    pub fn all(project: &Workspace, guarded: &GuardedFile) -> Vec<Self> {
        Self::try_all(project, guarded).unwrap_or_else(|error| {
            tracing::debug!("{error}");
            vec![Self {
                guarded: guarded.clone(),
                entry: stand_in(EntryId::default()),
                document: None,
                base: None,
            }]
        })
    }

    fn try_all(project: &Workspace, guarded: &GuardedFile) -> Result<Vec<Self>> {
        let Some(store) = guarded.store()? else {
            return Ok(Vec::new());
        };
        let mut journal = store.journal()?;
        let mut safe = store.read_json::<Vec<Digest>>(SAFE).unwrap_or_default();
        let mut all = Vec::new();
        for version in last_versions(guarded, &store, &mut journal)? {
            let is_its_dismissal =
                |entry: &Entry| entry.event == Event::Dismissed && entry.source == Some(version.id);
            if safe.contains(&version.digest)
                || journal.after(version.id).iter().any(is_its_dismissal)
            {
                continue;
            }
            let twin = Store::open(
                &project.store_root,
                &project.root.join(guarded.relative_path()),
            );
            let is_in_project = twin.is_ok_and(|twin| {
                twin.is_some_and(|twin| twin.has_whole(VersionKind::Good, version.digest))
            });
            let left =
                (!is_in_project).then(|| Self::of(project, guarded, &store, &journal, version));
            match left.filter(|left| !left.is_elsewhere(project)) {
                // A new worktree at its path may have that work, but only for as long as it is there.
                Some(left) => all.extend(Some(left).filter(|left| !left.is_in(&guarded.path))),
                None if store.check_reads().is_ok() => {
                    safe.push(version.digest);
                    store.write_json(SAFE, &safe).ok();
                }
                None => {}
            }
        }
        Ok(all)
    }

    /// The good version as of this entry, whether or not its work is elsewhere too.
    pub fn read(project: &Workspace, guarded: &GuardedFile, id: EntryId) -> Option<Self> {
        let store = guarded.store().ok()??;
        let journal = store.journal().ok()?;
        match journal.find(id) {
            Some(entry) => Some(Self::of(
                project,
                guarded,
                &store,
                &journal,
                entry.state.baseline?,
            )),
            None => Self::listed(project, guarded, id),
        }
    }

    /// The same, only if its work is missing.
    pub fn listed(project: &Workspace, guarded: &GuardedFile, id: EntryId) -> Option<Self> {
        let mut all = Self::all(project, guarded).into_iter();
        all.find(|left| left.entry.id == id)
    }

    fn of(
        project: &Workspace,
        guarded: &GuardedFile,
        store: &Store,
        journal: &Journal,
        version: Version,
    ) -> Self {
        let may_be_from_git =
            |entry: &Entry| entry.is_good() && (entry.by_git || entry.event == Event::Baseline);
        let starts = journal.before(version.id.next()).filter(may_be_from_git);
        let mut starts = starts.filter_map(|entry| store.document(entry.digest()?));
        Self {
            guarded: guarded.clone(),
            entry: journal
                .find(version.id)
                .unwrap_or_else(|| stand_in(version.id)),
            base: starts.find(|start| is_committed(project, guarded, start)),
            document: store.backup(version).map(|good| good.document),
        }
    }

    fn is_elsewhere(&self, project: &Workspace) -> bool {
        let is_committed =
            |document: &Arc<Document>| is_committed(project, &self.guarded, document);
        self.is_in(&project.root.join(self.guarded.relative_path()))
            || self.document.as_ref().is_some_and(is_committed)
    }

    /// Whether merging its work into the file would change nothing, as after a squash.
    fn is_in(&self, file: &Path) -> bool {
        let has_its_work = || {
            let bytes = read_bounded(file).ok()?;
            let Some(theirs) = &self.document else {
                return Some(self.entry.digest() == Some(Digest::of(&bytes)));
            };
            let ours = Document::read(theirs.format(), bytes.into()).ok()?;
            let policy = self.guarded.policy(Some(&ours)).ok()?;
            let versions = Versions {
                base: self.base.as_ref().map(Document::root),
                ours: ours.root(),
                theirs: theirs.root(),
            };
            let merged = merge::combine(&policy, versions, Side::Theirs);
            Some(Diff::new(&policy, ours.root(), merged.tree.root()).is_empty())
        };
        file.is_file() && has_its_work() == Some(true)
    }

    pub fn audience(&self) -> Audience {
        let mut audience = self.guarded.audience();
        audience.file = format!(
            "{}: {}",
            text::folder_name(&self.guarded.root),
            self.guarded.name()
        );
        audience
    }

    pub fn status(&self) -> Result<Status> {
        let (guarded, entry) = (&self.guarded, &self.entry);
        let policy = guarded.policy(self.document.as_deref())?;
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
        let lacks = compare(
            &policy,
            self.base.as_ref().map(Document::root),
            self.document.as_deref().map(Document::root),
            None,
        );
        let gains = lacks
            .iter()
            .filter(|(verb, _)| !matches!(verb, Verb::Dropped | Verb::Erased));
        let items = gains.flat_map(|(verb, listed)| {
            listed.items.iter().map(move |item| LostWork {
                path: String::new(),
                task: Some(item.text.clone()),
                value: String::new(),
                is_added: verb == Verb::Added,
            })
        });
        let list = match self.document {
            Some(_) => &mut status.missing.work,
            None => &mut status.missing.pruned,
        };
        list.push(MissingWork {
            entry: entry.id,
            time: entry.time,
            happened: entry.took_effect(),
            cause: Cause::Deleted,
            items: items.collect(),
            unlisted: 0,
            agent: entry.writer.as_ref().map(|writer| writer.agent.clone()),
            lacks,
        });
        Ok(status)
    }
}

/// For an entry that the journal has lost.
fn stand_in(id: EntryId) -> Entry {
    Entry::new(id, Timestamp::now(), Event::Accepted, Default::default())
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
