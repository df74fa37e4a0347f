//! The task that guards one workspace: it waits until something is due, and does it.

use std::{
    path::Path,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use tokio::{
    sync::{SemaphorePermit, mpsc},
    task::{self, JoinError, JoinHandle},
    time::{sleep_until, timeout},
};

use super::{
    due::{Ending, WorkspaceListener},
    shared::Daemon,
    workspace_files::WorkspaceFiles,
};

/// If no turn has begun for this long, the work that has one gives it up, so that hung workspaces
/// hold up no other.
const PATIENCE: Duration = Duration::from_millis(50);

pub struct WorkspaceTask {
    pub listener: Arc<WorkspaceListener>,
    handle: JoinHandle<()>,
}

impl WorkspaceTask {
    /// `not_ready` is dropped once each file has been checked, and no grace period is running.
    pub fn start(daemon: &Arc<Daemon>, subject: &Path, not_ready: mpsc::Sender<()>) -> Self {
        let listener = Arc::new(WorkspaceListener::default());
        listener.rescan_after(Duration::ZERO);
        let files = Box::new(WorkspaceFiles::new(subject));
        let handle = tokio::spawn(run(daemon.clone(), listener.clone(), files, not_ready));
        Self { listener, handle }
    }

    pub fn end(self, ending: Ending) -> JoinHandle<()> {
        self.listener.end(ending);
        self.handle
    }
}

async fn run(
    daemon: Arc<Daemon>,
    listener: Arc<WorkspaceListener>,
    mut files: Box<WorkspaceFiles>,
    not_ready: mpsc::Sender<()>,
) {
    let mut not_ready = Some(not_ready);
    loop {
        let turn = wait_for_work(&daemon, &listener, files.next_due()).await;
        let ending = listener.due().ending;
        let work = {
            let (daemon, listener) = (daemon.clone(), listener.clone());
            move || {
                match ending {
                    None => files.run(&daemon, &listener),
                    Some(Ending::Retire) => files.retire(&daemon, &listener),
                    Some(Ending::Stop) => files.finish(),
                }
                files
            }
        };
        files = match turn {
            // A restore does not wait for one more thread to wake.
            None => task::block_in_place(work),
            Some(permit) => match take_turn(&daemon, permit, task::spawn_blocking(work)).await {
                Ok(files) => files,
                Err(_) => return,
            },
        };
        daemon.worked.notify_one();
        if ending.is_some() {
            return;
        }
        not_ready.take_if(|_| files.is_ready());
    }
}

async fn take_turn<T>(
    daemon: &Daemon,
    permit: SemaphorePermit<'_>,
    mut work: JoinHandle<T>,
) -> Result<T, JoinError> {
    let mut taken = daemon.turns_taken.fetch_add(1, Ordering::Relaxed) + 1;
    loop {
        if let Ok(done) = timeout(PATIENCE, &mut work).await {
            return done;
        }
        let before = std::mem::replace(&mut taken, daemon.turns_taken.load(Ordering::Relaxed));
        if taken == before {
            drop(permit);
            return work.await;
        }
    }
}

/// Returns at once when a write waits. Any other work waits for its time, and then for a turn.
async fn wait_for_work<'a>(
    daemon: &'a Daemon,
    listener: &WorkspaceListener,
    files_due: Option<Instant>,
) -> Option<SemaphorePermit<'a>> {
    loop {
        let due = listener.due();
        if due.is_urgent {
            return None;
        }
        let Some(at) = due.at.into_iter().chain(files_due).min() else {
            listener.changed.notified().await;
            continue;
        };
        let turn = async {
            if at > Instant::now() {
                sleep_until(at.into()).await;
            }
            daemon.turns.acquire().await.ok()
        };
        tokio::select! {
            permit = turn => return permit,
            () = listener.changed.notified() => {}
        }
    }
}
