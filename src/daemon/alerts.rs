//! Reports rejections through desktop notifications and the user's `on_rejection` command, and
//! trouble through the former. Each has its own thread and bounded queue, so neither can delay a
//! restore or the other.

use std::{
    io,
    path::PathBuf,
    sync::mpsc::{Receiver, SyncSender, sync_channel},
    thread::{sleep, spawn},
    time::{Duration, Instant},
};

use subprocess::Redirection;

use super::notification_failure;
use crate::{
    history::{Cause, Entry, Event, Outcome},
    inspect,
    os::{
        self,
        child::{self, Ending},
    },
    report::{Audience, entry::headline},
    store::Store,
    text::{self, clip, count, json, plain},
    workspace::{
        GuardedFile,
        home::{Home, Settings},
    },
};

const DESKTOP_GAP: Duration = Duration::from_secs(10);
const COMMAND_LIMIT: Duration = Duration::from_secs(30);

struct Alert {
    file: PathBuf,
    audience: Audience,
    entry: Entry,
    /// Set if the write was kept but removed work from the file: the paths of that work.
    lost: Option<String>,
}

enum Notice {
    Write(Box<Alert>),
    /// Why a file is not guarded.
    Trouble(String),
}

pub struct Alerts {
    desktop: Option<SyncSender<Notice>>,
    command: SyncSender<Box<Alert>>,
}

impl Alerts {
    pub fn start(home: &Home, desktop: bool) -> Self {
        settings(home);
        Self {
            desktop: desktop.then(|| start_queue(home, serve_desktop)),
            command: start_queue(home, serve_command),
        }
    }

    /// If a queue is full, the alert is dropped.
    pub fn tell(&self, guarded: &GuardedFile, store: &Store, entry: &Entry) {
        let alert = |lost| {
            Box::new(Alert {
                file: guarded.path.clone(),
                audience: guarded.audience(),
                entry: entry.clone(),
                lost,
            })
        };
        if entry.event == Event::Rejected {
            self.notify(Notice::Write(alert(None)));
            self.command.try_send(alert(None)).ok();
        } else if self.desktop.is_some()
            && (entry.is_good() || entry.is_loss)
            && let Some(work) = inspect::work_taken(guarded, store, entry)
        {
            self.notify(Notice::Write(alert(Some(work.without_values()))));
        }
    }

    pub fn trouble(&self, guarded: &GuardedFile, problem: String) {
        let file = text::path(&guarded.path);
        self.notify(Notice::Trouble(format!("{file}: {}", clip(&problem, 400))));
    }

    fn notify(&self, notice: Notice) {
        if let Some(desktop) = &self.desktop {
            desktop.try_send(notice).ok();
        }
    }
}

fn start_queue<T: Send + 'static>(home: &Home, serve: fn(&Home, &Receiver<T>)) -> SyncSender<T> {
    let (sender, receiver) = sync_channel(256);
    let home = home.clone();
    spawn(move || serve(&home, &receiver));
    sender
}

/// Read for each alert, so that a change needs no restart.
fn settings(home: &Home) -> Settings {
    home.settings()
        .inspect_err(|error| tracing::error!("{error}"))
        .unwrap_or_default()
}

/// Alerts that arrive during the pause after a notification are summed up in the next one.
fn serve_desktop(home: &Home, alerts: &Receiver<Notice>) {
    let mut has_warned = false;
    while let Ok(first) = alerts.recv() {
        let waiting: Vec<_> = [first].into_iter().chain(alerts.try_iter()).collect();
        if !settings(home).desktop_notifications {
            continue;
        }
        for (title, body) in sum_up(waiting) {
            let shown = os::desktop::notify(&title, &body);
            notification_failure::record(home, &shown);
            if let Err(cause) = shown
                && !has_warned
            {
                has_warned = true;
                tracing::info!("no desktop notifications: {}", plain(&cause));
            }
        }
        sleep(DESKTOP_GAP);
    }
}

/// A title and a body for each kind of notice among these.
fn sum_up(notices: Vec<Notice>) -> Vec<(String, String)> {
    let (mut rejections, mut losses, mut troubles) = (Vec::new(), Vec::new(), Vec::new());
    for notice in notices {
        match notice {
            Notice::Write(alert) if alert.lost.is_some() => losses.push(alert),
            Notice::Write(alert) => rejections.push(alert),
            Notice::Trouble(problem) => troubles.push(problem),
        }
    }
    let mut notifications: Vec<_> = [rejections, losses]
        .iter()
        .filter_map(|alerts| Some(notification(alerts.last()?, alerts.len())))
        .collect();
    if let Some(latest) = troubles.last() {
        let files = count(troubles.len(), "file");
        notifications.push((format!("stateguard cannot guard {files}"), latest.clone()));
    }
    notifications
}

/// The title and the body for the latest of `total` alerts.
fn notification(alert: &Alert, total: usize) -> (String, String) {
    let (file, entry) = (&alert.audience.file, &alert.entry);
    let command = |verb| alert.audience.command_on(verb, entry.id);
    if let Some(lost) = &alert.lost {
        let title = match Cause::of(entry) {
            Some(Cause::Git) => "git discarded uncommitted progress",
            Some(Cause::StaleWrite) => "A stale write took back newer progress",
            Some(Cause::Deleted) => "A file with unfinished work was removed",
            _ => "A write may have lost work",
        };
        let lost = clip(lost, 200);
        let body = format!("{file} lost {lost}\nBring it back: {}", command("salvage"));
        return (title.into(), body);
    }
    let title = match entry.outcome {
        _ if total > 1 => format!("stateguard rejected {}", count(total, "write")),
        Some(Outcome::Restored) => "stateguard undid a write".into(),
        _ => "stateguard rejected a write".into(),
    };
    let headline = clip(&headline(entry), 120);
    let mut body = format!("{file}: {headline}\nInspect: {}", command("show"));
    if !entry.is_unreadable() {
        body += &format!("\nUndo: {}", command("accept"));
    }
    (title, body)
}

fn serve_command(home: &Home, alerts: &Receiver<Box<Alert>>) {
    for alert in alerts {
        let words = settings(home).on_rejection;
        let Some((program, arguments)) = words.split_first() else {
            continue;
        };
        let input = json(&alert.entry.to_json(&alert.file)) + "\n";
        if let Err(cause) = run(program, arguments, input) {
            tracing::error!(
                "the on_rejection command {} failed: {cause}; check settings.toml",
                plain(program)
            );
        }
    }
}

fn run(program: &str, arguments: &[String], input: String) -> io::Result<()> {
    let command = child::command(program)?
        .args(arguments)
        .stdin(input)
        .stdout(Redirection::Null)
        .env_remove("NOTIFY_SOCKET");
    match child::run(command, Some(Instant::now() + COMMAND_LIMIT), usize::MAX)?.ending {
        Ending::Exited(status) if status.success() => Ok(()),
        Ending::Exited(status) => Err(io::Error::other(status.to_string())),
        Ending::ReachedLimit | Ending::TimedOut => Err(io::ErrorKind::TimedOut.into()),
    }
}
