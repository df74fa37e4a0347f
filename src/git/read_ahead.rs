//! Asks git about a workspace's files in batches, though each file's guard asks by itself.
//!
//! One checkout can change thousands of files. The first question is put to git alone. While git has
//! not run again, each further one takes more of the next files along, whose answers then wait here.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::{
    Repository,
    error::GitError,
    holdings::{Holdings, Question},
    inquiry::Inquiry,
    position::Position,
};
use crate::{
    error::{Error, Result},
    os::stat,
};

/// Some of git's changes, such as a dropped stash, do not show in the times of its folder and its index.
const LIFETIME: Duration = Duration::from_secs(5);
const GROWTH: usize = 16;
const LARGEST_BATCH: usize = 512;

#[derive(Default)]
pub struct ReadAhead {
    /// In the order in which they are likely to ask.
    files: Mutex<Arc<[PathBuf]>>,
    positions: Mutex<Answers<Position>>,
    holdings: Mutex<Answers<Holdings>>,
}

struct Answers<T> {
    /// How the repository stood when they were read, and until when they hold.
    stamp: Option<(Stamp, Instant)>,
    /// Nothing for a file that has had its answer.
    waiting: HashMap<PathBuf, Option<Result<T>>>,
    last_batch: usize,
}

type Stamp = (PathBuf, Option<Timestamp>, Option<Timestamp>);

impl ReadAhead {
    pub fn set_files(&self, files: Arc<[PathBuf]>) {
        *self.files.lock() = files;
    }

    pub fn position(
        &self,
        repository: &Repository,
        file: &Path,
        ignores_case: bool,
    ) -> Result<Position> {
        let read = |names: &[String]| Inquiry::new(repository, ignores_case).positions(names);
        self.positions
            .lock()
            .take(repository, file, &self.files, |_| true, read)
    }

    pub fn holdings(
        &self,
        repository: &Repository,
        file: &Path,
        ignores_case: bool,
        question: Question,
    ) -> Result<Holdings> {
        let read =
            |names: &[String]| Inquiry::new(repository, ignores_case).holdings(names, question);
        let fits = |holdings: &Holdings| holdings.answers(question);
        self.holdings
            .lock()
            .take(repository, file, &self.files, fits, read)
    }

    /// Gives the memory of the answers that nobody took back.
    pub fn forget_old_answers(&self) {
        self.positions.lock().forget_if_old();
        self.holdings.lock().forget_if_old();
    }
}

impl<T> Default for Answers<T> {
    fn default() -> Self {
        Self {
            stamp: None,
            waiting: HashMap::new(),
            last_batch: 0,
        }
    }
}

impl<T> Answers<T> {
    fn forget_if_old(&mut self) {
        if self
            .stamp
            .as_ref()
            .is_some_and(|(_, until)| *until < Instant::now())
        {
            *self = Self::default();
        }
    }

    /// An answer is given out once, so a file that asks again hears from git again.
    fn take(
        &mut self,
        repository: &Repository,
        file: &Path,
        files: &Mutex<Arc<[PathBuf]>>,
        fits: impl Fn(&T) -> bool,
        read: impl Fn(&[String]) -> std::result::Result<Vec<T>, GitError>,
    ) -> Result<T> {
        self.forget_if_old();
        let stamp = settled_stamp(repository);
        if stamp.is_none() || self.stamp.as_ref().map(|(stamp, _)| stamp) != stamp.as_ref() {
            *self = Self::default();
            self.stamp = stamp.map(|stamp| (stamp, Instant::now() + LIFETIME));
        }
        let size = match self.waiting.insert(file.into(), None) {
            Some(Some(answer)) if answer.as_ref().map_or(true, &fits) => return answer,
            Some(_) => 1,
            None => {
                self.last_batch = (self.last_batch * GROWTH).clamp(1, LARGEST_BATCH);
                self.last_batch
            }
        };
        let is_open =
            |other: &&PathBuf| !self.waiting.contains_key(*other) && repository.is_holder_of(other);
        let next = {
            let files = files.lock();
            let after = files.iter().skip_while(|it| it.as_os_str() != file).skip(1);
            Vec::from_iter(after.filter(is_open).take(size - 1).cloned())
        };
        let batch = [file].into_iter().chain(next.iter().map(PathBuf::as_path));
        let names = Vec::from_iter(batch.map(|file| repository.name_of(file)));
        // A git that fails or hangs is not tried again for every file.
        let mut answers = match read(&names).map_err(Error::from) {
            Ok(answers) => Vec::from_iter(answers.into_iter().map(Ok)),
            Err(error) => names.iter().map(|_| Err(error.clone())).collect(),
        };
        let own = answers.remove(0);
        self.waiting
            .extend(next.into_iter().zip(answers.into_iter().map(Some)));
        if let Some((_, until)) = &mut self.stamp {
            *until = Instant::now() + LIFETIME;
        }
        own
    }
}

/// Nothing while git is at work, or could run again without changing it.
fn settled_stamp(repository: &Repository) -> Option<Stamp> {
    let activity = repository.activity();
    let is_settled = stat::is_settled(activity.changed?, Timestamp::now()) && !activity.is_locked;
    is_settled.then(|| {
        (
            repository.top.clone(),
            activity.changed,
            activity.index_changed,
        )
    })
}
