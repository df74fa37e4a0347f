//! What the daemon keeps so that it can undo a write on the thread that hears of it.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::Mutex,
    time::{Duration, Instant},
};

use super::lock;
use crate::guard::Cache;

/// Each cache holds three descriptors.
const MOST_CACHES: usize = 16;
/// The event thread may spend one part in this many of its time on looks.
const SHARE: u32 = 4;
/// How far it may get ahead of that share.
const CREDIT: Duration = Duration::from_millis(20);

/// The caches of the files that were written last.
#[derive(Default)]
pub struct Caches(Mutex<VecDeque<(PathBuf, Box<Cache>)>>);

impl Caches {
    pub fn take(&self, file: &Path) -> Option<Box<Cache>> {
        let mut caches = lock(&self.0);
        let place = caches
            .iter()
            .position(|(path, _)| path.as_os_str() == file.as_os_str())?;
        caches.remove(place).map(|(_, cache)| cache)
    }

    pub fn put(&self, file: &Path, cache: Box<Cache>) {
        let mut caches = lock(&self.0);
        caches.truncate(MOST_CACHES - 1);
        caches.push_front((file.to_owned(), cache));
    }
}

/// Keeps a busy or a slow file from using up the event thread, on which all workspaces depend.
pub struct TimeBudget {
    /// When the time spent so far will have been made up for.
    even_at: Instant,
}

impl TimeBudget {
    pub fn new(now: Instant) -> Self {
        Self { even_at: now }
    }

    pub fn has_time(&self, now: Instant) -> bool {
        self.even_at < now + CREDIT
    }

    /// Reading a write is quick, and may be all that saves it, so looks must leave time for that.
    pub fn has_time_to_read(&self, now: Instant) -> bool {
        self.has_time(now + CREDIT)
    }

    pub fn spend(&mut self, start: Instant, end: Instant) {
        self.even_at = self.even_at.max(start) + (end - start) * SHARE;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLISECOND: Duration = Duration::from_millis(1);

    #[test]
    fn a_stream_of_writes_gets_a_quarter_of_the_time() {
        let start = Instant::now();
        let mut budget = TimeBudget::new(start);
        let mut looks = 0;
        for now in (0..1000).map(|millis| start + MILLISECOND * millis) {
            if budget.has_time(now) {
                budget.spend(now, now + MILLISECOND);
                looks += 1;
            }
        }
        assert_eq!(looks, 255);
    }

    #[test]
    fn a_slow_look_is_made_up_for_before_the_next() {
        let start = Instant::now();
        let mut budget = TimeBudget::new(start);
        budget.spend(start, start + MILLISECOND * 100);
        assert!(!budget.has_time(start + MILLISECOND * 380));
        assert!(budget.has_time(start + MILLISECOND * 381));
        assert!(!budget.has_time_to_read(start + MILLISECOND * 360));
        assert!(budget.has_time_to_read(start + MILLISECOND * 361));
    }

    #[test]
    fn only_the_files_that_were_written_last_keep_a_cache() {
        let caches = Caches::default();
        let file = |n: usize| PathBuf::from(n.to_string());
        for n in 0..=MOST_CACHES {
            caches.put(&file(n), Box::default());
        }
        assert!(caches.take(&file(0)).is_none());
        assert!(caches.take(&file(1)).is_some());
    }
}
