//! Guards one file. `Guard::reconcile` observes it, has `decide` work out a plan, and carries that
//! out, all under the store's lock. The daemon, hooks and commands all come through here.

pub mod audit;
pub mod brief;
mod cache;
mod capture;
mod commands;
mod disk;
mod execute;
mod git_note;
pub mod health;
pub mod inspect;
mod locked_store;
pub mod missing;
pub mod needs;
mod observe;
pub mod other_files;
mod recover;
mod refusal;
pub mod share;
pub mod start;
mod versions;
pub mod workspace_brief;
pub mod writers;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::MutexGuard;
use tracing::debug;

pub use self::{
    cache::Cache,
    capture::Capture,
    commands::{Edit, Written},
    git_note::git_problem,
    recover::{Recovered, Recovery, Selection},
    refusal::check_guardable,
};
use self::{
    disk::OnDisk,
    execute::Executed,
    locked_store::{LockedStore, UnlockedStore},
    observe::FileSystem,
};
use crate::{
    decide::{self, Decision, Events, FileStatus, GitAnswer, Observation, Plan, Readings, Writers},
    error::{Error, Result},
    history::{Cursor, Event, JournalEnd},
    os,
    policy::Policy,
    store::{Store, VersionKind},
    text,
    workspace::GuardedFile,
};

/// How long a command waits for the store's lock.
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a command waits for the file to be in no doubt.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Guard {
    pub guarded: GuardedFile,
    pub lock_timeout: Duration,
    /// The daemon fills this as events come. For a command it stays empty.
    pub capture: Arc<Capture>,
    /// Whether to repair whatever the configuration says. With nothing, this follows the running
    /// guard, so that a hook does not restore what that guard would repair.
    pub repairs: Option<bool>,
    /// The program through which the user makes changes, such as an MCP client, for the journal.
    pub client: Option<String>,
    /// The daemon lends this to a file that is being written to.
    pub cache: Option<Box<Cache>>,
    readings: Readings,
    busy_since: Option<Instant>,
    /// Where the journal ended when this guard last held the lock.
    cursor: Cursor,
    /// See `Observation::baseline_was_never_written`.
    has_unwritten_repair: bool,
    /// Whether files that a crash left beside the guarded one have been looked for.
    has_swept: bool,
    file_system: FileSystem,
}

/// Whether the file needs another look even if no event comes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Settled,
    /// The file is in doubt until then.
    Undecided(Instant),
    /// All is decided for now, but a suspension ends then.
    Review(Instant),
}

/// The outcome of a look at the file. The store stays locked until this is dropped.
pub struct Reconciled {
    pub next: Next,
    /// Whether the look added to the journal.
    pub has_logged: bool,
    store: LockedStore,
    disk: OnDisk,
}

impl Reconciled {
    pub fn store(&self) -> &Store {
        self.store.store()
    }

    pub fn end(&self) -> &JournalEnd {
        &self.store.end
    }

    /// Whether the file holds its last good version, or is absent and need not be there.
    pub fn is_in_order(&self) -> bool {
        let state = &self.store.end.state;
        let expected = state.baseline.filter(|_| state.is_active());
        self.next == Next::Settled && self.disk.digest() == expected.map(|version| version.digest)
    }
}

impl Guard {
    pub fn new(guarded: GuardedFile) -> Self {
        Self {
            guarded,
            lock_timeout: LOCK_TIMEOUT,
            capture: Arc::default(),
            repairs: None,
            client: None,
            readings: Readings::default(),
            cache: None,
            busy_since: None,
            cursor: Cursor::default(),
            has_unwritten_repair: false,
            has_swept: false,
            file_system: FileSystem::default(),
        }
    }

    /// Drops all that earlier looks left in memory, as a restart would.
    pub fn reset(&mut self) {
        self.capture.stop();
        *self = Self {
            lock_timeout: self.lock_timeout,
            capture: self.capture.clone(),
            repairs: self.repairs,
            ..Self::new(self.guarded.clone())
        };
    }

    /// For how long a writer has had the file open.
    pub fn busy_for(&self) -> Option<Duration> {
        self.busy_since.map(|since| since.elapsed())
    }

