//! Asks git about the file, and remembers where git stood when the file was last in order.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{capture::Capture, disk::OnDisk};
use crate::{
    decide::{GitAnswer, LastLook, Readings},
    error::Error,
    git::{GitError, Inquiry, Position, Repository, Subject},
    history::Backup,
    os::stat,
    store::Store,
    workspace::GuardedFile,
};

const NOTE: &str = "git.json";
/// The events that the guard's own calls of git cause have come by this long after them.
const EVENT_LAG: Duration = Duration::from_millis(20);

/// It is a small file in the store. If it is lost, more writes are in doubt until the next look.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitNote {
    position: Option<Position>,
    folder_changed: Option<Timestamp>,
    index_changed: Option<Timestamp>,
    file_id: Option<String>,
    /// Why git last failed, until it next answers.
    problem: Option<String>,
}

impl GitNote {
    pub fn read(store: &Store) -> Self {
        store.read_json(NOTE).unwrap_or_default()
    }

    /// A note that cannot be written costs only certainty, so that is no error.
    fn write(&self, store: &Store) {
        if let Err(error) = store.write_json(NOTE, self) {
            debug!("{error}");
        }
    }

    pub fn compare(&self, repository: &Repository, file_id: Option<&str>) -> LastLook {
        let activity = repository.activity();
        LastLook {
            is_same_git_folder: activity.changed == self.folder_changed,
            is_same_file: file_id.is_some() && file_id == self.file_id.as_deref(),
            is_same_index: activity.index_changed == self.index_changed,
        }
    }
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
        let note = GitNote::read(&store);
        let facts = self.running_git(|| {
            let inquiry = Inquiry::new(&repository, &path, self.guarded.format());
            inquiry.facts(
                note.position.as_ref(),
                &subjects,
                readings.any_follows_git(),
            )
        });
        let problem = facts.as_ref().err().map(ToString::to_string);
        if problem != note.problem && !is_dry_run {
            GitNote { problem, ..note }.write(&store);
        }
        facts.map_or(GitAnswer::Failed, GitAnswer::Facts)
    }

    /// Whether git still counts the file as unmerged. If git cannot say, it may.
    pub fn may_be_unmerged(&self) -> bool {
        let file = crate::workspace::follow_links(&self.guarded.path);
        Repository::holding(&file).is_some_and(|repository| {
            let position = self
                .running_git(|| Inquiry::new(&repository, &file, self.guarded.format()).position());
            position.ok().is_none_or(|position| position.is_unmerged())
        })
    }

    /// This runs git only if git has run since the last note.
    pub fn update_note(&self, disk: &OnDisk) {
        let (Some(repository), Some(handle)) = (disk.repository(), &disk.handle) else {
            return;
        };
        let Ok(Some(store)) = self.guarded.store() else {
            return;
        };
        let (old, activity) = (GitNote::read(&store), repository.activity());
        let mut note = GitNote {
            file_id: disk.found.content().and_then(|content| content.id.clone()),
            ..old.clone()
        };
        let has_git_run =
            (activity.changed, activity.index_changed) != (old.folder_changed, old.index_changed);
        if has_git_run && !activity.is_locked {
            let position = self.running_git(|| {
                Inquiry::new(&repository, &handle.path(), self.guarded.format()).position()
            });
            note.problem = position.as_ref().err().map(ToString::to_string);
            note.position = position.ok().or(note.position);
            note.folder_changed = activity.changed;
            note.index_changed = activity.index_changed;
        }
        // A note that is newer than a write would hide what git did to make that write.
        let signature = |metadata: Option<&std::fs::Metadata>| metadata.map(stat::signature);
        let was_seen = signature(disk.found.content().map(|content| &content.metadata));
        if note != old && signature(handle.path().metadata().ok().as_ref()) == was_seen {
            note.write(&store);
        }
    }

    fn running_git<T>(&self, call: impl FnOnce() -> Result<T, GitError>) -> Result<T, Error> {
        self.capture
            .events
            .lock()
            .expect_own_opens_until(Instant::now() + Duration::from_secs(60));
        let result = call();
        self.capture
            .events
            .lock()
            .expect_own_opens_until(Instant::now() + EVENT_LAG);
        result
            .map_err(Error::from)
            .inspect_err(|error| debug!("{error}"))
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
