//! Checks the set-up, and gives the command that fixes each finding. It changes nothing.

mod agents;

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use serde::Serialize;

use self::Health::{Problem, Warning};
use super::{progress, setup};
use crate::{
    daemon::notification_failure,
    error::{Reader, Result},
    history::Version,
    inspect,
    os::{self, process, stat},
    report::{diff, status::Status, unpainted},
    service::Supervisor,
    store::{LivenessLock, VersionKind},
    text::{self, count, shell_path, shell_word},
    workspace::{CONFIG, ConfigSource, GuardedFile, Workspace, home::Home},
};

const INSTALL_SERVICE: &str = "stateguard service install";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Ok,
    /// Worth knowing, but the file is safe.
    Warning,
    Problem,
}

#[derive(Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub health: Health,
    pub message: String,
    pub fix: Option<String>,
    pub detail: Option<String>,
}

#[derive(Default)]
pub struct Findings(pub Vec<Finding>);

impl Findings {
    fn add(&mut self, check: &'static str, health: Health, message: String, fix: Option<String>) {
        self.0.push(Finding {
            check,
            health,
            message,
            fix,
            detail: None,
        });
    }

    fn ok(&mut self, check: &'static str, message: String) {
        self.add(check, Health::Ok, message, None);
    }

    fn flag(&mut self, check: &'static str, health: Health, message: &str, fix: &str) {
        self.add(check, health, message.into(), Some(fix.into()));
    }

    pub fn attempt<T>(&mut self, check: &'static str, result: Result<T>) -> Option<T> {
        if let Err(error) = &result {
            let fix = error.hint.render(&Reader::default());
            self.flag(check, Problem, &error.message, &fix);
        }
        result.ok()
    }

    pub fn check_machine(&mut self, home: &Home) {
        self.check_service(home);
        self.check_watches();
        let settings = self.attempt("settings", home.settings());
        if settings.is_some_and(|settings| settings.desktop_notifications) {
            self.check_notifications(home);
        }
        for gone in home.added().iter().filter(|path| !path.exists()) {
            let message = format!("{} was added, and is gone", text::path(gone));
            let fix = format!("stateguard remove {}", shell_path(gone));
            self.flag("workspaces", Warning, &message, &fix);
        }
    }

    fn check_service(&mut self, home: &Home) {
        let is_needed = !home.added().is_empty();
        let health = if is_needed { Problem } else { Warning };
        let service = Supervisor::of_platform().report();
        match (LivenessLock::daemon(&home.store_root), service) {
            (Some(_), Ok(service)) if service.running && service.lingering == Some(false) => {
                let message = "it runs, but stops when you log out";
                self.flag("service", Warning, message, "loginctl enable-linger");
            }
            (Some(pid), _) => self.ok("service", format!("the daemon is running, as pid {pid}")),
            (None, Ok(service)) if service.installed => {
                let logs = service.logs;
                let message = format!("it is installed, but no daemon is running; see `{logs}`");
                self.flag("service", Problem, &message, INSTALL_SERVICE);
            }
            (None, service) => {
                let fix = service.map_or("stateguard daemon", |_| INSTALL_SERVICE);
                self.flag("service", health, "no daemon is running", fix);
            }
        }
    }

    fn check_notifications(&mut self, home: &Home) {
        if let Some(cause) = notification_failure::read(home) {
            let message = format!("the latest one could not be shown: {cause}");
            let fix = "mend that, or set `desktop_notifications = false` in settings.toml";
            self.flag("notifications", Warning, &message, fix);
        }
    }

    fn check_watches(&mut self) {
        let Some((used, limit)) = process::watch_usage() else {
            return;
        };
        let mut message = format!("{used} of {limit} inotify watches are in use");
        if used + 20 + limit / 10 <= limit {
            return self.ok("watches", message);
        }
        message += "; past that, the guard polls";
        let enough = (limit * 4).max(524_288);
        let fix = format!("sudo sysctl fs.inotify.max_user_watches={enough}");
        self.flag("watches", Warning, &message, &fix);
    }

    pub fn check_workspace(&mut self, home: &Home, workspace: &Workspace, files: &[GuardedFile]) {
        let present = ConfigSource::read(&workspace.root, &workspace.configs);
        self.attempt("configuration", present);
        let change = self.attempt("configuration", workspace.unapproved_change());
        if let Some((approved, present)) = change.flatten() {
            self.0.push(Finding {
                check: "configuration",
                health: Problem,
                message: format!(
                    "{CONFIG} has changes that nobody approved, and they are not obeyed"
                ),
                fix: Some("stateguard approve".into()),
                detail: Some(unpainted(&diff::lines(&approved, &present))),
            });
        }
        for gone in setup::what_is_gone(home, workspace) {
            self.flag(
                "setup",
                Problem,
                &format!("gone since setup: {gone}"),
                "stateguard setup",
            );
        }
        let (has_hooks, added) = (self.check_agents(&workspace.root), home.added());
        let statuses = progress::during("Checking", || inspect::statuses(files, None, || {}));
        for (guarded, status) in progress::over("Checking", files).zip(statuses) {
            if let Some(problem) = &status.git_problem {
                let name = guarded.name();
                let message = format!("a checkout of {name} may be undone, because {problem}");
                self.flag("git", Problem, &message, "git status");
            }
            self.check_guard(guarded, &status, has_hooks, &added);
            self.check_permissions(guarded, &status);
            self.check_space(&[guarded.folder(), status.store.as_ref()]);
            let checked = self.check_store(guarded);
            self.attempt("store", checked);
        }
    }

