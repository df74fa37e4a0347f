//! The Windows task, and the calls that manage it, as the Task Scheduler schema and the manual of
//! `schtasks` describe them.

use std::path::{Path, PathBuf};

use quick_xml::escape::escape;

use super::{Launch, call::call};
use crate::{
    error::{Error, Result},
    os,
    store::LivenessLock,
    text,
    workspace::home::{CHOSEN_HOME, Home},
};

/// All users of a computer share one list of tasks, so each needs a name of their own.
fn name() -> String {
    let user = os::process::user_name();
    format!("stateguard-{}", user.replace(['\\', '/'], "-"))
}

fn account() -> String {
    match (std::env::var("USERDOMAIN"), std::env::var("USERNAME")) {
        (Ok(domain), Ok(user)) => format!("{domain}\\{user}"),
        _ => os::process::user_name(),
    }
}

pub(super) fn definition() -> Result<PathBuf> {
    Ok(Home::find()?.store_root.path.join("task.xml"))
}

pub(super) fn log_folder() -> Result<PathBuf> {
    Ok(Home::find()?.store_root.path.join("logs"))
}

/// The task's XML. Several of its settings undo a default that does not suit a daemon:
///
/// - A logon trigger with no `UserId` is for all users, and only an administrator may register it.
/// - A task is ended after 72 hours, unless its time limit is zero.
/// - A task neither starts nor goes on when the computer is on battery.
/// - Priority 7 lowers that of the CPU and of I/O, which would delay a restore.
pub fn task(launch: &Launch) -> Result<String> {
    let log_folder = quote(&log_folder()?.to_string_lossy())?;
    let mut arguments = format!("daemon --log-folder {log_folder}");
    // A task cannot set variables. It gets those of the user's account, including `PATH`.
    for (name, value) in &launch.environment {
        if *name == CHOSEN_HOME {
            arguments += &format!(" --home {}", quote(value)?);
        }
    }
    let account = escape(account());
    let program = escape(quote(&launch.program)?);
    let arguments = escape(arguments);
    Ok(format!(
        r#"<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>Guard AI agents' state files</Description>
  </RegistrationInfo>
  <Triggers>
    <LogonTrigger>
      <UserId>{account}</UserId>
    </LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="User">
      <UserId>{account}</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>StopExisting</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>4</Priority>
    <RestartOnFailure>
      <Interval>PT1M</Interval>
      <Count>255</Count>
    </RestartOnFailure>
  </Settings>
  <Actions Context="User">
    <Exec>
      <Command>{program}</Command>
      <Arguments>{arguments}</Arguments>
    </Exec>
  </Actions>
</Task>
"#
    ))
}

/// A path as one word of a Windows command line.
fn quote(path: &str) -> Result<String> {
    // Task Scheduler expands `%NAME%` and `$(Arg0)`, and has no way to escape them.
    let is_special = |c: char| c == '%' || c == '"' || c.is_control();
    if path.contains(is_special) || path.contains("$(") {
        return Err(Error::new(
            format!("a task cannot hold the path {}", text::plain(path)),
            "use a folder with no %, $( or quotation mark in its path",
        ));
    }
    // Backslashes before the closing quote would escape it, unless they are doubled.
    let last_backslashes = &path[path.trim_end_matches('\\').len()..];
    Ok(format!("\"{path}{last_backslashes}\""))
}

/// The task in UTF-16, which is how Task Scheduler itself exports one.
pub(super) fn file_content(launch: &Launch) -> Result<Vec<u8>> {
    let declaration = "\u{feff}<?xml version=\"1.0\" encoding=\"UTF-16\"?>\n";
    let xml = declaration.to_owned() + &task(launch)?;
    Ok(xml.encode_utf16().flat_map(u16::to_le_bytes).collect())
}

fn schtasks(action: &str, options: &[&str]) -> Result<String> {
    call(
        "schtasks",
        &[&[action, "/TN", &name()], options].concat(),
        "if a policy forbids tasks, run `stateguard daemon` in a terminal",
    )
}

/// Because of `StopExisting`, running the task replaces a daemon that it started before.
pub(super) fn start(definition: &Path) -> Result<()> {
    schtasks("/Create", &["/XML", &definition.to_string_lossy(), "/F"])?;
    schtasks("/Run", &[])?;
    Ok(())
}

pub(super) fn stop() -> Result<()> {
    if is_registered() {
        // Deleting a task does not end it. Ending one that is not running may fail, harmlessly.
        schtasks("/End", &[]).ok();
        schtasks("/Delete", &["/F"])?;
    }
    Ok(())
}

pub(super) fn is_registered() -> bool {
    schtasks("/Query", &[]).is_ok()
}

/// `schtasks` gives a task's state in the user's language, so this looks for the daemon itself.
pub(super) fn is_running() -> bool {
    is_registered()
        && Home::find().is_ok_and(|home| LivenessLock::daemon(&home.store_root).is_some())
}
