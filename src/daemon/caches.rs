//! Lends caches to the files that were written last, since each holds three descriptors.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;

use crate::guard::Cache;

const MOST_CACHES: usize = 16;

#[derive(Default)]
pub struct Caches(Mutex<VecDeque<(PathBuf, Box<Cache>)>>);

impl Caches {
    pub fn take(&self, file: &Path) -> Option<Box<Cache>> {
        let mut caches = self.0.lock();
        let place = caches.iter().position(|(path, _)| path == file)?;
        caches.remove(place).map(|(_, cache)| cache)
    }

    pub fn put(&self, file: &Path, cache: Box<Cache>) {
        let mut caches = self.0.lock();
        caches.truncate(MOST_CACHES - 1);
        caches.push_front((file.to_owned(), cache));
    }
}
