//! Takes the file's writes in turn: observes each, assesses it, and executes the plan.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;

use super::{
    assess::{self, Assessment},
    cache::SMALL_BYTES,
    disk::OnDisk,
    execute::{Executed, Executor},
    git_note::GitCaller,
    observe::Observer,
    situation::Situation,
    transaction::Transaction,
    writers,
};
use crate::{
    decide::{FileStatus, GitAnswer, Observation, Plan, Planner, Write, Writers},
    document::Digest,
    error::{Error, IoContext, Result},
    history::{Cursor, Entry, Event, JournalEnd},
    losses, moves, os,
    policy::{OnViolation, Policy},
    store::{LOCK_TIMEOUT, Store, VersionKind},
    text,
    workspace::GuardedFile,
};

/// How long a command waits for the file to be in no doubt.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(20);
/// How long [`assess`] waits for a writer to close the file.
const WRITER_TIMEOUT: Duration = Duration::from_millis(300);

pub struct Guard {
    pub guarded: GuardedFile,
    pub lock_timeout: Duration,
    pub observer: Observer,
    /// The program through which the user makes changes, such as an MCP client, for the journal.
    pub client: Option<String>,
    is_dry_run: bool,
    /// A dry run's transaction between two looks, if it has anything pending.
    unfinished: Option<Box<Transaction>>,
    busy_since: Option<Instant>,
    /// Where the journal ended when this guard last held the lock.
    cursor: Cursor,
    /// Whether files that a crash left beside the guarded one have been looked for.
    has_swept: bool,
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
    /// What the look added to the journal.
    pub entries: Vec<Entry>,
    transaction: Transaction,
    disk: OnDisk,
}

impl Reconciled {
    pub fn store(&self) -> &Store {
        self.transaction.store()
    }

    pub fn end(&self) -> &JournalEnd {
        &self.transaction.end
    }

    /// Whether the file holds its last good version, or is absent and need not be there.
    pub fn is_in_order(&self) -> bool {
        let state = &self.end().state;
        let expected = state.baseline.filter(|_| state.is_active());
        self.next == Next::Settled && self.disk.digest() == expected.map(|version| version.digest)
    }
}

/// How the file would stand once a guard had looked at it. This takes no lock, and changes nothing.
pub fn assess(guarded: &GuardedFile) -> Result<Situation> {
    Guard::dry_run(guarded.clone()).situation(WRITER_TIMEOUT)
}

impl Guard {
    pub fn new(guarded: GuardedFile) -> Self {
        Self {
            guarded,
            lock_timeout: LOCK_TIMEOUT,
            observer: Observer::default(),
            client: None,
            is_dry_run: false,
            unfinished: None,
            busy_since: None,
            cursor: Cursor::default(),
            has_swept: false,
        }
    }

    /// It does all that a guard does, but commits nothing.
    pub fn dry_run(guarded: GuardedFile) -> Self {
        Self {
            is_dry_run: true,
            ..Self::new(guarded)
        }
    }

    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    /// Drops all that earlier looks left in memory, as a restart would.
    pub fn reset(&mut self) {
        let former = std::mem::replace(self, Self::new(self.guarded.clone()));
        former.observer.capture.clear();
        self.lock_timeout = former.lock_timeout;
        self.observer.capture = former.observer.capture;
        self.observer.repairs = former.observer.repairs;
    }

    /// For how long a writer has had the file open.
    pub fn busy_for(&self) -> Option<Duration> {
        self.busy_since.map(|since| since.elapsed())
    }

