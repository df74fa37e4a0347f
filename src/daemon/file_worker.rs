//! Guards one file for the daemon: becomes its owner, reconciles it when due, and reports what
//! happened.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::task::JoinHandle;

use super::{
    logging, panics,
    shared::{Daemon, POLL},
    throttle::Throttle,
};
use crate::{
    error::{Error, Result},
    guard::{self, Capture, Guard, Next},
    history::{Cursor, Entry},
    inspect::health::{self, StallCheck},
    os::{
        claim::Claim,
        system::{self, System},
    },
    report::entry::is_plain_baseline,
    store::{LivenessLock, Owner, Store},
    text,
    workspace::GuardedFile,
};

const RETRY: Duration = Duration::from_secs(1);
const HEARTBEAT: Duration = Duration::from_secs(2);
/// A writer that keeps the file open for longer than this is reported.
const HELD_TOO_LONG: Duration = Duration::from_secs(5);
/// New entries are synced to the disk once none has been added for this long.
const SYNC_QUIET: Duration = Duration::from_millis(100);
/// The longest that a new entry waits to be synced, even if more keep coming.
const SYNC_LIMIT: Duration = Duration::from_secs(1);

/// On Windows a write can fail while the guard has the file open. So a file is read only once its
/// writers have paused for this long, or have gone on for the longer time.
const WRITERS_PAUSE: Duration = Duration::from_millis(30);
const LONGEST_BURST: Duration = Duration::from_secs(3);

pub struct FileWorker {
    guard: Guard,
    role: Role,
    due: Option<Instant>,
    /// Since when a look has been put off for the sake of writers.
    put_off_since: Option<Instant>,
    ready: bool,
    /// Whether it has yet to look at the file.
    is_new: bool,
    /// Whether to leave a routine start out of the log, because one line covers many files.
    starts_quietly: bool,
    problem: Option<Error>,
    /// How many looks in a row have failed.
    failures: u32,
    next_heartbeat: Option<Instant>,
    stall_check: StallCheck,
    /// Held while it owns the file.
    claim: Option<Claim>,
    has_reported_rival: bool,
    /// How far the journal has been reported, and when. The time limits how often repeats are
    /// logged.
    reported: Option<(Cursor, Instant)>,
    /// The first and the latest time at which something was logged that is not yet synced.
    unsynced: Option<(Instant, Instant)>,
    syncing: Option<JoinHandle<()>>,
    throttle: Throttle,
    link: Option<String>,
}

enum Role {
    /// Ownership must be checked before the file is next reconciled. Holds this worker's owner
    /// record, if it was enforcing before.
    Unsure(Option<(Owner, Arc<LivenessLock>)>),
    Enforcing(Owner, Arc<LivenessLock>),
    StandingBy,
}

impl FileWorker {
    pub fn new(guarded: GuardedFile, repairs: bool) -> Self {
        let mut guard = Guard::new(guarded);
        guard.lock_timeout = Duration::from_millis(500);
        guard.observer.repairs = Some(repairs);
        let now = Instant::now();
        Self {
            guard,
            role: Role::Unsure(None),
            due: Some(now),
            put_off_since: None,
            ready: false,
            is_new: true,
            starts_quietly: false,
            problem: None,
            failures: 0,
            next_heartbeat: None,
            stall_check: StallCheck::default(),
            claim: None,
            has_reported_rival: false,
            reported: None,
            unsynced: None,
            syncing: None,
            throttle: Throttle::new(now),
            link: None,
        }
    }

    pub fn guarded(&self) -> &GuardedFile {
        &self.guard.guarded
    }

    pub fn with_file(mut self, guarded: GuardedFile) -> Self {
        self.guard.guarded = guarded;
        self
    }

    pub fn is_ready(&self) -> bool {
        self.ready
    }

    pub fn is_new(&self) -> bool {
        self.is_new
    }

    pub fn is_standing_by(&self) -> bool {
        matches!(self.role, Role::StandingBy)
    }

    pub fn start_quietly(&mut self) {
        self.starts_quietly = true;
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.due.into_iter().chain(self.sync_due()).min()
    }

    fn sync_due(&self) -> Option<Instant> {
        self.unsynced
            .map(|(first, latest)| (latest + SYNC_QUIET).min(first + SYNC_LIMIT))
    }

    pub fn capture(&self) -> Arc<Capture> {
        self.guard.observer.capture.clone()
    }

    pub fn touch(&mut self) {
        if !self.is_standing_by() {
            self.due = Some(Instant::now());
        }
    }

