//! Runs `stateguard daemon` as the user's own service, under systemd, launchd or Task Scheduler.

pub mod launchd;
pub mod systemd;
pub mod task_scheduler;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde::Serialize;

use crate::{
    error::{Error, IoContext, Result},
    text,
    workspace::home::{CHOSEN_HOME, Home},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Supervisor {
    Systemd,
    Launchd,
    TaskScheduler,
}

/// What the service runs.
pub struct Launch {
    pub program: String,
    /// The variables that say where the store and git are. A service does not inherit the shell's
    /// environment, so they are written into its definition.
    pub environment: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
pub struct Report {
    pub supervisor: Supervisor,
    pub definition: String,
    pub installed: bool,
    pub running: bool,
    /// Whether it goes on while the user is logged out. Only systemd can tell.
    pub lingering: Option<bool>,
    /// How to read its log.
    pub logs: String,
}

impl Launch {
    pub fn of(program: &Path) -> Self {
        let chosen = Home::chosen().map(|home| (CHOSEN_HOME, home.to_string_lossy().into_owned()));
        let standard = ["XDG_STATE_HOME", "XDG_CONFIG_HOME"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var(name).ok()?)));
        let mut environment = chosen.map_or_else(|| standard.collect(), |home| vec![home]);
        environment.extend(search_path().map(|path| ("PATH", path)));
        Self {
            program: program.to_string_lossy().into(),
            environment,
        }
    }
}

/// The user's `PATH`, without its relative folders. The daemon runs git inside workspaces, where
/// such a folder would let a repository supply the program.
fn search_path() -> Option<String> {
    let path = std::env::var_os("PATH")?;
    let is_usable = |folder: &PathBuf| {
        let text = folder.to_str();
        folder.is_absolute() && text.is_some_and(|text| !text.contains(char::is_control))
    };
    let usable = std::env::join_paths(std::env::split_paths(&path).filter(is_usable)).ok()?;
    usable.into_string().ok().filter(|path| !path.is_empty())
}

impl Supervisor {
    /// `STATEGUARD_SUPERVISOR` lets tests on Linux run another platform's code against a fake
    /// `launchctl` or `schtasks`.
    pub fn of_platform() -> Result<Self> {
        Ok(match std::env::var("STATEGUARD_SUPERVISOR").as_deref() {
            _ if cfg!(target_os = "macos") => Self::Launchd,
            _ if cfg!(windows) => Self::TaskScheduler,
            Ok("launchd") => Self::Launchd,
            Ok("task-scheduler") => Self::TaskScheduler,
            _ => Self::Systemd,
        })
    }

    fn definition(self) -> Result<PathBuf> {
        let user = Home::of_user()?;
        Ok(match self {
            Self::Systemd => user.config_dir().join("systemd/user").join(systemd::UNIT),
            Self::Launchd => user
                .home_dir()
                .join(format!("Library/LaunchAgents/{}.plist", launchd::LABEL)),
            Self::TaskScheduler => task_scheduler::definition()?,
        })
    }

    /// Fails where it does not run for this user, as in a container.
    pub fn check_available(self) -> Result<()> {
        if self == Self::Systemd {
            systemd::check_running()?;
        }
        Ok(())
    }

    /// Safe to repeat. It restarts the service, so that an upgraded program takes over.
    pub fn install(self, launch: &Launch) -> Result<()> {
        let file = self.definition()?;
        let content = match self {
            Self::Systemd => {
                systemd::check_running()?;
                systemd::user_unit(launch).into_bytes()
            }
            Self::Launchd => launchd::agent(launch)?.into_bytes(),
            Self::TaskScheduler => task_scheduler::file_content(launch)?,
        };
        file.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&file, content))
            .cannot("write", &file)?;
        match self {
            Self::Systemd => systemd::start(),
            Self::Launchd => launchd::start(&file),
            Self::TaskScheduler => task_scheduler::start(&file),
        }
    }

    /// Returns whether there was anything to remove.
    pub fn uninstall(self) -> Result<bool> {
        let (file, report) = (self.definition()?, self.report()?);
        match self {
            Self::Systemd if report.installed || report.running => systemd::stop()?,
            Self::Systemd => {}
            Self::Launchd => launchd::stop()?,
            Self::TaskScheduler => task_scheduler::stop()?,
        }
        crate::os::optional(fs::remove_file(&file)).cannot("remove", &file)?;
        if self == Self::Systemd {
            systemd::forget();
        }
        Ok(report.installed)
    }

    pub fn report(self) -> Result<Report> {
        let file = self.definition()?;
        let (installed, running, lingering, logs) = match self {
            Self::Systemd => (
                file.exists() || systemd::is_enabled(),
                systemd::is_running(),
                systemd::lingers(),
                systemd::LOGS.into(),
            ),
            Self::Launchd => (
                file.exists(),
                launchd::is_running(),
                None,
                format!("open {}", text::shell_word(&text::path(&launchd::log()?))),
            ),
            Self::TaskScheduler => (
                task_scheduler::is_registered(),
                task_scheduler::is_running(),
                None,
                format!(
                    "explorer \"{}\"",
                    text::path(&task_scheduler::log_folder()?)
                ),
            ),
        };
        Ok(Report {
            supervisor: self,
            definition: file.to_string_lossy().into(),
            installed,
            running,
            lingering,
            logs,
        })
    }
}

/// Runs a supervisor's tool, and returns what it printed.
fn call(program: &str, arguments: &[&str], hint: &str) -> Result<String> {
    let failure = |cause: &str| {
        Error::new(
            format!(
                "`{program} {}` failed: {}",
                arguments.join(" "),
                cause.trim().replace('\n', " ")
            ),
            hint,
        )
    };
    let output = Command::new(program)
        .args(arguments)
        .output()
        .map_err(|error| failure(&error.to_string()))?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(failure(&text(&output.stderr)))
    }
}
