//! Does the same work for many files at once.

use rayon::{ThreadPoolBuilder, prelude::*};

/// Starting a thread takes as long as a few files do.
const ITEMS_FOR_A_THREAD: usize = 32;
/// More threads than cores still help, since each waits for the disk, which syncs many files as quickly as one.
const MOST_THREADS: usize = 8;

/// The results are in the order of the items.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    let threads = (items.len() / ITEMS_FOR_A_THREAD).min(MOST_THREADS);
    let start = || ThreadPoolBuilder::new().num_threads(threads).build().ok();
    match (threads > 1).then(start).flatten() {
        Some(pool) => pool.install(|| items.par_iter().map(&work).collect()),
        None => items.iter().map(work).collect(),
    }
}