    /// Has the next `poll` check who owns the file, as well as the file itself.
    pub fn review(&mut self) {
        self.guard.observer.capture.mark_changed();
        self.due = Some(Instant::now());
        if let Role::Enforcing(owner, liveness_lock) = &self.role {
            self.role = Role::Unsure(Some((owner.clone(), liveness_lock.clone())));
        }
    }

    /// Does whatever is due. Returns whether the file's link changed, so that other folders need
    /// watching.
    pub fn poll(&mut self, daemon: &Arc<Daemon>, polling: Option<&str>) -> bool {
        let link = self.link.clone();
        if system::current() == System::Windows {
            self.make_way_for_writers();
        }
        if self.due.is_some_and(|due| due <= Instant::now()) {
            std::thread::sleep(self.throttle.pause(Instant::now()));
            let file = self.guarded().path.clone();
            // The owner is checked again after each rescan, which may have changed the rules.
            let is_enforcing = matches!(self.role, Role::Enforcing(..));
            let cache = daemon.caches.take(&file).filter(|_| is_enforcing);
            self.guard.observer.cache = cache.unwrap_or_default();
            let looked = panics::contain(&file, || self.look(daemon, polling))
                .inspect_err(|_| self.guard.reset())
                .flatten();
            let cache = std::mem::take(&mut self.guard.observer.cache);
            if is_enforcing {
                daemon.caches.put(&file, cache);
            }
            self.count_failure(daemon, looked.as_ref().err());
            self.send_heartbeat(!matches!(looked, Ok(None)));
            self.is_new = false;
            let again = looked
                .as_ref()
                .map_or(Some(Instant::now() + RETRY), |again| *again);
            self.due = again
                .into_iter()
                .chain(polling.map(|_| Instant::now() + POLL))
                .min();
            self.ready |= looked.is_err();
            let mut problem = looked.err();
            if problem.is_none() && self.guard.busy_for() > Some(HELD_TOO_LONG) {
                problem = self
                    .problem
                    .clone()
                    .or_else(|| Some(self.guard.held_open()));
            }
            self.note_problem(problem);
        }
        if self.sync_due().is_some_and(|due| due <= Instant::now()) {
            self.start_to_sync(daemon);
        }
        if self.claim.is_none() && matches!(self.role, Role::Enforcing(..)) && !daemon.is_starting()
        {
            self.claim = Some(health::claim(self.guarded()));
            self.report_rival(daemon);
        }
        link != self.link
    }

    fn make_way_for_writers(&mut self) {
        let now = Instant::now();
        if self.due.is_none_or(|due| due > now) {
            return;
        }
        let since = self.put_off_since.take().unwrap_or(now);
        let last_write = self.guard.observer.capture.events.lock().last_write_at();
        // The longer a burst has lasted, the less a short pause shows that it is over.
        let pause = |last: Instant| WRITERS_PAUSE + last.saturating_duration_since(since) / 2;
        let until = last_write.map(|last| (last + pause(last)).min(since + LONGEST_BURST));
        if until.is_some_and(|until| until > now) {
            (self.due, self.put_off_since) = (until, Some(since));
        }
    }

    /// Waiting for the disk must not hold up the next restore. If the last sync is still under way,
    /// this one is put off, or they would pile up.
    fn start_to_sync(&mut self, daemon: &Arc<Daemon>) {
        if self
            .syncing
            .as_ref()
            .is_some_and(|last| !last.is_finished())
        {
            self.unsynced = Some((Instant::now(), Instant::now()));
            return;
        }
        self.unsynced = None;
        let guarded = self.guarded().clone();
        self.syncing = Some(daemon.in_background(move || sync_and_prune(&guarded)));
    }

    /// One failure may be only a lock that was busy, so the desktop hears of the second in a row.
    fn count_failure(&mut self, daemon: &Daemon, error: Option<&Error>) {
        let Some(error) = error else {
            self.failures = 0;
            return;
        };
        self.failures = self.failures.saturating_add(1);
        if self.failures == 2 {
            daemon.alerts.trouble(self.guarded(), error.to_string());
        }
    }

    /// A write that stays unjudged for long would otherwise make this guard look hung.
    fn send_heartbeat(&mut self, has_work_left: bool) {
        let is_owner = matches!(self.role, Role::Enforcing(..) | Role::Unsure(Some(_)));
        if !has_work_left || !is_owner {
            self.next_heartbeat = None;
            return;
        }
        let now = Instant::now();
        if now < *self.next_heartbeat.get_or_insert(now + HEARTBEAT) {
            return;
        }
        self.next_heartbeat = Some(now + HEARTBEAT);
        if let Ok(Some(store)) = self.guarded().store() {
            store.send_heartbeat();
        }
    }

