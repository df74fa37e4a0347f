//! The one answer to "is the file in order?". It writes nothing.

use std::{sync::Arc, time::Instant};

use tracing::debug;

use super::{cache::Cache, transaction::Transaction, writers};
use crate::{
    decide::{self, Decision, Observation, Plan},
    losses::Search,
    policy::Policy,
    store::VersionKind,
    workspace::GuardedFile,
};

pub enum Assessment {
    InOrder,
    /// Look again at this time, or when the file changes.
    InDoubt(Instant),
    /// Git may be slow, so the caller asks it with the store unlocked, and then looks again.
    NeedsGit,
    Would(Box<Plan>),
}

pub fn assess(
    guarded: &GuardedFile,
    policy: &Arc<Policy>,
    transaction: &Transaction,
    cache: &mut Cache,
    seen: &mut Observation,
) -> Assessment {
    #[cfg(debug_assertions)]
    panic_if_a_test_asks(seen);
    let store = transaction.store();
    if let Some((write, baseline)) = seen.file.write().zip(seen.baseline.as_ref()) {
        let (read, is_announced) = writers::about(store, write);
        seen.is_announced = is_announced;
        let read = read.filter(|read| read.digest != baseline.version.digest);
        seen.last_read = read.and_then(|version| cache.read(store, version));
        seen.is_earlier_version = store.version_path(VersionKind::Good, write.digest).exists();
    }
    loop {
        match decide::decide(policy, &transaction.end, seen) {
            Decision::ReadHistory(count) => {
                debug!(count, "reading earlier versions");
                let id = transaction.end.last_id.next();
                // The versions that were read before are dropped first, since they may be large.
                seen.history = None;
                seen.history = Some(store.history(id, count, |version| cache.read(store, version)));
            }
            Decision::Search(wanted) => {
                debug!(?wanted, "looking through the project");
                let search = seen.last_good().map(|former| Search {
                    guarded,
                    store,
                    policy,
                    former,
                    time: seen.changed.unwrap_or(seen.time),
                    is_deleted: seen.file.write().is_none(),
                });
                seen.whereabouts = search.map(|search| search.run(wanted)).unwrap_or_default();
            }
            Decision::Idle => return Assessment::InOrder,
            Decision::WaitUntil(time) => return Assessment::InDoubt(time),
            Decision::AskGit => return Assessment::NeedsGit,
            Decision::Carry(mut plan) => {
                writers::name_in(&mut plan, store, policy);
                return Assessment::Would(plan);
            }
        }
    }
}

/// No input is known to cause a panic, so a test names one. A release build does not have this.
#[cfg(debug_assertions)]
fn panic_if_a_test_asks(seen: &Observation) {
    let bytes = seen.file.write().and_then(|write| write.bytes.as_deref());
    if let Some((text, bytes)) = std::env::var("STATEGUARD_PANIC_ON").ok().zip(bytes) {
        assert!(bytes != text.as_bytes(), "the file holds {text}");
    }
}
