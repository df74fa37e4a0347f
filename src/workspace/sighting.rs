//! Lets a command wait for many files at once.
//!
//! A file that is gone or broken must stay so for a while before that counts. When the first file has to wait, all the
//! workspace's files are looked at. The time since then counts for each that is still the same when its turn comes.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::os::stat::{self, Signature};

/// A file that is gone at two looks may have been there in between, so they must not be far apart.
const LIFETIME: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub(super) struct Sighting(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    files: Arc<[PathBuf]>,
    /// When the look ended, and what it found.
    latest: Option<(Instant, HashMap<PathBuf, Option<Signature>>)>,
}

impl Sighting {
    pub fn set_files(&self, files: Arc<[PathBuf]>) {
        self.0.lock().files = files;
    }

    pub fn unchanged_since(&self, file: &Path) -> Option<Instant> {
        let signature = |file: &Path| file.metadata().ok().as_ref().map(stat::signature);
        let State { files, latest } = &mut *self.0.lock();
        latest.take_if(|(time, _)| time.elapsed() > LIFETIME);
        let (time, found) = latest.get_or_insert_with(|| {
            let found = files.iter().map(|it| (it.clone(), signature(it))).collect();
            (Instant::now(), found)
        });
        (*found.get(file)? == signature(file)).then_some(*time)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_a_file_that_is_the_same_as_at_the_first_look_has_waited_since_then() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["gone", "same", "grown", "removed", "new"];
        let [gone, same, grown, removed, new] = names.map(|name| folder.path().join(name));
        for file in [&same, &grown, &removed] {
            fs::write(file, "{").unwrap();
        }
        let sighting = Sighting::default();
        sighting.set_files(names.map(|name| folder.path().join(name)).into());
        let first = sighting.unchanged_since(&gone);
        assert!(first.is_some());

        fs::write(&grown, "{\"a").unwrap();
        fs::remove_file(&removed).unwrap();
        fs::write(&new, "").unwrap();
        let found = [gone, same, grown, removed, new].map(|it| sighting.unchanged_since(&it));
        assert_eq!(found, [first, first, None, None, None]);
    }
}
