//! Asks git about the file, and remembers where git stood when the file was last in order.

use std::{
    collections::HashMap,
    path::Path,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use tracing::debug;

use super::{capture::Capture, disk::OnDisk};
use crate::{
    decide::{GitAnswer, GitFolder, Readings},
    error::{Error, Result},
    git::{GitNote, Inquiry, Question, Repository, Subject},
    history::Backup,
    os::stat,
    store::{Store, VersionKind},
    workspace::{GuardedFile, follow_links},
};

/// The events that the guard's own calls of git cause have come by this long after them.
const EVENT_LAG: Duration = Duration::from_millis(20);

/// The file's newest note. `activity` is git's present one.
pub(super) fn last_note(guarded: &GuardedFile, store: &Store, activity: GitFolder) -> GitNote {
    let own = GitNote::read(store);
    if own.is_current(activity) {
        return own;
    }
    let notes = &guarded.git.notes;
    notes.newer(
        &guarded.store_root,
        guarded.project_root(),
        &guarded.path,
        own,
    )
}

/// The files that are in a repository, with that.
pub fn by_repository(files: &[GuardedFile]) -> Vec<(Repository, Vec<&GuardedFile>)> {
    let mut repositories: Vec<(Repository, Vec<_>)> = Vec::new();
    let mut holders = HashMap::<&Path, Option<usize>>::new();
    for guarded in files {
        let holder = guarded.folder().ancestors().find_map(|folder| {
            *holders.entry(folder).or_insert_with(|| {
                repositories.push((Repository::at(folder)?, Vec::new()));
                Some(repositories.len() - 1)
            })
        });
        if let Some(at) = holder {
            repositories[at].1.push(guarded);
        }
    }
    repositories
}

/// Notes where git stands for files of one workspace that were found unchanged after `time`. Returns false
/// if git has run since then, and so may have changed them.
pub fn note_unchanged(repository: &Repository, files: &[&GuardedFile], time: Timestamp) -> bool {
    let Some(first) = files.first() else {
        return true;
    };
    let activity = repository.activity();
    if activity.is_locked || activity.changed > Some(time) {
        return false;
    }
    // A link's note is about its target.
    let name = |guarded: &&GuardedFile| match guarded.path.is_symlink() {
        true => repository.name_of(&follow_links(&guarded.path)),
        false => repository.name_of(&guarded.path),
    };
    let names = Vec::from_iter(files.iter().map(name));
    let positions = Inquiry::new(repository, first.ignores_case).positions(&names);
    let positions = positions.map_err(Error::from);
    let paths = files.iter().map(|guarded| guarded.path.as_path());
    let move_on = |at: usize, note: &mut GitNote| {
        let position = positions.as_ref().map(|all| all[at].clone());
        note.move_to(activity, position.map_err(Clone::clone));
    };
    let notes = &first.git.notes;
    repository.activity() == activity
        && notes
            .update(&first.store_root, first.project_root(), paths, move_on)
            .is_ok()
}

/// What it takes to run git about a file.
pub struct GitCaller<'a> {
    pub guarded: &'a GuardedFile,
    /// It is told which opens of the index are the guard's own.
    pub capture: &'a Capture,
}

impl GitCaller<'_> {
    /// Asks about the baseline and every version that is still to be judged.
    pub fn ask(
        &self,
        disk: &OnDisk,
        baseline: Option<&Backup>,
        readings: &Readings,
        is_dry_run: bool,
    ) -> GitAnswer {
        let (Some(repository), Some(path), Ok(Some(store))) =
            (disk.repository(), disk.path(), self.guarded.store())
        else {
            return GitAnswer::Failed;
        };
        let baseline = baseline.map(|backup| Subject {
            digest: backup.version.digest,
            bytes: backup.document.bytes().clone(),
            written: None,
        });
        let writes = readings.writes().filter_map(|write| {
            Some(Subject {
                digest: write.digest,
                bytes: write.bytes.clone()?,
                written: Some(write.changed),
            })
        });
        let subjects: Vec<_> = baseline.into_iter().chain(writes).collect();
        let mut note = last_note(self.guarded, &store, repository.activity());
        let (answers, ignores_case) = (&self.guarded.git.answers, self.guarded.ignores_case);
        let facts = self.running_git(|| {
            let question = Question {
                before: note.position.as_ref(),
                wants_history: readings.any_follows_git(),
            };
            let holdings = answers.holdings(&repository, &path, ignores_case, question)?;
            let inquiry = Inquiry::new(&repository, ignores_case);
            Ok(inquiry.facts(&holdings, question.before, &subjects, self.guarded.format())?)
        });
        let problem = facts.as_ref().err().map(ToString::to_string);
        if problem != note.problem && !is_dry_run {
            note.problem = problem;
            note.write(&store);
        }
        let Ok(mut facts) = facts else {
            return GitAnswer::Failed;
        };
        for version in &mut facts.versions {
            version.was_read = store
                .version_path(VersionKind::Good, version.digest)
                .exists();
        }
        GitAnswer::Facts(facts)
    }

    /// Whether git still counts the file as unmerged. If git cannot say, it may.
    pub fn may_be_unmerged(&self) -> bool {
        let file = follow_links(&self.guarded.path);
        Repository::holding(&file).is_some_and(|repository| {
            let inquiry = Inquiry::new(&repository, self.guarded.ignores_case);
            let positions =
                self.running_git(|| Ok(inquiry.positions(&[repository.name_of(&file)])?));
            positions.map_or(true, |positions| positions.iter().any(|it| it.is_unmerged))
        })
    }

    /// This runs git only if git has run since the last note.
    pub fn update_note(&self, store: &Store, disk: &OnDisk) {
        let (Some(repository), Some(handle)) = (disk.repository(), &disk.handle) else {
            return;
        };
        let activity = repository.activity();
        let old = last_note(self.guarded, store, activity);
        let mut note = old.clone();
        note.file_id = disk.found.content().and_then(|content| content.id.clone());
        if !old.is_current(activity) && !activity.is_locked {
            let (answers, ignores_case) = (&self.guarded.git.answers, self.guarded.ignores_case);
            let position =
                self.running_git(|| answers.position(&repository, &handle.path(), ignores_case));
            note.move_to(activity, position);
        }
        // A note that is newer than a write would hide what git did to make that write.
        let signature = |metadata: Option<&std::fs::Metadata>| metadata.map(stat::signature);
        let was_seen = signature(disk.found.content().map(|content| &content.metadata));
        if note != old && signature(handle.path().metadata().ok().as_ref()) == was_seen {
            note.write(store);
        }
    }

    fn running_git<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.capture
            .events
            .lock()
            .expect_own_opens_until(Instant::now() + Duration::from_secs(60));
        let result = call();
        self.capture
            .events
            .lock()
            .expect_own_opens_until(Instant::now() + EVENT_LAG);
        result.inspect_err(|error| debug!("{error}"))
    }
}

/// Why this process cannot ask git about the repository.
pub fn git_problem(repository: &Repository) -> Option<String> {
    let deadline = Instant::now() + Duration::from_secs(3);
    let answer = repository
        .git(&["rev-parse", "--git-dir"])
        .deadline(Some(deadline))
        .run();
    answer.err().map(|error| Error::from(error).to_string())
}

/// The same for the guard that last tried.
pub fn noted_git_problem(store: &Store) -> Option<String> {
    // A service may have another `PATH` or user than this process.
    GitNote::read(store).problem
}
