//! The workers that are due for a reason other than a write: a timer, or the daemon's start.
//!
//! A few threads take them in turn, so that a thousand workers do not start a thousand threads. The
//! response to a write does not wait here.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use tokio::{runtime::Runtime, sync::Notify, task, time::timeout};

use super::{lock, workspace_worker::WorkspaceWorker};

/// How many threads work through the queue while none of them is held up.
const LANES: usize = 4;
/// A thread takes one worker after another for this long, which spares a hand-over for each.
const TURN: Duration = Duration::from_millis(10);
/// If the queue has not moved for this long, other threads take over, so that slow workspaces block
/// no other.
const PATIENCE: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Queue {
    waiting: Mutex<VecDeque<Arc<WorkspaceWorker>>>,
    filled: Notify,
    /// How many workers have left the queue.
    taken: AtomicUsize,
}

impl Queue {
    pub fn push(&self, worker: Arc<WorkspaceWorker>) {
        lock(&self.waiting).push_back(worker);
        self.filled.notify_one();
    }

    pub fn start(self: &Arc<Self>, runtime: &Runtime) {
        for _ in 0..LANES {
            runtime.spawn(self.clone().lane());
        }
    }

    async fn lane(self: Arc<Self>) {
        loop {
            while lock(&self.waiting).is_empty() {
                self.filled.notified().await;
            }
            let queue = self.clone();
            let mut turn = task::spawn_blocking(move || queue.take_a_turn());
            loop {
                let taken = self.taken.load(Ordering::Relaxed);
                let has_ended = timeout(PATIENCE, &mut turn).await.is_ok();
                if has_ended || self.taken.load(Ordering::Relaxed) == taken {
                    break;
                }
            }
        }
    }

    fn take_a_turn(&self) {
        let start = Instant::now();
        while start.elapsed() < TURN {
            let Some(worker) = lock(&self.waiting).pop_front() else {
                return;
            };
            self.taken.fetch_add(1, Ordering::Relaxed);
            worker.run_if_idle();
        }
    }
}
