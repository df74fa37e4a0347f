//! Times one bad write until it is restored. It waits on inotify, since opening the file would break a lease.

use std::{
    fs::{self, File},
    io::Write,
    mem::MaybeUninit,
    os::{fd::OwnedFd, unix::ffi::OsStrExt},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags},
};

use super::workspace::Workspace;

#[derive(Clone, Copy, PartialEq)]
pub enum Writer {
    InPlace,
    Rename,
}

/// The events of one file.
pub struct Events {
    inotify: OwnedFd,
    file: PathBuf,
}

impl Events {
    pub fn of(file: &Path, kinds: WatchFlags) -> Self {
        let inotify = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap();
        inotify::add_watch(&inotify, file.parent().unwrap(), kinds).unwrap();
        let file = file.to_owned();
        Self { inotify, file }
    }

    /// How many writes to the file have ended since the last call.
    pub fn drain(&self) -> usize {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let (mut reader, mut ends) = (inotify::Reader::new(&self.inotify, &mut buffer), 0);
        let name = self.file.file_name().map(OsStrExt::as_bytes);
        while let Ok(event) = reader.next() {
            ends += usize::from(
                event.file_name().map(|found| found.to_bytes()) == name
                    && !event.events().contains(ReadFlags::MODIFY),
            );
        }
        ends
    }

    pub fn wait(&self, seconds: i64) -> bool {
        poll(
            &mut [PollFd::new(&self.inotify, PollFlags::IN)],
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
    pub fn new(workspace: &Workspace, file: &str) -> Self {
        // With no MODIFY between them, the kernel would merge the writer's close with the guard's.
        Self(Events::of(
            &workspace.path(file),
            WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO,
        ))
    }

    /// How many writes have ended since the last call.
    pub fn count_writes(&self) -> usize {
        self.0.drain()
    }

    /// The clock starts just before the writer's close or rename. Nothing if no restore comes within `seconds`.
    pub fn time(&self, writer: Writer, bad: &str, seconds: i64) -> Option<Duration> {
        let (file, draft) = (self.0.file.clone(), self.0.file.with_file_name("draft"));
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
        }
        let mut ends = 0;
        while ends < 2 {
            self.0.wait(seconds).then_some(())?;
            ends += self.0.drain();
        }
        Some(start.elapsed())
    }
}