    /// Looks at the file, and does what is due.
    pub fn reconcile(&mut self) -> Result<Reconciled> {
        let _span = tracing::debug_span!("reconcile", file = self.guarded.name()).entered();
        // The file is not read again between the writes that wait to be judged, or a stream of
        // writes would keep this from ending.
        let mut look = self.begin(Vec::new())?;
        let mut git: Option<(Arc<GitAnswer>, Vec<Option<Digest>>)> = None;
        let mut caught_up_for = None;
        loop {
            let (mut seen, policy) =
                self.observer
                    .observe_next(&self.guarded, &mut look.transaction, &look.disk)?;
            if matches!(seen.file, FileStatus::Busy) {
                let last_write = self.observer.capture.events.lock().last_write_at();
                seen.since = last_write.or(self.busy_since).unwrap_or(seen.since);
            }
            let subject = seen.file.write().map(|write| write.digest);
            seen.git.is_caught_up = caught_up_for == Some(subject);
            let answer = git.as_ref().filter(|(_, asked)| asked.contains(&subject));
            seen.git_answer = answer.map(|(answer, _)| answer.clone());
            let next = match assess::assess(
                &self.guarded,
                &policy,
                &look.transaction,
                &mut self.observer.cache,
                &mut seen,
            ) {
                Assessment::NeedsGit if git.is_some() => Some(Next::Undecided(Instant::now())),
                Assessment::NeedsGit => {
                    self.put_aside(look.transaction);
                    git = Some(self.ask_git(&look.disk, &seen));
                    look = self.begin(look.entries)?;
                    None
                }
                Assessment::InDoubt(until) => Some(Next::Undecided(until)),
                Assessment::InOrder => self.leave(&look.transaction, &seen)?,
                Assessment::Would(plan) => {
                    caught_up_for = plan.judge_again.then_some(subject);
                    self.carry_out(&mut look, &policy, &seen, *plan)?
                }
            };
            if let Some(next) = next {
                let is_busy = matches!(seen.file, FileStatus::Busy)
                    || (seen.writers == Writers::Open && matches!(next, Next::Undecided(_)));
                self.busy_since = is_busy.then(|| self.busy_since.unwrap_or_else(Instant::now));
                self.cursor = look.transaction.cursor();
                return Ok(Reconciled { next, ..look });
            }
        }
    }

    /// Begins a transaction, and reads the file.
    fn begin(&mut self, entries: Vec<Entry>) -> Result<Reconciled> {
        let mut transaction = match self.unfinished.take() {
            Some(transaction) => *transaction,
            None if self.is_dry_run => Transaction::begin_dry_run(&self.guarded)?,
            None => Transaction::begin(&self.guarded, self.lock_timeout)?,
        };
        if transaction.cursor() != self.cursor {
            self.catch_up(&mut transaction)?;
        }
        self.cursor = transaction.cursor();
        let mut disk = self.observer.read(&self.guarded, &transaction)?;
        if !matches!(disk.status(), FileStatus::Busy)
            && !std::mem::replace(&mut self.has_swept, true)
        {
            let mut raced = Vec::new();
            Executor {
                guarded: &self.guarded,
                transaction: &mut transaction,
                disk: &mut disk,
            }
            .sweep(&mut raced)?;
            for write in &raced {
                self.keep_unjudged(&mut transaction, write, None)?;
            }
        }
        Ok(Reconciled {
            next: Next::Settled,
            entries,
            transaction,
            disk,
        })
    }

    /// Another process has moved the journal on. A write from before that must not be judged against
    /// a baseline that came after it. If that process never saw the write, it is kept as a loss.
    fn catch_up(&mut self, transaction: &mut Transaction) -> Result<()> {
        self.observer.readings.mark_outdated();
        self.observer.has_unwritten_repair = false;
        let last = transaction.end.last.as_ref();
        let time = last.map_or(Timestamp::MAX, Entry::latest_time);
        let baseline = transaction.end.state.baseline;
        for (captured, base) in self.observer.capture.take_outdated(baseline, time) {
            let write = &captured.write;
            let is_unknown = transaction.store().read(write.digest).is_none();
            if is_unknown
                && !captured.events.was_written_by_git()
                && write.size > 0
                && write.parse().is_ok()
            {
                self.keep_unjudged(transaction, write, base)?;
            }
        }
        Ok(())
    }

    fn keep_unjudged(
        &self,
        transaction: &mut Transaction,
        write: &Write,
        base: Option<Digest>,
    ) -> Result<()> {
        let mut disk = OnDisk::default();
        let seen = self.observer.describe(&self.guarded, transaction, &disk);
        let plan =
            Planner::new(&Policy::default(), &transaction.end, &seen).note_raced_write(write, base);
        let mut executor = Executor {
            guarded: &self.guarded,
            transaction,
            disk: &mut disk,
        };
        executor.execute(&seen, &plan, &mut Vec::new()).map(drop)
    }

    /// Unlocks the store. A dry run keeps what it has pending for its next look.
    fn put_aside(&mut self, transaction: Transaction) {
        self.cursor = transaction.cursor();
        if !transaction.store().pending_entries().is_empty() {
            self.unfinished = Some(transaction.into());
        }
    }

