//! Makes up for events that come late. Racing writers overwrite each other before macOS has reported the
//! first, so a file that has just been written is polled for a while, and gets events of the guard's own.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::mpsc,
    time::{Duration, Instant},
};

use notify::{
    Event, EventKind,
    event::{DataChange, ModifyKind},
};

use crate::os::stat::{self, Signature};

const PERIOD: Duration = Duration::from_micros(250);
const BUSY_FOR: Duration = Duration::from_secs(1);
/// A checkout writes many files, and each only once.
const MOST_FILES: usize = 8;

/// Returns where to send each guarded file that has had an event.
pub fn start(deliver: impl Fn(Event) + Send + 'static) -> mpsc::Sender<PathBuf> {
    let (sender, written) = mpsc::channel::<PathBuf>();
    let poll = move || {
        let mut busy = HashMap::new();
        while let Ok(first) = written.recv() {
            busy.insert(first, (Instant::now(), None));
            while !busy.is_empty() {
                for file in written.try_iter() {
                    if busy.len() < MOST_FILES || busy.contains_key(&file) {
                        busy.entry(file).or_insert((Instant::now(), None)).0 = Instant::now();
                    }
                }
                for (file, (_, known)) in &mut busy {
                    let now = signature(file);
                    if std::mem::replace(known, now) != now {
                        let kind = EventKind::Modify(ModifyKind::Data(DataChange::Any));
                        deliver(Event::new(kind).add_path(file.clone()));
                    }
                }
                busy.retain(|_, (last_event, _)| last_event.elapsed() < BUSY_FOR);
                std::thread::sleep(PERIOD);
            }
        }
    };
    // Without the thread, the system's events still come.
    std::thread::Builder::new().spawn(poll).ok();
    sender
}

fn signature(file: &Path) -> Option<Signature> {
    file.metadata().ok().as_ref().map(stat::signature)
}
