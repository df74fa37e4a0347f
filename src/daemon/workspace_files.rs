//! What is guarded in one workspace. A rescan works that out afresh: after a change of the
//! configuration, of a folder or of the store, and after events were lost.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use super::{
    departure::Departure,
    due::WorkspaceListener,
    event_filter::{EventFilter, WatchedFile},
    file_worker::FileWorker,
    shared::{Daemon, POLL},
    watches::Listener,
    workspace_watches::{WantedFolders, WorkspaceWatches},
};
use crate::{
    error::Result,
    moves,
    os::stat,
    report::{self, HANDFUL},
    store::{Runner, Store},
    text,
    workspace::{CONFIG, GuardedFile, Workspace, names_a_file},
};

#[derive(Default)]
pub struct WorkspaceFiles {
    subject: PathBuf,
    /// Decided once, so that a folder put in a file's place is not taken for a workspace.
    is_file: Option<bool>,
    file_workers: Vec<FileWorker>,
    /// The index of each file's worker.
    places: HashMap<PathBuf, usize>,
    watches: WorkspaceWatches,
    departure: Departure,
    polling: Option<String>,
    next_rescan: Option<Instant>,
    /// The last warning about the workspace as a whole, kept so that it is logged only once.
    warning: Option<String>,
}

impl WorkspaceFiles {
    pub fn new(subject: &Path) -> Self {
        Self {
            subject: subject.to_owned(),
            ..Self::default()
        }
    }

    pub fn is_ready(&self) -> bool {
        self.file_workers.iter().all(FileWorker::is_ready)
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.file_workers
            .iter()
            .filter_map(FileWorker::next_due)
            .chain(self.next_rescan)
            .min()
    }

    fn is_or_was_folder(&self, path: &Path) -> bool {
        self.watches.has(path) || stat::is_folder(path)
    }

    pub fn run(&mut self, daemon: &Arc<Daemon>, listener: &Arc<WorkspaceListener>) {
        let work = listener.take_work();
        let mut possible_folders = work.possible_folders.iter();
        let rescan = work.rescan || possible_folders.any(|path| self.is_or_was_folder(path));
        // A rescan looks at every file anyway.
        let mut moved = false;
        if !rescan {
            moved = self.poll_touched(daemon, &work.touched);
            for next in 0..self.file_workers.len() {
                let file_worker = &mut self.file_workers[next];
                if work.touches_all {
                    file_worker.touch();
                }
                moved |= file_worker.poll(daemon, self.polling.as_deref());
                if work.touches_all {
                    moved |= self.poll_touched(daemon, &listener.take_urgent());
                }
            }
        }
        // Not every system reports that a folder above the workspace was renamed.
        moved |= self.watches.has(&self.subject) && !self.subject.exists();
        if rescan || moved || self.next_rescan.is_some_and(|due| due <= Instant::now()) {
            self.next_rescan = None;
            let warning = self.rescan(daemon, listener).unwrap_or_else(|error| {
                self.next_rescan = Some(Instant::now() + 4 * POLL);
                // The rescan failed, so keep guarding the known files with their previous rules.
                for file_worker in &mut self.file_workers {
                    file_worker.touch();
                    file_worker.poll(daemon, self.polling.as_deref());
                }
                Some(error.to_string())
            });
            if let Some(text) = warning.as_ref().filter(|_| warning != self.warning) {
                tracing::warn!(file = text::path(&self.subject), "{text}");
            }
            self.warning = warning;
        }
    }

    /// Returns whether any file's link changed.
    fn poll_touched(&mut self, daemon: &Arc<Daemon>, touched: &HashSet<PathBuf>) -> bool {
        let mut moved = false;
        for file in touched {
            if let Some(&at) = self.places.get(file) {
                self.file_workers[at].touch();
                moved |= self.file_workers[at].poll(daemon, self.polling.as_deref());
            }
        }
        moved
    }

