//! One workspace's mailbox, and when its work runs. At most one thread works for a post at a time.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use notify::EventKind;
use tokio::{sync::Notify, task::AbortHandle, time};

use super::{
    Station,
    interest::{Interest, Meaning},
    lock,
    survey::Work,
    watches::Listener,
};
use crate::guard::Writers;

pub struct Post {
    station: Arc<Station>,
    mail: Mutex<Mail>,
    work: Mutex<Work>,
    idle: Notify,
}

#[derive(Default)]
struct Mail {
    interest: Interest,
    /// The files that were touched, with what the last event showed of their writers.
    touched: Vec<(PathBuf, Option<Writers>)>,
    survey: bool,
    again: bool,
    running: bool,
    ready: bool,
    retired: bool,
    timer: Option<(Instant, AbortHandle)>,
}

impl Post {
    pub fn start(station: &Arc<Station>, subject: &Path) -> Arc<Self> {
        let post = Arc::new(Self {
            station: station.clone(),
            mail: Mutex::default(),
            work: Mutex::new(Work::new(subject)),
            idle: Notify::new(),
        });
        post.survey_after(&mut lock(&post.mail), Duration::ZERO);
        post
    }

    /// Whether its files have had their first look, and no grace period is running.
    pub fn is_ready(&self) -> bool {
        lock(&self.mail).ready
    }

    pub fn retire(self: &Arc<Self>) {
        let mut mail = lock(&self.mail);
        mail.retired = true;
        self.wake(&mut mail);
    }

    /// Waits for the work in hand, and puts what is new on the disk.
    pub fn finish(&self) {
        lock(&self.mail).running = true;
        lock(&self.work).finish();
    }

    pub fn set_interest(&self, interest: Interest) {
        lock(&self.mail).interest = interest;
    }

    fn survey_after(self: &Arc<Self>, mail: &mut Mail, delay: Duration) {
        mail.survey = true;
        self.wake_at(mail, Instant::now() + delay);
    }

    fn wake(self: &Arc<Self>, mail: &mut Mail) {
        mail.again = true;
        if !std::mem::replace(&mut mail.running, true) {
            let post = self.clone();
            self.station.runtime.spawn_blocking(move || post.run());
        }
    }

    /// Keeps the earlier of this time and any that is set already.
    fn wake_at(self: &Arc<Self>, mail: &mut Mail, when: Instant) {
        if mail.timer.as_ref().is_some_and(|(set, _)| *set <= when) {
            return;
        }
        let post = self.clone();
        let timer = self.station.runtime.spawn(async move {
            time::sleep_until(when.into()).await;
            let _turn = post.station.gate.acquire().await;
            let idle = post.idle.notified();
            {
                let mut mail = lock(&post.mail);
                mail.timer = None;
                post.wake(&mut mail);
            }
            // A slow workspace gives up its place in the queue, and goes on by itself.
            time::timeout(Duration::from_millis(20), idle).await.ok();
        });
        if let Some((_, later)) = mail.timer.replace((when, timer.abort_handle())) {
            later.abort();
        }
    }

    fn run(self: Arc<Self>) {
        let mut work = lock(&self.work);
        loop {
            let mut mail = lock(&self.mail);
            if mail.retired {
                drop(mail);
                return work.retire(&self.station, &self);
            }
            if !std::mem::take(&mut mail.again) {
                (mail.running, mail.ready) = (false, mail.ready || work.is_ready());
                if let Some(when) = work.next_due() {
                    self.wake_at(&mut mail, when);
                }
                return self.idle.notify_waiters();
            }
            let (touched, survey) = (
                std::mem::take(&mut mail.touched),
                std::mem::take(&mut mail.survey),
            );
            drop(mail);
            work.run(&self.station, &self, &touched, survey);
        }
    }
}

impl Listener for Post {
    fn hear(self: Arc<Self>, event: Option<(&Path, EventKind)>) {
        let mut mail = lock(&self.mail);
        match event.map_or(Meaning::Survey(Duration::ZERO), |(path, kind)| {
            mail.interest.meaning(path, kind)
        }) {
            Meaning::Nothing => {}
            Meaning::Survey(delay) => self.survey_after(&mut mail, delay),
            Meaning::Touched(file, writers) => {
                match mail.touched.iter_mut().find(|(known, _)| *known == file) {
                    Some((_, known)) => *known = writers.or(*known),
                    None => mail.touched.push((file, writers)),
                }
                self.wake(&mut mail);
            }
        }
    }
}