    fn check_guard(
        &mut self,
        guarded: &GuardedFile,
        status: &Status,
        has_hooks: bool,
        added: &[PathBuf],
    ) {
        let name = guarded.name();
        let start = if status.is_among(added) {
            INSTALL_SERVICE
        } else {
            "stateguard add"
        };
        let mut flag =
            |health, message: String, fix: &str| self.flag("guard", health, &message, fix);
        match (&status.problem, status.pid) {
            (Some(problem), pid) => {
                let fix = match pid {
                    Some(pid) if process::is_stopped(pid) => format!("kill -CONT {pid}"),
                    Some(_) => command_for(guarded, "status"),
                    None => command_for(guarded, "watch --once"),
                };
                flag(Problem, problem.to_string(), &fix);
            }
            (None, Some(_)) if status.suspended_until.is_some() => {
                let fix = command_for(guarded, "resume");
                flag(Warning, format!("{name} is suspended"), &fix);
            }
            (None, Some(pid)) => self.ok("guard", format!("pid {pid} watches {name}")),
            (None, None) if has_hooks => flag(Warning, format!("only hooks guard {name}"), start),
            (None, None) => flag(Problem, format!("nothing guards {name}"), start),
        }
        match stat::why_no_events(guarded.folder()).or(status.polling.clone()) {
            Some(why) => self.ok("file system", format!("{name} is polled, because {why}")),
            None => self.ok("file system", format!("changes to {name} send events")),
        }
    }

    fn check_permissions(&mut self, guarded: &GuardedFile, status: &Status) {
        let store = Path::new(&status.store);
        let mut locked = vec![guarded.path.clone(), guarded.folder().into(), store.into()];
        locked.extend(["journal.jsonl", "lock", "good", "rejected"].map(|name| store.join(name)));
        locked.retain(|path| path.exists() && !stat::is_writable(path));
        for path in &locked {
            let who = if status.shared { "g" } else { "u" };
            let message = format!("you cannot write to {}", text::path(path));
            let fix = if cfg!(windows) {
                format!("attrib -R {}", shell_path(path))
            } else {
                format!("chmod {who}+rwX {}", shell_path(path))
            };
            self.flag("permissions", Problem, &message, &fix);
        }
        let attributes = store.metadata().ok().as_ref().and_then(stat::attributes);
        if attributes.is_some_and(|store| store.mode & 0o007 != 0) {
            let message = "other users can get into the store";
            let fix = format!("chmod o-rwx {}", shell_path(store));
            self.flag("permissions", Problem, message, &fix);
        } else if locked.is_empty() {
            let message = format!("{} and its store can be written", guarded.name());
            self.ok("permissions", message);
        }
    }

    fn check_space(&mut self, places: &[&Path]) {
        let free = |path: &&Path| {
            path.ancestors()
                .find_map(|path| Some((os::free_space(path)?, text::path(path))))
        };
        match places.iter().filter_map(free).min() {
            Some((free, path)) if free < 100 << 20 => {
                let health = if free < 1 << 20 { Problem } else { Warning };
                let message = format!("only {} is free at {path}", ByteSize(free));
                let fix = format!("free some space; see `df -h {}`", shell_word(&path));
                self.flag("free space", health, &message, &fix);
            }
            Some((free, _)) => self.ok("free space", format!("{} is free", ByteSize(free))),
            None => {}
        }
    }

    fn check_store(&mut self, guarded: &GuardedFile) -> Result<()> {
        let Some(store) = guarded.store()? else {
            return Ok(());
        };
        let (kept, journal) = (store.retention_index()?.kept, store.journal()?);
        let (name, baseline) = (guarded.name(), journal.state().baseline);
        let before = self.0.len();
        if let Some(Version { id, digest, .. }) = baseline
            && !store.has_whole(VersionKind::Good, digest)
        {
            let message = format!("the last backup of {name}, {id}, is damaged or missing");
            let fix = command_for(guarded, "snapshot");
            self.flag("store", Problem, &message, &fix);
        }
        for kept in kept.iter().filter(|kept| Some(kept.version) != baseline) {
            let (kind, Version { id, digest, .. }) = (VersionKind::of(kept.good), kept.version);
            if !store.has_whole(kind, digest) {
                let message = format!("version {id} of {name} is damaged");
                let fix = format!("rm {}", shell_path(&store.version_path(kind, digest)));
                self.flag("store", Problem, &message, &fix);
            }
        }
        let damaged = journal.damaged_lines();
        store.check_reads()?;
        if damaged > 0 {
            let message = format!("{} of the journal cannot be read", count(damaged, "line"));
            let fix = "nothing; such lines are passed over";
            self.flag("store", Warning, &message, fix);
        } else if self.0.len() == before {
            let versions = count(kept.len(), "version");
            self.ok("store", format!("the journal and {versions} are whole"));
        }
        Ok(())
    }
}

fn command_for(guarded: &GuardedFile, request: &str) -> String {
    format!("stateguard --file {} {request}", shell_path(&guarded.path))
}
