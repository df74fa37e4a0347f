//! Times one bad write until it is restored. It waits on inotify, since opening the file would break a lease.

use std::{
    fs::{self, File},
    io::Write,
    mem::MaybeUninit,
    os::fd::OwnedFd,
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags},
};

use crate::workspace::{FILE, Workspace};

#[derive(Clone, Copy, PartialEq)]
pub enum Writer {
    InPlace,
    Rename,
    Delete,
}

/// The events in a workspace's `.reversa`.
pub struct Events(OwnedFd);

impl Events {
    pub fn of(folder: &std::path::Path, kinds: WatchFlags) -> Self {
        let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap();
        inotify::add_watch(&events, folder, kinds).unwrap();
        Self(events)
    }

    /// How many writes to the file have ended since the last call.
    pub fn drain(&self) -> usize {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let (mut reader, mut ends) = (inotify::Reader::new(&self.0, &mut buffer), 0);
        while let Ok(event) = reader.next() {
            ends += usize::from(
                event.file_name() == Some(c"state.json")
                    && !event.events().contains(ReadFlags::MODIFY),
            );
        }
        ends
    }

    pub fn wait(&self, seconds: i64) -> bool {
        poll(
            &mut [PollFd::new(&self.0, PollFlags::IN)],
            Some(&Timespec {
                tv_sec: seconds,
                tv_nsec: 0,
            }),
        )
        .unwrap()
            > 0
    }
}

pub struct Stopwatch(Events);

impl Stopwatch {
    pub fn new(workspace: &Workspace) -> Self {
        // With no MODIFY between them, the kernel would merge the writer's close with the guard's.
        Self(Events::of(
            &workspace.path(".reversa"),
            WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO,
        ))
    }

    /// The clock starts just before the writer's close or rename. Nothing if no restore comes within `seconds`.
    pub fn time(
        &self,
        workspace: &Workspace,
        writer: Writer,
        bad: &str,
        seconds: i64,
    ) -> Option<Duration> {
        let (file, draft) = (workspace.path(FILE), workspace.path(".reversa/draft"));
        self.0.drain();
        let mut open = File::create(if writer == Writer::InPlace {
            &file
        } else {
            &draft
        })
        .unwrap();
        open.write_all(bad.as_bytes()).unwrap();
        let open = Some(open).filter(|_| writer == Writer::InPlace);
        let start = Instant::now();
        match writer {
            Writer::InPlace => drop(open),
            Writer::Rename => fs::rename(&draft, &file).unwrap(),
            Writer::Delete => fs::remove_file(&file).unwrap(),
        }
        let mut ends = usize::from(writer == Writer::Delete);
        while ends < 2 {
            self.0.wait(seconds).then_some(())?;
            ends += self.0.drain();
        }
        Some(start.elapsed())
    }
}

/// In milliseconds.
pub fn percentile(times: &[Duration], percent: usize) -> f64 {
    let mut sorted = times.to_vec();
    sorted.sort();
    sorted[(sorted.len() - 1) * percent / 100].as_secs_f64() * 1000.0
}
