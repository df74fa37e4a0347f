//! Reads each write as soon as its writer closes the file, without the store's lock.
//!
//! Judging a write takes a millisecond or more, and racing writers overwrite each other sooner than
//! that. So the thread that hears of a write only reads it, and the guard judges it in its turn.

use std::time::Instant;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::disk::{OnDisk, write_of};
use crate::{
    decide::{Events, Write, Writers},
    document::{Digest, MAX_BYTES},
    error::Result,
    history::{GuardState, Version},
    workspace::GuardedFile,
};

/// More unjudged writes than this are a flood, and not a race.
const MOST_WRITES: usize = 64;
/// The events of every workspace wait while a file is read, so a larger one is left to its guard.
const LARGEST_FILE: u64 = 4 << 20;

/// A reading that is kept for the guard holds its folder open, so only a few are.
static KEPT_READINGS: Semaphore = Semaphore::const_new(8);

#[derive(Default)]
pub struct Capture {
    pub events: Mutex<Events>,
    /// Held while the file is read, so that writes are listed in the order in which they were made.
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    /// Nothing while this process does not guard the file.
    guarded: Option<GuardedFile>,
    /// It says which folder and which link the baseline came from.
    state: GuardState,
    writes: Vec<Captured>,
    /// What the file held when it was last read. The guard can read a write before its event comes.
    last_read: Option<Digest>,
    /// The last reading, while no other event has come. It spares the guard one of its own.
    fresh: Option<Box<(OnDisk, SemaphorePermit<'static>)>>,
}

pub struct Captured {
    pub write: Write,
    /// See `Content::id`.
    pub id: Option<String>,
    /// As they were just before the file was read.
    pub events: Events,
}

impl Capture {
    pub fn start(&self, guarded: &GuardedFile) {
        self.queue.lock().guarded = Some(guarded.clone());
    }

    pub fn stop(&self) {
        *self.queue.lock() = Queue::default();
    }

    pub fn follow(&self, state: &GuardState) {
        self.queue.lock().state.clone_from(state);
    }

    /// Call it when a writer has closed the file. The guard is woken first, so that it opens its store
    /// meanwhile, and then finds this write waiting.
    pub fn take_in(&self, wake_guard: impl FnOnce()) {
        let mut queue = self.queue.lock();
        wake_guard();
        let events = *self.events.lock();
        if let Some(captured) = queue.read(events) {
            tracing::debug!("captured {}", captured.write.digest.short());
            queue.writes.push(captured);
        }
    }

    /// Takes out the writes that were made by `time`, unless the baseline is still the one that they
    /// followed. Each comes with that earlier baseline.
    pub fn take_outdated(
        &self,
        baseline: Option<Version>,
        time: Timestamp,
    ) -> Vec<(Captured, Option<Digest>)> {
        let queue = &mut *self.queue.lock();
        queue.fresh = None;
        let former = queue.state.baseline;
        // Swapping the former baseline out changes its time.
        let is_outdated = |Captured { write, .. }: &mut Captured| {
            let is_former = former.is_some_and(|former| former.digest == write.digest);
            former != baseline && (write.changed <= time || is_former)
        };
        let outdated = queue.writes.extract_if(.., is_outdated);
        outdated
            .map(|captured| (captured, former.map(|version| version.digest)))
            .collect()
    }

    /// Has the guard read the file itself, since something else has happened to it.
    pub fn mark_changed(&self) {
        self.queue.lock().fresh = None;
    }

    /// Forgets the writes that wait.
    pub fn clear(&self) {
        self.queue.lock().writes.clear();
    }

    /// The writes that wait, oldest first; the file as it is after them; and the events as they were
    /// just before it was read.
    pub fn read(
        &self,
        guarded: &GuardedFile,
        state: &GuardState,
    ) -> Result<(Vec<Captured>, OnDisk, Events)> {
        let mut queue = self.queue.lock();
        let events = *self.events.lock();
        let disk = match queue.fresh.take().filter(|_| queue.state == *state) {
            Some(fresh) => fresh.0,
            None => OnDisk::read(guarded, state, events.writers(Instant::now()))?,
        };
        queue.last_read = disk.digest();
        Ok((std::mem::take(&mut queue.writes), disk, events))
    }
}

impl Queue {
    fn read(&mut self, events: Events) -> Option<Captured> {
        self.fresh = None;
        let guarded = self.guarded.as_ref()?;
        let size = guarded.path.metadata().ok()?.len();
        let waiting: u64 = self.writes.iter().map(|captured| captured.write.size).sum();
        if size > LARGEST_FILE || waiting + size > MAX_BYTES || self.writes.len() >= MOST_WRITES {
            return None;
        }
        let disk = OnDisk::read(guarded, &self.state, Writers::Closed).ok()?;
        let content = disk.found.content().filter(|_| disk.continues)?;
        let last = self.last_read.replace(content.digest);
        let captured = (last != Some(content.digest)).then(|| Captured {
            write: write_of(content, guarded.format()),
            id: content.id.clone(),
            events,
        });
        let permit = KEPT_READINGS.try_acquire().ok();
        self.fresh = permit.map(|permit| Box::new((disk, permit)));
        captured
    }
}
