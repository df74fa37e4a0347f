//! Lends caches to the files that were written last, so that the memory they take is bounded.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;

use crate::guard::Cache;

const MOST_CACHES: usize = 16;

#[derive(Default)]
pub struct Caches(Mutex<VecDeque<(PathBuf, Cache)>>);

impl Caches {
    pub fn take(&self, file: &Path) -> Option<Cache> {
        let mut caches = self.0.lock();
        let place = caches.iter().position(|(path, _)| path == file)?;
        caches.remove(place).map(|(_, cache)| cache)
    }

    pub fn put(&self, file: &Path, cache: Cache) {
        let mut caches = self.0.lock();
        caches.truncate(MOST_CACHES - 1);
        caches.push_front((file.to_owned(), cache));
    }
}
