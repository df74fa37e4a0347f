//! Checks the set-up, and gives the command that fixes each finding. It changes nothing.

mod agents;

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use serde::Serialize;

use super::progress;
use crate::{
    error::{Reader, Result},
    inspect,
    os::{self, process, stat},
    report::{diff, status::Status, unpainted},
    service::Supervisor,
    store::{LivenessLock, Store, VersionKind},
    text::{self, count, shell_word},
    workspace::{CONFIG, ConfigSource, GuardedFile, Workspace, home::Home},
};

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
    fn ok(&mut self, check: &'static str, message: impl Into<String>) {
        self.0.push(Finding {
            check,
            health: Health::Ok,
            message: message.into(),
            fix: None,
            detail: None,
        });
    }

    fn flag(
        &mut self,
        check: &'static str,
        health: Health,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        self.0.push(Finding {
            check,
            health,
            message: message.into(),
            fix: Some(fix.into()),
            detail: None,
        });
    }

    pub fn attempt<T>(&mut self, check: &'static str, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| {
                self.flag(
                    check,
                    Health::Problem,
                    error.message,
                    error.hint.render(&Reader::default()),
                )
            })
            .ok()
    }

    pub fn check_machine(&mut self, home: &Home) {
        let needed = if home.added().is_empty() {
            Health::Warning
        } else {
            Health::Problem
        };
        match (
            LivenessLock::daemon(&home.store_root),
            Supervisor::of_platform().and_then(Supervisor::report),
        ) {
            (Some(_), Ok(service)) if service.running && service.lingering == Some(false) => {
                self.flag(
                    "service",
                    Health::Warning,
                    "it runs, but stops when you log out",
                    "loginctl enable-linger",
                );
            }
            (Some(pid), _) => self.ok("service", format!("the daemon is running, as pid {pid}")),
            (None, Ok(service)) if service.installed => {
                self.flag(
                    "service",
                    Health::Problem,
                    format!(
                        "it is installed, but no daemon is running; see `{}`",
                        service.logs
                    ),
                    "stateguard service install",
                );
            }
            (None, Ok(_)) => self.flag(
                "service",
                needed,
                "no daemon is running",
                "stateguard service install",
            ),
            (None, Err(_)) => self.flag(
                "service",
                needed,
                "no daemon is running",
                "stateguard daemon",
            ),
        }
        match process::watch_usage() {
            Some((used, limit)) if used + 20 + limit / 10 > limit => {
                let fix = format!(
                    "sudo sysctl fs.inotify.max_user_watches={}",
                    (limit * 4).max(524_288)
                );
                self.flag(
                    "watches",
                    Health::Warning,
                    format!(
                        "{used} of {limit} inotify watches are in use; past that, the guard polls"
                    ),
                    fix,
                );
            }
            Some((used, limit)) => self.ok(
                "watches",
                format!("{used} of {limit} inotify watches are in use"),
            ),
            None => {}
        }
        self.attempt("settings", home.settings());
        for gone in home
            .added()
            .iter()
            .filter(|path| !path.exists())
            .map(|path| text::path(path))
        {
            self.flag(
                "workspaces",
                Health::Warning,
                format!("{gone} was added, and is gone"),
                format!("stateguard remove {}", shell_word(&gone)),
            );
        }
    }

    pub fn check_workspace(&mut self, home: &Home, workspace: &Workspace, files: &[GuardedFile]) {
        self.attempt(
            "configuration",
            ConfigSource::read(&workspace.root, &workspace.configs),
        );
        if let Some((approved, present)) = self
            .attempt("configuration", workspace.unapproved_change())
            .flatten()
        {
            let message =
                format!("{CONFIG} has changes that nobody approved, and they are not obeyed");
            let (fix, detail) = (
                Some("stateguard approve".into()),
                Some(unpainted(&diff::lines(&approved, &present))),
            );
            self.0.push(Finding {
                check: "configuration",
                health: Health::Problem,
                message,
                fix,
                detail,
            });
        }
        let (has_hooks, added) = (self.check_agents(&workspace.root), home.added());
        for guarded in progress::over("Checking", files) {
            let status = inspect::full_status(guarded);
            if let Some(problem) = &status.git_problem {
                let message = format!(
                    "a checkout of {} may be undone, because {problem}",
                    guarded.name()
                );
                self.flag("git", Health::Problem, message, "git status");
            }
            self.check_guard(guarded, &status, has_hooks, &added);
            self.check_permissions(guarded, &status);
            self.check_space(&[guarded.folder(), status.store.as_ref()]);
            let checked = guarded.store().and_then(|store| {
                store
                    .map(|store| self.check_store(guarded, &store))
                    .transpose()
            });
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
            "stateguard service install"
        } else {
            "stateguard add"
        };
        let command = format!(
            "stateguard --file {}",
            shell_word(&text::path(&guarded.path))
        );
        let problem = status.problem.as_ref().map(ToString::to_string);
        match (problem, status.pid) {
            (Some(problem), Some(pid)) if crate::os::process::is_stopped(pid) => {
                self.flag(
                    "guard",
                    Health::Problem,
                    problem,
                    format!("kill -CONT {pid}"),
                );
            }
            (Some(problem), Some(_)) => self.flag(
                "guard",
                Health::Problem,
                problem,
                format!("{command} status"),
            ),
            (Some(problem), None) => self.flag(
                "guard",
                Health::Problem,
                problem,
                format!("{command} watch --once"),
            ),
            (None, Some(_)) if status.suspended_until.is_some() => self.flag(
                "guard",
                Health::Warning,
                format!("{name} is suspended"),
                format!("{command} resume"),
            ),
            (None, Some(pid)) => self.ok("guard", format!("pid {pid} watches {name}")),
            (None, None) if has_hooks => self.flag(
                "guard",
                Health::Warning,
                format!("only hooks guard {name}"),
                start,
            ),
            (None, None) => self.flag(
                "guard",
                Health::Problem,
                format!("nothing guards {name}"),
                start,
            ),
        }
        match stat::why_no_events(guarded.folder()).or(status.polling.clone()) {
            Some(why) => self.ok("file system", format!("{name} is polled, because {why}")),
            None => self.ok("file system", format!("changes to {name} send events")),
        }
    }

    fn check_permissions(&mut self, guarded: &GuardedFile, status: &Status) {
        let (store, name) = (Path::new(&status.store), guarded.name());
        let places = [&guarded.path, guarded.folder(), store].into_iter();
        let inside = ["journal.jsonl", "lock", "good", "rejected"].map(|name| store.join(name));
        let locked: Vec<_> = places
            .chain(inside.iter().map(AsRef::as_ref))
            .filter(|path| path.exists() && !stat::is_writable(path))
            .collect();
        for path in locked.iter().map(|path| text::path(path)) {
            let who = if status.shared { "g" } else { "u" };
            self.flag(
                "permissions",
                Health::Problem,
                format!("you cannot write to {path}"),
                format!("chmod {who}+rwX {}", shell_word(&path)),
            );
        }
        if store
            .metadata()
            .ok()
            .as_ref()
            .and_then(stat::attributes)
            .is_some_and(|store| store.mode & 0o007 != 0)
        {
            self.flag(
                "permissions",
                Health::Problem,
                "other users can get into the store",
                format!("chmod o-rwx {}", shell_word(&status.store)),
            );
        } else if locked.is_empty() {
            self.ok(
                "permissions",
                format!("{name} and its store can be written"),
            );
        }
    }

    fn check_space(&mut self, places: &[&Path]) {
        let free = |path: &&Path| {
            path.ancestors()
                .find_map(|path| Some((os::free_space(path)?, text::path(path))))
        };
        match places.iter().filter_map(free).min() {
            Some((free, path)) if free < 100 << 20 => {
                let health = if free < 1 << 20 {
                    Health::Problem
                } else {
                    Health::Warning
                };
                self.flag(
                    "free space",
                    health,
                    format!("only {} is free at {path}", ByteSize(free)),
                    format!("free some space; see `df -h {}`", shell_word(&path)),
                );
            }
            Some((free, _)) => self.ok("free space", format!("{} is free", ByteSize(free))),
            None => {}
        }
    }

    fn check_store(&mut self, guarded: &GuardedFile, store: &Store) -> Result<()> {
        let (retention_index, journal) = (store.retention_index()?, store.journal()?);
        let baseline = journal.state().baseline;
        let before = self.0.len();
        if let Some(baseline) =
            baseline.filter(|baseline| !store.has_whole(VersionKind::Good, baseline.digest))
        {
            let fix = format!(
                "stateguard --file {} snapshot",
                shell_word(&text::path(&guarded.path))
            );
            self.flag(
                "store",
                Health::Problem,
                format!(
                    "the last backup of {}, {}, is damaged or missing",
                    guarded.name(),
                    baseline.id
                ),
                fix,
            );
        }
        for kept in retention_index.kept.iter().filter(|kept| {
            Some(kept.version) != baseline
                && !store.has_whole(VersionKind::of(kept.good), kept.version.digest)
        }) {
            let path =
                text::path(&store.version_path(VersionKind::of(kept.good), kept.version.digest));
            self.flag(
                "store",
                Health::Problem,
                format!(
                    "version {} of {} is damaged",
                    kept.version.id,
                    guarded.name()
                ),
                format!("rm {}", shell_word(&path)),
            );
        }
        match journal.damaged_lines() {
            0 if self.0.len() == before => self.ok(
                "store",
                format!(
                    "the journal and {} are whole",
                    count(retention_index.kept.len(), "version")
                ),
            ),
            0 => {}
            lines => self.flag(
                "store",
                Health::Warning,
                format!("{} of the journal cannot be read", count(lines, "line")),
                "nothing; such lines are passed over",
            ),
        }
        Ok(())
    }
}
