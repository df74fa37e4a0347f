//! Makes inotify's events come as those of macOS do, for tests: late, joined, and in no useful order.

use std::{collections::BTreeMap, sync::mpsc, time::Duration};

use notify::{
    Event, EventKind,
    event::{ModifyKind, RenameMode},
};

use crate::document::hash;

const DELAY: Duration = Duration::from_millis(15);

/// Returns the handler to give to the watcher.
pub fn delay(
    deliver: impl Fn(notify::Result<Event>) + Send + 'static,
) -> mpsc::Sender<notify::Result<Event>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        while let Ok(first) = receiver.recv() {
            std::thread::sleep(DELAY);
            join([first].into_iter().chain(receiver.try_iter())).for_each(&deliver);
        }
    });
    sender
}

/// Each path gets each kind of event once, and a rename does not say which of its sides a path is.
fn join(
    events: impl Iterator<Item = notify::Result<Event>>,
) -> impl Iterator<Item = notify::Result<Event>> {
    let (mut joined, mut failures) = (BTreeMap::new(), Vec::new());
    for event in events {
        let Some(whole) = event.as_ref().ok().filter(|event| !event.need_rescan()) else {
            failures.push(event);
            continue;
        };
        let kind = match whole.kind {
            EventKind::Modify(ModifyKind::Name(_)) => {
                EventKind::Modify(ModifyKind::Name(RenameMode::Any))
            }
            kind => kind,
        };
        for path in &whole.paths {
            joined.insert(
                (hash(path), hash(kind)),
                Event::new(kind).add_path(path.clone()),
            );
        }
    }
    joined.into_values().map(Ok).chain(failures)
}
