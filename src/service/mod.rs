//! Runs `stateguard daemon` as the user's own service, under systemd, launchd or Task Scheduler.
//! It also chooses the program that the service and the hooks run.

mod call;
mod files;
mod launch;
pub mod launchd;
mod program;
mod program_copy;
pub mod systemd;
pub mod task_scheduler;

use std::{fs, path::PathBuf};

use serde::Serialize;

pub use self::{launch::Launch, program::Program, program_copy::ProgramCopy};
use crate::{
    error::{IoContext, Result},
    text,
    workspace::home::Home,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Supervisor {
    Systemd,
    Launchd,
    TaskScheduler,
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

impl Report {
    /// launchd's agents and Task Scheduler's tasks belong to a login too, and no setting changes that.
    pub fn stops_at_logout(&self) -> bool {
        self.running && (self.lingering == Some(false) || self.supervisor != Supervisor::Systemd)
    }
}

impl Supervisor {
    /// `STATEGUARD_SUPERVISOR` lets tests run any platform's code against a stand-in for its
    /// program, and keeps them from the real service manager.
    pub fn of_platform() -> Self {
        match std::env::var("STATEGUARD_SUPERVISOR").as_deref() {
            Ok("systemd") => Self::Systemd,
            Ok("launchd") => Self::Launchd,
            Ok("task-scheduler") => Self::TaskScheduler,
            _ if cfg!(target_os = "macos") => Self::Launchd,
            _ if cfg!(windows) => Self::TaskScheduler,
            _ => Self::Systemd,
        }
    }

    fn definition(self) -> Result<PathBuf> {
        Ok(match self {
            Self::Systemd => systemd::definition()?,
            Self::Launchd => {
                Home::of_user()?.join(format!("Library/LaunchAgents/{}.plist", launchd::LABEL))
            }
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

    /// Windows cannot replace a program that runs, so a service that ran the installed one would
    /// make each upgrade fail.
    pub fn program(self, home: &Home) -> Program {
        match self {
            Self::TaskScheduler => Program::Copy(ProgramCopy::of(home)),
            Self::Systemd | Self::Launchd => Program::choose(home),
        }
    }

    pub fn runs(self, copy: &ProgramCopy) -> bool {
        self.definition().is_ok_and(|file| copy.is_kept_for(&file))
    }

    /// Safe to repeat. It restarts the service, so that an upgraded program takes over.
    pub fn install(self, home: &Home) -> Result<()> {
        let (file, program) = (self.definition()?, self.program(home));
        let launch = &Launch::of(&program.path());
        let content = match self {
            Self::Systemd => {
                systemd::check_running()?;
                systemd::user_unit(launch).into_bytes()
            }
            Self::Launchd => launchd::agent(launch)?.into_bytes(),
            Self::TaskScheduler => task_scheduler::file_content(launch)?,
        };
        program.provide()?;
        files::write(&file, &content).cannot("write", &file)?;
        ProgramCopy::of(home).keep_for(&file, None)?;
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
                format!("open {}", text::shell_path(&launchd::log()?)),
            ),
            Self::TaskScheduler => (
                task_scheduler::is_registered(),
                task_scheduler::is_running(),
                None,
                format!(
                    "explorer {}",
                    text::shell_path(&task_scheduler::log_folder()?)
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
