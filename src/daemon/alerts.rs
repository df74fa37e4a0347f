//! Tells people of rejections: on the desktop, and through their own command. Each has a thread and a bounded queue,
//! so neither can delay a restore, or the other.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc::{Receiver, SyncSender, sync_channel},
    thread::{sleep, spawn},
    time::{Duration, Instant},
};

use jiff::tz::TimeZone;

use crate::{
    history::{Entry, Event, Outcome},
    os,
    report::{Audience, entry::headline},
    text::{clip, count, json, plain},
    workspace::home::{Home, Settings},
};

const DESKTOP_GAP: Duration = Duration::from_secs(10);
const COMMAND_LIMIT: Duration = Duration::from_secs(30);

type Alert = Box<(PathBuf, Entry)>;

pub struct Alerts(Vec<SyncSender<Alert>>);

impl Alerts {
    pub fn start(home: &Home, desktop: bool) -> Self {
        settings(home);
        let start = |serve: fn(&Home, &Receiver<Alert>)| {
            let ((sender, receiver), home) = (sync_channel(256), home.clone());
            spawn(move || serve(&home, &receiver));
            sender
        };
        Self(
            desktop
                .then(|| start(serve_desktop))
                .into_iter()
                .chain([start(serve_command)])
                .collect(),
        )
    }

    pub fn tell(&self, file: &Path, entry: &Entry) {
        for queue in self.0.iter().filter(|_| entry.event == Event::Rejected) {
            queue
                .try_send(Box::new((file.to_owned(), entry.clone())))
                .ok();
        }
    }
}

/// Read for each alert, so that a change needs no restart.
fn settings(home: &Home) -> Settings {
    home.settings()
        .inspect_err(|error| tracing::error!("{error}"))
        .unwrap_or_default()
}

/// What comes during the gap after one notification is summed up in the next.
fn serve_desktop(home: &Home, alerts: &Receiver<Alert>) {
    let mut warned = false;
    while let Ok(first) = alerts.recv() {
        let (others, latest) = alerts
            .try_iter()
            .fold((0, first), |(others, _), later| (others + 1, later));
        if !settings(home).desktop_notifications {
            continue;
        }
        let (file, entry) = *latest;
        let (Audience { file, command, .. }, id) =
            (Audience::anywhere(&file, TimeZone::UTC), entry.id.number());
        let title = match entry.outcome {
            _ if others > 0 => format!("stateguard rejected {}", count(others + 1, "write")),
            Some(Outcome::Restored) => "stateguard undid a write".into(),
            _ => "stateguard rejected a write".into(),
        };
        let body = format!(
            "{file}: {}\nInspect: {command} show {id}\nUndo: {command} accept {id}",
            clip(&headline(&entry), 120)
        );
        if let Err(cause) = os::desktop::notify(&title, &body)
            && !std::mem::replace(&mut warned, true)
        {
            tracing::info!("no desktop notifications: {}", plain(&cause));
        }
        sleep(DESKTOP_GAP);
    }
}

fn serve_command(home: &Home, alerts: &Receiver<Alert>) {
    for alert in alerts {
        let (words, (file, entry)) = (settings(home).on_rejection, *alert);
        let Some((program, arguments)) = words.split_first() else {
            continue;
        };
        if let Err(cause) = run(
            Command::new(program).args(arguments),
            json(&entry.to_json(&file)) + "\n",
        ) {
            tracing::error!(
                "the on_rejection command {} failed: {cause}; check settings.toml",
                plain(program)
            );
        }
    }
}

fn run(command: &mut Command, input: String) -> std::io::Result<()> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .env_remove("NOTIFY_SOCKET")
        .spawn()?;
    // On a thread, since a command that never reads would block a long write for good.
    child
        .stdin
        .take()
        .map(|mut stdin| spawn(move || stdin.write_all(input.as_bytes())));
    let start = Instant::now();
    loop {
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => return Err(std::io::Error::other(status.to_string())),
            None if start.elapsed() > COMMAND_LIMIT => child.kill()?,
            None => {}
        }
        sleep(Duration::from_millis(10));
    }
}