    fn events(&self) -> MutexGuard<'_, Events> {
        self.capture.events.lock()
    }

    /// Looks at the file, and does what is due.
    pub fn reconcile(&mut self) -> Result<Reconciled> {
        let _span = tracing::debug_span!("reconcile", file = self.guarded.name()).entered();
        let mut store = self.lock(self.lock_timeout)?;
        let mut git_answer: Option<Arc<GitAnswer>> = None;
        let mut asked_about = Vec::new();
        let mut has_logged = false;
        // The file is not read again between the versions that wait to be judged, or a stream of
        // writes would keep this from ending.
        let mut disk = self.read_disk(&mut store)?;
        loop {
            let (mut seen, policy) = self.observe(&mut store, &disk)?;
            let subject = seen.file.write().map(|write| write.digest);
            seen.git_answer = git_answer
                .clone()
                .filter(|_| asked_about.contains(&subject));
            let next = match decide_with_history(&policy, &store, &mut self.cache, &mut seen) {
                Decision::AskGit if git_answer.is_some() => Next::Undecided(Instant::now()),
                Decision::AskGit => {
                    // Git may be slow, and other processes must not wait for it.
                    drop(store);
                    asked_about = self
                        .readings
                        .writes()
                        .map(|write| Some(write.digest))
                        .collect();
                    asked_about.push(disk.digest());
                    git_answer = Some(Arc::new(self.ask_git(&disk, seen.baseline.as_ref())));
                    store = self.lock(self.lock_timeout)?;
                    disk = self.read_disk(&mut store)?;
                    continue;
                }
                Decision::WaitUntil(time) => Next::Undecided(time),
                Decision::Idle | Decision::ReadHistory(_) => {
                    self.readings.mark_judged(seen.is_current);
                    if !seen.is_current {
                        continue;
                    }
                    self.has_unwritten_repair = false;
                    if seen.baseline_is_outdated && seen.holds_baseline(&store.end) {
                        // Somebody has put the baseline back, so it is the newest version again.
                        store.store().set_missed_a_write(false)?;
                    }
                    Next::Settled
                }
                Decision::Carry(mut plan) => {
                    writers::name_in(&mut plan, store.store(), &policy);
                    has_logged |= !plan.entries.is_empty();
                    let executed = self.carry_out(&mut store, &mut disk, &policy, &seen, &plan);
                    if executed.is_err() && !seen.is_current && !plan.has_new_baseline() {
                        // A bad write that is gone, and cannot be kept, must not hide a valid one
                        // that came after it.
                        self.readings.mark_judged(seen.is_current);
                        continue;
                    }
                    let executed = executed?;
                    if plan.judge_again {
                        disk = self.read_disk(&mut store)?;
                    }
                    if plan.judge_again || !seen.is_current {
                        continue;
                    }
                    let baseline = store.end.state.baseline.map(|version| version.digest);
                    let has_changed_since = plan.action.is_some() && disk.digest() != baseline;
                    next_after(
                        &store.end,
                        executed,
                        has_changed_since || self.readings.has_overwritten(),
                    )
                }
            };
            let is_busy = matches!(seen.file, FileStatus::Busy)
                || (seen.writers == Writers::Open && matches!(next, Next::Undecided(_)));
            self.busy_since = is_busy.then(|| self.busy_since.unwrap_or(seen.now));
            self.cursor = store.cursor();
            return Ok(Reconciled {
                next,
                has_logged,
                store,
                disk,
            });
        }
    }

    /// Executes the plan, and takes note of what that has settled.
    fn carry_out(
        &mut self,
        store: &mut LockedStore,
        disk: &mut OnDisk,
        policy: &Policy,
        seen: &Observation,
        plan: &Plan,
    ) -> Result<Executed> {
        let executed = self.execute(store, disk, policy, seen, plan)?;
        self.has_unwritten_repair = executed == Executed::RepairNotWritten;
        disk.note_baseline(&store.end.state);
        if !plan.judge_again {
            self.readings.mark_judged(seen.is_current);
        }
        if let Some(former) = &seen.baseline
            && self.cache.is_some()
            && plan.has_new_baseline()
        {
            // It may have come from the cache while its backup was damaged, and may now be pinned.
            let (digest, bytes) = (former.version.digest, former.document.bytes());
            store.store().keep(VersionKind::Good, digest, bytes).ok();
        }
        Ok(executed)
    }

    fn unlock(&mut self, store: LockedStore) {
        if let Some(cache) = &mut self.cache {
            cache.store = store.unlock();
        }
    }

    fn lock(&mut self, timeout: Duration) -> Result<LockedStore> {
        let cached = self.cache.as_mut().and_then(|cache| cache.store.take());
        let store = match cached.and_then(UnlockedStore::try_lock) {
            Some(store) => store,
            None => LockedStore::open(&self.guarded, timeout)?,
        };
        if store.cursor() != self.cursor {
            self.readings.mark_outdated();
            self.capture.clear();
            self.has_unwritten_repair = false;
        }
        self.cursor = store.cursor();
        Ok(store)
    }

    /// Reconciles until nothing is in doubt, sleeping through any grace period.
    pub fn settle(&mut self, writer_timeout: Duration) -> Result<Reconciled> {
        let start = Instant::now();
        loop {
            let reconciled = self.reconcile()?;
            let Next::Undecided(until) = reconciled.next else {
                return Ok(reconciled);
            };
            drop(reconciled);
            if self.busy_for() > Some(writer_timeout) || start.elapsed() > SETTLE_TIMEOUT {
                return Err(self.held_open());
            }
            let wait = until.saturating_duration_since(Instant::now());
            std::thread::sleep(wait.min(Duration::from_millis(250)));
        }
    }

    /// Unlocks the store, and then notes where git stands, for the next look to compare with.
    pub fn release(&mut self, reconciled: Reconciled) {
        let Reconciled {
            next, store, disk, ..
        } = reconciled;
        self.capture.follow(&store.end.state);
        self.cache_baseline(&store);
        self.unlock(store);
        if !matches!(next, Next::Undecided(_)) {
            self.update_git_note(&disk);
        }
    }

    /// Parses a new baseline now, so that the next write does not wait for that.
    fn cache_baseline(&mut self, store: &LockedStore) {
        if let (Some(cache), Some(version)) = (&mut self.cache, store.end.state.baseline)
            && version.size <= cache::SMALL_BYTES
            && let Some(baseline) = cache.read(store.store(), version)
        {
            self.policy_for(store, &baseline).ok();
        }
    }

    pub fn held_open(&self) -> Error {
        let writer = os::process::writer_of(&self.guarded.path).unwrap_or("a writer".into());
        let file = text::path(&self.guarded.path);
        Error::new(
            format!("{writer} keeps {file} open for writing, so it cannot be judged"),
            "let that program finish, or close it",
        )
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

/// Reads earlier versions as the decision asks for them.
fn decide_with_history(
    policy: &Policy,
    store: &LockedStore,
    cache: &mut Option<Box<Cache>>,
    seen: &mut Observation,
) -> Decision {
    #[cfg(debug_assertions)]
    panic_if_a_test_asks(seen);
    loop {
        match decide::decide(policy, &store.end, seen) {
            Decision::ReadHistory(count) => {
                debug!(count, "reading earlier versions");
                let id = store.end.last_id.next();
                seen.history = None;
                seen.history = Some(versions::history_cached(store.store(), cache, id, count));
            }
            decision => return decision,
        }
    }
}

fn next_after(end: &JournalEnd, executed: Executed, has_more_to_judge: bool) -> Next {
    let now = Instant::now();
    let last_event = end.last.as_ref().map(|entry| entry.event);
    if executed != Executed::Done || has_more_to_judge || last_event == Some(Event::Dormant) {
        return Next::Undecided(now);
    }
    let time = jiff::Timestamp::now();
    match end
        .state
        .suspended_until(time)
        .filter(|_| last_event == Some(Event::Tolerated))
    {
        // The date can change, so a long suspension is checked every minute.
        Some(until) => Next::Review(
            now + until
                .duration_since(time)
                .unsigned_abs()
                .min(Duration::from_secs(60)),
        ),
        None => Next::Settled,
    }
}

/// Puts new entries on the disk, and prunes. A restore does not wait for this: a version that a
/// power cut tore fails its digest, and the next start heals the file.
pub fn sync_and_prune(guarded: &GuardedFile) -> Result<()> {
    if sync(guarded)? {
        prune(guarded)
    } else {
        Ok(())
    }
}

/// Returns whether there is a store.
fn sync(guarded: &GuardedFile) -> Result<bool> {
    let Some(store) = guarded.store()? else {
        return Ok(false);
    };
    store.sync_after(store.indexed_through())?;
    Ok(true)
}

fn prune(guarded: &GuardedFile) -> Result<()> {
    let store = Store::lock(&guarded.store_root, &guarded.path, LOCK_TIMEOUT)?;
    store.prune(&guarded.policy(None)?.keep)
}
