//! This process and its neighbours: who runs it, its limits, and who has a file open.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::error::{self, IoContext};

/// This program's path. A link to it on `PATH` is preferred, since package managers keep that
/// across upgrades.
pub fn this_program() -> error::Result<PathBuf> {
    let program = std::env::current_exe().cannot("find", "this program".as_ref())?;
    Ok(on_path("stateguard")
        .filter(|found| {
            found.is_absolute() && found.canonicalize().ok() == program.canonicalize().ok()
        })
        .unwrap_or(program))
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    which::which(name).ok()
}

/// The name of the user who runs this process, or their id if they have no name, as in a container.
pub fn user_name() -> String {
    whoami::username().unwrap_or_else(|_| format!("uid {}", user_id()))
}

pub fn user_id() -> u32 {
    #[cfg(unix)]
    return rustix::process::geteuid().as_raw();
    #[cfg(windows)]
    0
}

/// Raises the limit on open files, because a guard keeps one open for each shared workspace.
pub fn raise_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
        let Rlimit { current, maximum } = getrlimit(Nofile);
        // macOS refuses more than 10,240, whatever maximum it reports.
        let current = current.max(Some(maximum.unwrap_or(u64::MAX).min(10_240)));
        setrlimit(Nofile, Rlimit { current, maximum }).ok();
    }
}

/// Calls `stop` on Ctrl-C, SIGTERM and SIGHUP, but leaves SIGHUP ignored if `nohup` made it so.
#[allow(unsafe_code)]
pub fn on_stop(stop: impl FnMut() + Send + 'static) -> Result<(), ctrlc::Error> {
    #[cfg(unix)]
    // SAFETY: ignoring a signal runs no code of ours.
    let ignore_hangup = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    #[cfg(unix)]
    let was_ignored = ignore_hangup() == libc::SIG_IGN;
    ctrlc::set_handler(stop)?;
    #[cfg(unix)]
    was_ignored.then(ignore_hangup);
    Ok(())
}

/// Whether a signal has stopped that process, as Ctrl-Z does. Only Linux tells.
pub fn is_stopped(pid: u32) -> bool {
    // The state follows the program's name, which is in brackets and may hold any character.
    super::system::is_linux()
        && fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| {
            stat.rsplit_once(") ")
                .is_some_and(|(_, rest)| rest.starts_with('T'))
        })
}

/// A process that has `file` open for writing, as `jq (pid 4411)`. This scans `/proc`, so keep it
/// off the hot path.
pub fn writer_of(file: &Path) -> Option<String> {
    let file = file
        .canonicalize()
        .ok()
        .filter(|_| super::system::is_linux())?;
    // The mode of a link under fd/ shows how the file was opened.
    let writes = |fd: fs::DirEntry| {
        fd.path().read_link().is_ok_and(|target| target == file)
            && fd.metadata().is_ok_and(|it| !it.permissions().readonly())
    };
    fs::read_dir("/proc").ok()?.flatten().find_map(|process| {
        let pid: u32 = process.file_name().to_str()?.parse().ok()?;
        let mut descriptors = process.path().join("fd").read_dir().ok()?.flatten();
        if !descriptors.any(writes) {
            return None;
        }
        let name = fs::read_to_string(process.path().join("comm")).ok()?;
        Some(format!("{} (pid {pid})", name.trim()))
    })
}

/// How many inotify watches this user has, and how many are allowed.
pub fn watch_usage() -> Option<(usize, usize)> {
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
    let processes = fs::read_dir("/proc").ok()?.flatten();
    let folders = processes.filter_map(|process| process.path().join("fdinfo").read_dir().ok());
    let descriptors = folders.flatten().flatten();
    let infos = descriptors.filter_map(|fd| fs::read_to_string(fd.path()).ok());
    let used = infos.map(|info| info.matches("inotify wd:").count()).sum();
    Some((used, limit.trim().parse().ok()?))
}
