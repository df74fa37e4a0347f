//! Runs another program, with limits on its time and its output.

use std::{
    env,
    ffi::OsString,
    io,
    path::Path,
    time::{Duration, Instant},
};

use subprocess::{Exec, ExitStatus, Job};

/// How much is read, and how long a silence lasts, before the limits are checked again.
const PIECE: usize = 64 * 1024;
const PAUSE: Duration = Duration::from_millis(50);
const STDERR_LIMIT: usize = 4096;

pub struct Outcome {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    /// Only its beginning.
    pub stderr: Vec<u8>,
}

pub enum Ending {
    Exited(ExitStatus),
    /// It was killed once it had printed as much as was wanted.
    ReachedLimit,
    /// It was killed at the deadline, along with the processes that it had started.
    TimedOut,
}

/// The program is looked up here, since `subprocess` would run one from the current folder, which
/// may be a stranger's project, on Windows or with no `PATH`.
pub fn command(program: &str) -> io::Result<Exec> {
    command_unless(program, |_| false)
}

/// The same, but passes over each program on `PATH` that `is_unfit`.
pub fn command_unless(program: &str, is_unfit: impl Fn(&Path) -> bool) -> io::Result<Exec> {
    let mut name = Path::new(program).to_owned();
    if name.extension().is_none() {
        name.set_extension(env::consts::EXE_EXTENSION);
    }
    let folders = env::var_os("PATH").or(cfg!(unix).then(|| OsString::from("/usr/bin:/bin")));
    let mut all = which::which_in_all(name, folders, ".")
        .into_iter()
        .flatten();
    let found = all
        .find(|path| !is_unfit(path))
        .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "there is no such program"))?;
    Ok(Exec::cmd(std::path::absolute(found)?))
}

/// A command line for the shell that every such system has.
#[cfg(unix)]
pub fn shell(line: &str) -> Exec {
    Exec::cmd("/bin/sh").args(["-c", line])
}

/// A command line for the shell that every such system has.
#[cfg(windows)]
pub fn shell(line: &str) -> Exec {
    let windows = env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
    let cmd = Exec::cmd(Path::new(&windows).join(r"System32\cmd.exe"));
    // With /S, cmd.exe takes off the outer quotes and leaves the others.
    subprocess::ExecExt::raw_arg(cmd, format!("/D /S /C \"{line}\""))
}

/// `limit` is for standard output, if that is a pipe.
pub fn run(command: Exec, deadline: Option<Instant>, limit: usize) -> io::Result<Outcome> {
    // Ctrl-C does not reach a group of its own, so only a program that a deadline will end gets one.
    #[cfg(unix)]
    let command = match deadline {
        Some(_) => subprocess::ExecExt::setpgid(command),
        None => command,
    };
    let mut job = command.start()?;
    let outcome = follow(&mut job, deadline, limit);
    // Once a process has been waited for, its id may belong to another.
    if job.poll().is_none() {
        if deadline.is_some() {
            kill_descendants(&job);
        }
        job.kill().ok();
    }
    outcome
}

fn follow(job: &mut Job, deadline: Option<Instant>, limit: usize) -> io::Result<Outcome> {
    let time_left = || deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let mut pipes = job.communicate()?.limit_size(PIECE);
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let ending = loop {
        pipes = pipes.limit_time(time_left().unwrap_or(PAUSE).min(PAUSE));
        let had_exited = job.poll().is_some();
        let before = stdout.len() + stderr.len();
        let has_said_all = match pipes.read_to(&mut stdout, &mut stderr) {
            Ok(()) => stdout.len() + stderr.len() - before < PIECE,
            // A daemon that the program started can hold the pipes open for ever.
            Err(error) if error.kind() == io::ErrorKind::TimedOut => had_exited,
            Err(error) => return Err(error),
        };
        stderr.truncate(STDERR_LIMIT);
        if stdout.len() >= limit {
            stdout.truncate(limit);
            break Ending::ReachedLimit;
        }
        if has_said_all {
            let status = match time_left() {
                Some(time) => job.wait_timeout(time)?,
                None => Some(job.wait()?),
            };
            break status.map_or(Ending::TimedOut, Ending::Exited);
        }
        if time_left() == Some(Duration::ZERO) {
            break Ending::TimedOut;
        }
    };
    Ok(Outcome {
        ending,
        stdout,
        stderr,
    })
}

#[cfg(unix)]
fn kill_descendants(job: &Job) {
    subprocess::JobExt::send_signal_group(job, libc::SIGKILL).ok();
}

#[cfg(windows)]
fn kill_descendants(job: &Job) {
    std::process::Command::new("taskkill")
        .args(["/F", "/T", "/PID", &job.pid().to_string()])
        .output()
        .ok();
}