    fn report_rival(&mut self, daemon: &Daemon) {
        let rival = health::rival(self.guarded());
        let was_reported = std::mem::replace(&mut self.has_reported_rival, rival.is_some());
        if let Some(problem) = rival.filter(|_| !was_reported) {
            tracing::warn!(file = text::path(&self.guarded().path), "{problem}");
            daemon.alerts.trouble(self.guarded(), problem.to_string());
        }
    }

    /// Reconciles the file. Returns when to do so again if no event comes first.
    fn look(&mut self, daemon: &Daemon, polling: Option<&str>) -> Result<Option<Instant>> {
        let mut liveness_lock = None;
        if !matches!(self.role, Role::Enforcing(..)) {
            // A guard that cannot take its liveness lock still guards. The store's lock keeps it
            // from colliding with another.
            liveness_lock = Some(daemon.liveness_lock(&self.guarded().store_root));
            let ours = liveness_lock.iter().flatten().next();
            let store = self.guarded().store()?;
            let store_root = self.guarded().store_root.clone();
            if let Some(store) = &store
                && self.stands_by(store, store.owner(&store_root).as_ref(), ours)
            {
                return Ok(Some(Instant::now() + POLL));
            }
            let journal = store.map(|store| store.journal()).transpose()?;
            let end = journal.map(|journal| journal.end()).unwrap_or_default();
            if self
                .reported
                .is_some_and(|(cursor, _)| cursor > end && end == Cursor::default())
                && self.guarded().root.exists()
            {
                let file = text::path(&self.guarded().path);
                tracing::warn!(
                    file,
                    "the store of {file} was deleted, with its backups; starting afresh from the file as it is"
                );
            }
            self.reported = self
                .reported
                .filter(|(cursor, _)| *cursor <= end)
                .or(Some((end, Instant::now())));
        }
        let reconciled = self.guard.reconcile();
        let has_started = liveness_lock.map(|liveness_lock| match &reconciled {
            Ok(reconciled) => self.become_owner(reconciled.store(), liveness_lock?, polling),
            Err(_) => self.become_owner(&self.lock()?, liveness_lock?, polling),
        });
        let mut has_news = true;
        let next = reconciled.map(|reconciled| {
            let end = reconciled.end().last.as_ref().map(Entry::cursor);
            has_news = end != self.reported.map(|(cursor, _)| cursor);
            let state = &reconciled.end().state;
            let outcome = (reconciled.next, state.baseline.is_some());
            self.link = state.identity.link.clone();
            if has_started.is_none() {
                self.guard.prepare(&reconciled);
            }
            self.guard.release(reconciled);
            outcome
        });
        // Report only after the store is unlocked, since building a log message can be slow.
        if has_news && let Ok(Some(store)) = self.guarded().store() {
            self.report(daemon, &store);
        }
        if matches!(has_started, Some(Ok(true))) {
            self.announce_start(next.as_ref().is_ok_and(|(_, has_baseline)| *has_baseline));
        }
        let (next, _) = next?;
        if has_started.transpose()?.is_some() && self.claim.is_some() {
            self.report_rival(daemon);
        }
        self.ready |= !matches!(next, Next::Undecided(_)) || self.guard.busy_for().is_some();
        Ok(match next {
            Next::Settled => None,
            Next::Undecided(when) | Next::Review(when) => Some(when),
        })
    }

    /// Goes on standby and returns true if another guard owns the file, and is doing its job.
    fn stands_by(
        &mut self,
        store: &Store,
        owner: Option<&Owner>,
        ours: Option<&Arc<LivenessLock>>,
    ) -> bool {
        let is_ours = |owner: &Owner| ours.is_some_and(|ours| ours.name == owner.liveness_lock);
        let Some(other) = owner.filter(|owner| !is_ours(owner)) else {
            return false;
        };
        let file = text::path(&self.guarded().path);
        if let Some(stall) = self.stall_check.run(&self.guard.guarded, store, other) {
            // If that guard ever runs again, it sees its record go, and stands by.
            if store.set_owner(None).is_ok() {
                tracing::warn!(file, "taking over {file}: pid {} {stall}", other.pid);
            }
            return false;
        }
        if !self.is_standing_by() && !self.starts_quietly {
            tracing::info!(file, "standing by: pid {} guards {file}", other.pid);
        }
        self.role = Role::StandingBy;
        self.guard.observer.capture.stop();
        self.claim = None;
        self.ready = true;
        self.reported = None;
        true
    }

