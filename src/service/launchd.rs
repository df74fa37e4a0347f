//! The LaunchAgent, and the calls that manage it, as launchd.plist(5) and launchctl(1) describe
//! them.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use plist::{Dictionary, Value};

use super::{Launch, call::call};
use crate::{
    error::{Error, IoContext, Result},
    os,
    workspace::home::Home,
};

pub const LABEL: &str = "dev.stateguard.daemon";

/// launchd rotates nothing, so the daemon keeps its own log here. Console.app lists it under Log
/// Reports.
fn log_folder() -> Result<PathBuf> {
    Ok(Home::of_user()?.join("Library/Logs/stateguard"))
}

/// Takes what the daemon cannot log itself, such as a failure to start.
fn output_file() -> Result<PathBuf> {
    Ok(log_folder()?.with_extension("log"))
}

/// Where to look. There is no folder if the daemon never started.
pub(super) fn log() -> Result<PathBuf> {
    let folder = log_folder()?;
    if folder.is_dir() {
        Ok(folder)
    } else {
        output_file()
    }
}

pub fn agent(launch: &Launch) -> Result<String> {
    let output = Value::from(output_file()?.to_string_lossy().into_owned());
    let log_folder = log_folder()?.to_string_lossy().into_owned();
    let arguments = [&launch.program, "daemon", "--log-folder", &log_folder].map(Value::from);
    let environment: Dictionary = launch
        .environment
        .iter()
        .map(|(name, value)| (*name, value.as_str()))
        .collect();
    let keys: [(&str, Value); 8] = [
        ("Label", LABEL.into()),
        ("ProgramArguments", arguments.to_vec().into()),
        ("EnvironmentVariables", environment.into()),
        ("RunAtLoad", true.into()),
        // Start it again unless it exited with 0.
        (
            "KeepAlive",
            Dictionary::from_iter([("SuccessfulExit", false)]).into(),
        ),
        // launchd throttles the CPU and I/O of other process types, which would delay a restore.
        ("ProcessType", "Interactive".into()),
        ("StandardOutPath", output.clone()),
        ("StandardErrorPath", output),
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
    let log = output_file()?;
    log.parent()
        .map_or(Ok(()), os::make_folder)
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
