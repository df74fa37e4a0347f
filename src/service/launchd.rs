//! The LaunchAgent, and the calls that manage it, as launchd.plist(5) and launchctl(1) describe
//! them.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use plist::{Dictionary, Value};

use super::{Launch, call};
use crate::{
    error::{Error, IoContext, Result},
    os,
    workspace::home::Home,
};

pub const LABEL: &str = "dev.stateguard.daemon";

/// Console.app lists this folder under Log Reports.
pub(super) fn log() -> Result<PathBuf> {
    Ok(Home::of_user()?
        .home_dir()
        .join("Library/Logs/stateguard.log"))
}

pub fn agent(launch: &Launch) -> Result<String> {
    let log = Value::from(log()?.to_string_lossy().into_owned());
    let environment: Dictionary = launch
        .environment
        .iter()
        .map(|(name, value)| (*name, value.as_str()))
        .collect();
    let keys: [(&str, Value); 8] = [
        ("Label", LABEL.into()),
        (
            "ProgramArguments",
            vec![launch.program.as_str().into(), "daemon".into()].into(),
        ),
        ("EnvironmentVariables", environment.into()),
        ("RunAtLoad", true.into()),
        // Start it again unless it exited with 0.
        (
            "KeepAlive",
            Dictionary::from_iter([("SuccessfulExit", false)]).into(),
        ),
        // launchd throttles the CPU and I/O of other process types, which would delay a restore.
        ("ProcessType", "Interactive".into()),
        ("StandardOutPath", log.clone()),
        ("StandardErrorPath", log),
    ];
    let mut xml = Vec::new();
    let written = Value::from(Dictionary::from_iter(keys)).to_writer_xml(&mut xml);
    written.map_err(|error| {
        Error::new(
            format!("cannot write the LaunchAgent: {error}"),
            "move stateguard to a plainer path",
        )
    })?;
    Ok(String::from_utf8_lossy(&xml).into_owned() + "\n")
}

fn domain() -> String {
    format!("gui/{}", os::process::user_id())
}

fn service() -> String {
    format!("{}/{LABEL}", domain())
}

fn launchctl(arguments: &[&str]) -> Result<String> {
    call(
        "launchctl",
        arguments,
        "a LaunchAgent needs this user to be logged in at the Mac; over SSH, run `stateguard daemon`",
    )
}

pub(super) fn start(definition: &Path) -> Result<()> {
    let log = log()?;
    log.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .cannot("make the folder of", &log)?;
    stop()?;
    // A service that was once disabled cannot be bootstrapped.
    launchctl(&["enable", &service()])?;
    launchctl(&["bootstrap", &domain(), &definition.to_string_lossy()]).map(drop)
}

/// `bootout` may return before the service is gone, and `bootstrap` fails until it is.
pub(super) fn stop() -> Result<()> {
    let is_loaded = || launchctl(&["print", &service()]).is_ok();
    if !is_loaded() {
        return Ok(());
    }
    let booted_out = launchctl(&["bootout", &service()]);
    for _ in 0..100 {
        if !is_loaded() {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    booted_out.map(drop)
}

pub(super) fn is_running() -> bool {
    launchctl(&["print", &service()]).is_ok_and(|report| report.contains("state = running"))
}
