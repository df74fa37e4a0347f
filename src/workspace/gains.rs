//! Remembers what other files have gained. One command can take work out of hundreds of files, and the search
//! for each one's work compares the same versions of the rest.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use bytes::Bytes;
use parking_lot::Mutex;

use crate::{
    document::{Digest, Document, Format},
    policy::Policy,
    rules::Gain,
};

/// The answers that are kept for one file.
const MOST_KEPT: usize = 4;

#[derive(Clone, Default)]
pub struct Gains(Arc<Mutex<HashMap<PathBuf, Vec<Known>>>>);

struct Known {
    policy: Arc<Policy>,
    versions: (Format, Digest, Option<Digest>),
    gain: Option<Arc<Gain>>,
}

impl Gains {
    /// Nothing if the file is now no document.
    pub fn between(
        &self,
        file: &Path,
        policy: &Arc<Policy>,
        format: Format,
        before: Option<Vec<u8>>,
        now: Bytes,
    ) -> Option<Arc<Gain>> {
        let versions = (format, Digest::of(&now), before.as_deref().map(Digest::of));
        let is_same = |it: &&Known| Arc::ptr_eq(&it.policy, policy) && it.versions == versions;
        if let Some(known) = self
            .0
            .lock()
            .get(file)
            .and_then(|all| all.iter().find(is_same))
        {
            return known.gain.clone();
        }
        let gain = Document::read(format, now).ok().map(|now| {
            let before = before.and_then(|bytes| Document::read(format, bytes.into()).ok());
            Arc::new(Gain::of(policy, &now, before.as_ref()))
        });
        let mut files = self.0.lock();
        let known = files.entry(file.into()).or_default();
        known.insert(
            0,
            Known {
                policy: policy.clone(),
                versions,
                gain: gain.clone(),
            },
        );
        known.truncate(MOST_KEPT);
        gain
    }

    pub(super) fn forget(&self) {
        *self.0.lock() = HashMap::new();
    }
}
