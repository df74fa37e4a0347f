//! The workers that are due for a reason other than a write: a timer, or the daemon's start.
//!
//! A few threads take them in turn, so that a thousand workers do not start a thousand threads. The
//! response to a write does not wait here.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use tokio::{runtime::Runtime, sync::Notify, task, time::timeout};

use super::{lock, workspace_worker::WorkspaceWorker};

/// How many threads work through the queue while none of them is held up.
const LANES: usize = 4;
/// A thread takes one worker after another for this long, which spares a hand-over for each. If it
/// is not back in twice the time, another takes its place, so a slow workspace blocks no other.
const TURN: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Queue {
    waiting: Mutex<VecDeque<Arc<WorkspaceWorker>>>,
    filled: Notify,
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
            let turn = task::spawn_blocking(move || queue.take_a_turn());
            timeout(2 * TURN, turn).await.ok();
        }
    }

    fn take_a_turn(&self) {
        let start = Instant::now();
        while start.elapsed() < TURN {
            let Some(worker) = lock(&self.waiting).pop_front() else {
                return;
            };
            worker.run_if_idle();
        }
    }
}