    fn git(&self) -> GitCaller<'_> {
        GitCaller {
            guarded: &self.guarded,
            capture: &self.observer.capture,
        }
    }

    /// Git's answer, and the writes that it is about.
    fn ask_git(&self, disk: &OnDisk, seen: &Observation) -> (Arc<GitAnswer>, Vec<Option<Digest>>) {
        let readings = &self.observer.readings;
        let writes = readings.writes().map(|write| Some(write.digest));
        let answer = self
            .git()
            .ask(disk, seen.last_good(), readings, self.is_dry_run);
        (answer.into(), writes.chain([disk.digest()]).collect())
    }

    /// Whether git still counts the file as unmerged. If git cannot say, it may.
    pub fn may_be_unmerged(&self) -> bool {
        self.git().may_be_unmerged()
    }

    /// For a write that needs nothing. Returns nothing if another is to be judged at once.
    fn leave(&mut self, transaction: &Transaction, seen: &Observation) -> Result<Option<Next>> {
        self.observer.readings.mark_judged(seen.is_current);
        if !seen.is_current {
            return Ok(None);
        }
        self.observer.has_unwritten_repair = false;
        if seen.baseline_is_outdated && seen.holds_baseline(&transaction.end) {
            // Somebody has put the baseline back, so it is the newest version again.
            transaction.store().set_missed_a_write(false)?;
        }
        Ok(Some(Next::Settled))
    }

    /// Executes the plan for a write. Returns nothing if another is to be judged at once.
    fn carry_out(
        &mut self,
        look: &mut Reconciled,
        policy: &Policy,
        seen: &Observation,
        plan: Plan,
    ) -> Result<Option<Next>> {
        let Reconciled {
            transaction,
            disk,
            entries,
            ..
        } = look;
        let new_name = plan
            .entries
            .iter()
            .find_map(|entry| entry.renamed_to.as_ref());
        if let Some(name) = new_name.filter(|_| !self.is_dry_run) {
            moves::follow_rename(&self.guarded, transaction.store(), name.as_ref())?;
        }
        let executed = self.execute(transaction, disk, policy, seen, &plan);
        if executed.is_err() && !seen.is_current && !plan.has_new_baseline() {
            // A bad write that is gone, and cannot be kept, must not hide a valid one after it.
            self.observer.readings.mark_judged(seen.is_current);
            return Ok(None);
        }
        let executed = executed?;
        self.observer.has_unwritten_repair = executed == Executed::RepairNotWritten;
        disk.note_baseline(&transaction.end.state);
        if let Some(former) = &seen.baseline
            && former.version.size <= SMALL_BYTES
            && plan.has_new_baseline()
            && !self.is_dry_run
        {
            // It may have come from the cache while its backup was damaged, and may now be pinned.
            let (digest, bytes) = (former.version.digest, former.document.bytes());
            transaction
                .store()
                .keep(VersionKind::Good, digest, bytes)
                .ok();
        }
        entries.extend(plan.entries);
        if plan.judge_again {
            *disk = self.observer.read(&self.guarded, transaction)?;
            return Ok(None);
        }
        self.observer.readings.mark_judged(seen.is_current);
        let baseline = transaction.end.state.baseline.map(|version| version.digest);
        let has_more_to_judge = executed != Executed::Done
            || (plan.action.is_some() && disk.digest() != baseline)
            || self.observer.readings.has_overwritten();
        Ok(seen
            .is_current
            .then(|| next_after(&transaction.end, has_more_to_judge)))
    }

    /// This logs any write that raced with the plan's. Under `repair` those are judged next, so that
    /// their work reaches the file.
    fn execute(
        &mut self,
        transaction: &mut Transaction,
        disk: &mut OnDisk,
        policy: &Policy,
        seen: &Observation,
        plan: &Plan,
    ) -> Result<Executed> {
        let mut executor = Executor {
            guarded: &self.guarded,
            transaction,
            disk,
        };
        let mut raced = Vec::new();
        let executed = executor.execute(seen, plan, &mut raced);
        for write in raced {
            let plan = Planner::new(policy, &executor.transaction.end, seen)
                .note_raced_write(&write, None);
            executor.execute(seen, &plan, &mut Vec::new())?;
            if policy.on_violation() == OnViolation::Repair {
                self.observer.readings.note_raced(write, Instant::now());
            }
        }
        executed
    }

    /// Reconciles until nothing is in doubt, sleeping through any grace period.
    pub fn settle(&mut self, writer_timeout: Duration) -> Result<Reconciled> {
        let start = Instant::now();
        let mut entries = Vec::new();
        loop {
            let mut reconciled = self.reconcile()?;
            entries.append(&mut reconciled.entries);
            let Next::Undecided(until) = reconciled.next else {
                return Ok(Reconciled {
                    entries,
                    ..reconciled
                });
            };
            self.put_aside(reconciled.transaction);
            if self.busy_for() > Some(writer_timeout) || start.elapsed() > SETTLE_TIMEOUT {
                return Err(self.held_open());
            }
            let since = self.guarded.unchanged_since();
            if !since.is_some_and(|since| self.observer.readings.backdate(since)) {
                let wait = until.saturating_duration_since(Instant::now());
                std::thread::sleep(wait.min(Duration::from_millis(250)));
            }
        }
    }

    /// Settles the file, and reads its last good version and its rules.
    pub fn situation(&mut self, writer_timeout: Duration) -> Result<Situation> {
        let Reconciled {
            mut transaction,
            disk,
            entries,
            ..
        } = self.settle(writer_timeout)?;
        let mut seen = self.observer.describe(&self.guarded, &transaction, &disk);
        let policy = self
            .observer
            .add_baseline(&self.guarded, &mut transaction, &mut seen)?;
        Ok(Situation {
            guarded: self.guarded.clone(),
            policy,
            seen,
            settled_by: entries,
            transaction,
            disk,
        })
    }

    /// Executes a command's plan. Returns its last entry, or nothing if the command must start again
    /// because another write came first.
    pub fn commit(&mut self, situation: &mut Situation, mut plan: Plan) -> Result<Option<Entry>> {
        let Situation {
            transaction,
            disk,
            policy,
            seen,
            ..
        } = situation;
        if plan.action.is_some() && disk.handle.is_none() && !self.is_dry_run {
            // Opening the folder has shown that it does not lead out of the workspace.
            std::fs::create_dir_all(self.guarded.folder()).cannot("make", self.guarded.folder())?;
            return Ok(None);
        }
        writers::name_in(&mut plan, transaction.store(), policy);
        let executed = self.execute(transaction, disk, policy, seen, &plan)?;
        Ok(plan.entries.pop().filter(|_| executed == Executed::Done))
    }

    /// Adds an entry without looking at the file first. `make` gets the next entry to complete.
    pub fn record(
        &mut self,
        event: Event,
        make: impl FnOnce(Entry) -> Option<Entry>,
    ) -> Result<Option<Entry>> {
        let mut transaction = Transaction::begin(&self.guarded, self.lock_timeout)?;
        let seen = self
            .observer
            .describe(&self.guarded, &transaction, &OnDisk::default());
        let entry = make(Planner::new(&Policy::default(), &transaction.end, &seen).entry(event));
        entry
            .iter()
            .try_for_each(|entry| transaction.record(entry))?;
        Ok(entry)
    }

    /// Unlocks the store, and then notes where git stands, for the next look to compare with.
    pub fn release(&mut self, reconciled: Reconciled) {
        self.observer.capture.follow(&reconciled.end().state);
        let store = reconciled.transaction.unlock();
        if !matches!(reconciled.next, Next::Undecided(_)) {
            self.git().update_note(&store, &reconciled.disk);
        }
    }

    /// The same for a situation.
    pub fn finish(&mut self, situation: Situation) {
        let store = situation.transaction.unlock();
        if !self.is_dry_run {
            self.git().update_note(&store, &situation.disk);
        }
    }

    /// Parses a small baseline now, so that the next write does not wait for that.
    pub fn prepare(&mut self, reconciled: &Reconciled) {
        let (store, baseline) = (reconciled.store(), reconciled.end().state.baseline);
        let small = baseline.filter(|version| version.size <= SMALL_BYTES);
        if let Some(baseline) = small.and_then(|version| self.observer.cache.read(store, version)) {
            self.observer
                .policy_for(&self.guarded, store, &baseline)
                .ok();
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

fn next_after(end: &JournalEnd, has_more_to_judge: bool) -> Next {
    let now = Instant::now();
    let last_event = end.last.as_ref().map(|entry| entry.event);
    if has_more_to_judge || last_event == Some(Event::Dormant) {
        return Next::Undecided(now);
    }
    let time = Timestamp::now();
    match end.state.suspended_until(time) {
        Some(until) if last_event == Some(Event::Tolerated) => {
            // The date can change, so a long suspension is checked every minute.
            let left = until.duration_since(time).unsigned_abs();
            Next::Review(now + left.min(Duration::from_secs(60)))
        }
        _ => Next::Settled,
    }
}

/// Puts new entries on the disk, and prunes. A restore does not wait for this: a version that a
/// power cut tore fails its digest, and the next start heals the file.
pub fn sync_and_prune(guarded: &GuardedFile) -> Result<()> {
    let Some(store) = guarded.store()? else {
        return Ok(());
    };
    store.sync_after(store.indexed_through())?;
    losses::prune(guarded, &store)
}