    /// Returns a warning about the workspace, if there is one.
    fn rescan(
        &mut self,
        daemon: &Arc<Daemon>,
        listener: &Arc<WorkspaceListener>,
    ) -> Result<Option<String>> {
        let file = text::path(&self.subject);
        tracing::debug!("rescanning {file}");
        let is_on_record = moves::is_on_record(&daemon.home, &self.subject);
        if !is_on_record {
            self.follow_moves(daemon, &self.subject);
        }
        let is_first_scan = self.watches.is_empty();
        let (home, subject) = (&daemon.home, &self.subject);
        let (workspace, guarded_files) = if *self
            .is_file
            .get_or_insert_with(|| names_a_file(subject))
        {
            Workspace::of_file(home, subject).map(|(workspace, file)| (workspace, vec![file]))?
        } else {
            Workspace::at(home, subject).map(|workspace| (workspace.clone(), workspace.files()))?
        };
        // The folder must exist to be watched. If it cannot be made, reconciling a file reports
        // why.
        workspace.make_approval_folder().ok();
        let key = |guarded: &GuardedFile| (guarded.path.clone(), guarded.store_root.path.clone());
        let former = self.file_workers.drain(..);
        let mut former = HashMap::<_, _>::from_iter(former.map(|it| (key(it.guarded()), it)));
        let reuse = |guarded: GuardedFile| match former.remove(&key(&guarded)) {
            Some(file_worker) => file_worker.with_file(guarded),
            None => FileWorker::new(guarded, daemon.repairs),
        };
        self.file_workers = guarded_files.into_iter().map(reuse).collect();
        self.file_workers.shrink_to_fit();
        let paths = self.file_workers.iter().map(|it| it.guarded().path.clone());
        self.places = paths.zip(0..).collect();
        former
            .into_values()
            .for_each(|file_worker| file_worker.release(daemon));

        // Set the watches before reading the files, so that no write in between is missed.
        let watched = self.watched_files(&workspace);
        listener.set_event_filter(EventFilter::new(&workspace, watched.clone()));
        let wanted = WantedFolders::of(&workspace, &watched);
        let (may_grow, needs_polling) = (wanted.may_grow, wanted.needs_polling);
        let root = &workspace.root;
        daemon
            .watches
            .cover_stores(&Store::parent_folder(&daemon.home.store_root));
        let polling = self.watches.set(
            &daemon.watches,
            &(listener.clone() as Arc<dyn Listener>),
            root,
            &watched,
            wanted,
        );
        if let Some(why) = polling.as_ref().filter(|_| polling != self.polling) {
            tracing::warn!(file, "polling {file} because {why}");
        }
        self.polling = polling;
        if is_first_scan && self.file_workers.is_empty() {
            tracing::info!(file, "waiting for a file in {file} to match {CONFIG}");
        }
        let has_new_link = self.review_files(daemon);
        if !is_on_record {
            let files = self.file_workers.iter().map(FileWorker::guarded);
            moves::keep_on_record(&daemon.home, &workspace.root, files);
        }
        // `watch` guards only the paths that it was given.
        if is_on_record || daemon.runner != Runner::Daemon {
            self.departure.clear(daemon);
        } else if let Some(new_root) = self.departure.new_root_in_use(daemon, listener, root) {
            self.follow_moves(daemon, &new_root);
        }
        // A folder or a file may have appeared while the watches were being set. Becoming a file's
        // first owner also creates a folder that needs watching.
        let wanted_now = || WantedFolders::of(&workspace, &self.watched_files(&workspace));
        let outdated = ((may_grow || has_new_link) && !self.watches.are_on(&wanted_now()))
            || (workspace.awaits_files()
                && self.is_file == Some(false)
                && !self.has_workers_for(&workspace.files()));
        self.next_rescan = if outdated {
            Some(Instant::now())
        } else {
            (needs_polling || self.polling.is_some()).then(|| Instant::now() + 4 * POLL)
        };

        let differs = self.is_file == Some(false) && workspace.unapproved_change()?.is_some();
        let config = text::path(&workspace.root.join(CONFIG));
        let command = report::command_in(&workspace.root);
        Ok(differs.then(|| {
            format!("{config} has changes that nobody approved, and they are not obeyed; see `{command} status`")
        }))
    }

    /// A workspace may have moved onto this path. If that cannot be followed, the files are still
    /// guarded.
    fn follow_moves(&self, daemon: &Daemon, path: &Path) {
        let file = text::path(&self.subject);
        match moves::follow(&daemon.home, path) {
            Ok(moves) => {
                for moved in moves {
                    tracing::info!(file, "{}", moved.describe());
                }
            }
            Err(error) => tracing::warn!(file, "a move was not followed: {error}"),
        }
    }

    /// Looks at every file. If many are new, one line announces them all. Returns whether any
    /// file's link changed.
    fn review_files(&mut self, daemon: &Arc<Daemon>) -> bool {
        // New files come first, since nothing protects them until they have a baseline.
        let (new, known): (Vec<_>, Vec<_>) = self
            .file_workers
            .iter_mut()
            .partition(|file_worker| file_worker.is_new());
        let are_many = new.len() > HANDFUL;
        let mut has_new_link = false;
        for file_worker in new.into_iter().chain(known) {
            if are_many && file_worker.is_new() {
                file_worker.start_quietly();
            }
            file_worker.review();
            has_new_link |= file_worker.poll(daemon, self.polling.as_deref());
        }
        if are_many {
            self.announce_files();
        }
        has_new_link
    }

    fn announce_files(&self) {
        let file = text::path(&self.subject);
        let workers = self.file_workers.iter();
        let elsewhere = workers.filter(|worker| worker.is_standing_by()).count();
        if elsewhere > 0 {
            let files = text::count(elsewhere, "file");
            tracing::info!(
                file,
                "standing by: another process guards {files} in {file}"
            );
        }
        if elsewhere < self.file_workers.len() {
            let files = text::count(self.file_workers.len() - elsewhere, "file");
            tracing::info!(file, "guarding {files} in {file}");
        }
    }

    fn has_workers_for(&self, files: &[GuardedFile]) -> bool {
        let known = self
            .file_workers
            .iter()
            .map(|worker| &worker.guarded().path);
        known.eq(files.iter().map(|guarded| &guarded.path))
    }

    fn watched_files(&self, workspace: &Workspace) -> Vec<WatchedFile> {
        let watched =
            |worker: &FileWorker| WatchedFile::new(workspace, worker.guarded(), worker.capture());
        self.file_workers.iter().map(watched).collect()
    }

    pub fn finish(&mut self) {
        self.file_workers.iter_mut().for_each(FileWorker::finish);
    }

    pub fn retire(&mut self, daemon: &Daemon, listener: &Arc<WorkspaceListener>) {
        let listener: Arc<dyn Listener> = listener.clone();
        self.watches.clear(&daemon.watches, &listener);
        self.departure.clear(daemon);
        self.file_workers
            .drain(..)
            .for_each(|file_worker| file_worker.release(daemon));
    }
}
