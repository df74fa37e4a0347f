//! Runs `stateguard daemon` as the user's own service, under systemd or launchd.

pub mod launchd;
pub mod systemd;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde::Serialize;

use crate::{
    error::{Error, IoContext, Result},
    text,
    workspace::home::Home,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Supervisor {
    Systemd,
    Launchd,
}

/// What the service runs.
pub struct Launch {
    pub program: String,
    /// The variables that change where the store is. A service does not inherit the shell's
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
        let chosen =
            Home::chosen().map(|home| ("STATEGUARD_HOME", home.to_string_lossy().into_owned()));
        let standard = ["XDG_STATE_HOME", "XDG_CONFIG_HOME"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var(name).ok()?)));
        Self {
            program: program.to_string_lossy().into(),
            environment: chosen.map_or_else(|| standard.collect(), |home| vec![home]),
        }
    }
}

impl Supervisor {
    /// `STATEGUARD_SUPERVISOR=launchd` lets tests on Linux run the launchd code against a fake
    /// `launchctl`.
    pub fn of_platform() -> Result<Self> {
        if cfg!(target_os = "macos")
            || std::env::var_os("STATEGUARD_SUPERVISOR").is_some_and(|name| name == "launchd")
        {
            Ok(Self::Launchd)
        } else if cfg!(windows) {
            let hint = "have Task Scheduler start the daemon when you log on: \
                        schtasks /Create /SC ONLOGON /TN stateguard /TR \"stateguard daemon\"";
            Err(Error::new("there is no service for Windows", hint))
        } else {
            Ok(Self::Systemd)
        }
    }

    fn definition(self) -> Result<PathBuf> {
        let user = Home::of_user()?;
        Ok(match self {
            Self::Systemd => user.config_dir().join("systemd/user").join(systemd::UNIT),
            Self::Launchd => user
                .home_dir()
                .join(format!("Library/LaunchAgents/{}.plist", launchd::LABEL)),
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
        let text = match self {
            Self::Systemd => systemd::check_running().map(|()| systemd::user_unit(launch))?,
            Self::Launchd => launchd::agent(launch)?,
        };
        file.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&file, text))
            .cannot("write", &file)?;
        match self {
            Self::Systemd => systemd::start(),
            Self::Launchd => launchd::start(&file),
        }
    }

    /// Returns whether there was anything to remove.
    pub fn uninstall(self) -> Result<bool> {
        let (file, report) = (self.definition()?, self.report()?);
        match self {
            Self::Systemd if report.installed || report.running => systemd::stop()?,
            Self::Systemd => {}
            Self::Launchd => launchd::stop()?,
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