    /// Called only after the first reconcile, so that `status` never shows "guarded" for a file
    /// with no baseline. `store` must be locked. Returns whether it has only now started to guard.
    fn become_owner(
        &mut self,
        store: &Store,
        liveness_lock: Arc<LivenessLock>,
        polling: Option<&str>,
    ) -> Result<bool> {
        let present = store.owner(&self.guarded().store_root);
        if self.stands_by(store, present.as_ref(), Some(&liveness_lock)) {
            return Ok(false);
        }
        let owner = Owner {
            liveness_lock: liveness_lock.name.clone(),
            pid: std::process::id(),
            polling: polling.map(Into::into),
            repairs: self.guard.observer.repairs == Some(true),
            problem: None,
            hint: Default::default(),
        }
        .with_problem(self.problem.as_ref());
        match present {
            Some(present) if present == owner => {}
            Some(_) => store.set_owner(Some(&owner))?,
            None => store.succeed_owner(&owner)?,
        }
        let has_started = !matches!(self.role, Role::Unsure(Some(_)));
        self.role = Role::Enforcing(owner, liveness_lock);
        self.guard.observer.capture.start(&self.guard.guarded);
        Ok(has_started)
    }

    fn announce_start(&mut self, has_baseline: bool) {
        let is_quiet = std::mem::take(&mut self.starts_quietly);
        let file = text::path(&self.guarded().path);
        if !has_baseline {
            tracing::info!(
                file,
                "waiting for a first version of {file} that can be read"
            );
        } else if !is_quiet {
            tracing::info!(file, "guarding {file}");
        }
    }

    fn lock(&self) -> Result<Store> {
        let guarded = self.guarded();
        Store::lock(&guarded.store_root, &guarded.path, self.guard.lock_timeout)
    }

    /// Reports all new journal entries, including other processes': a hook may have handled a write
    /// first.
    fn report(&mut self, daemon: &Daemon, store: &Store) {
        let (Some((cursor, last_repeat)), Ok(journal)) = (&mut self.reported, store.journal())
        else {
            return;
        };
        let now = Instant::now();
        let mut has_rejected = false;
        let unread = journal.unread(cursor);
        // The history that a renamed file has brought along was reported under its old name.
        let arrival = unread
            .iter()
            .rposition(|entry| entry.renamed_from.is_some());
        for entry in unread.into_iter().skip(arrival.unwrap_or(0)) {
            self.unsynced = Some((self.unsynced.map_or(now, |(first, _)| first), now));
            if entry.is_good() {
                self.throttle = Throttle::new(now);
            }
            if self.starts_quietly && is_plain_baseline(&entry) {
                continue;
            }
            let is_muted = |entry: &Entry| entry.repeats > 3 && now < *last_repeat + RETRY;
            if !is_muted(&entry) {
                *last_repeat = now;
                logging::entry(&self.guard.guarded, store, &entry, daemon.log_is_private);
                daemon.alerts.tell(&self.guard.guarded, store, &entry);
                has_rejected |= entry.is_rejection();
            }
        }
        if has_rejected {
            self.report_rival(daemon);
        }
    }

    fn note_problem(&mut self, problem: Option<Error>) {
        if problem == self.problem {
            return;
        }
        let file = text::path(&self.guarded().path);
        match &problem {
            Some(problem) => tracing::error!(file, "{problem}"),
            None => tracing::info!(file, "guarding {file} again"),
        }
        self.problem = problem;
        if let Role::Enforcing(owner, _) = &self.role {
            let owner = owner.clone().with_problem(self.problem.as_ref());
            let recorded = self.lock().and_then(|store| store.set_owner(Some(&owner)));
            if recorded.is_err() {
                self.review();
                self.due = Some(Instant::now() + RETRY);
            }
        }
    }

    pub fn finish(&mut self) {
        if self.unsynced.take().is_some() {
            sync_and_prune(self.guarded());
        }
    }

    pub fn release(mut self, daemon: &Daemon) {
        daemon.caches.take(&self.guarded().path);
        self.finish();
        if let Role::Enforcing(..) | Role::Unsure(Some(_)) = self.role {
            let file = text::path(&self.guarded().path);
            tracing::info!(file, "no longer guarding {file}");
            if let Ok(Some(store)) = self.guarded().store() {
                store.set_owner(None).ok();
            }
        }
    }
}

fn sync_and_prune(guarded: &GuardedFile) {
    let synced = panics::contain(&guarded.path, || guard::sync_and_prune(guarded));
    guarded.forget_project_files();
    if let Err(error) = synced.flatten() {
        tracing::error!(file = text::path(&guarded.path), "{error}");
    }
}
