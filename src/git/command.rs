//! Runs git so that it only reads: it never fetches, prompts or takes an optional lock, and a deadline ends it.

use std::{
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use crate::{
    error::{Error, Hint},
    text,
};

/// Only the first line of standard error is reported, so little of it is kept.
const STDERR_LIMIT: u64 = 4096;
/// A daemon that a filter started can keep standard error open long after git has ended.
const STDERR_PATIENCE: Duration = Duration::from_millis(500);

/// Why git gave no answer. `command` is git's subcommand, and `folder` is where it ran.
#[derive(Debug, thiserror::Error)]
pub enum GitError {
    /// Git is not installed, or the system refused a process, a thread or a pipe for it.
    #[error("cannot run `git {command}` in {}: {source}", text::path(.folder))]
    CouldNotStart {
        command: String,
        folder: PathBuf,
        source: io::Error,
    },
    /// The deadline passed, and git was killed.
    #[error("`git {command}` did not finish in time in {}", text::path(.folder))]
    TimedOut {
        command: String,
        folder: PathBuf,
        /// What git had printed by then. It may end in the middle of a line.
        output: Vec<u8>,
    },
    /// Git ended by itself, without success.
    #[error("`git {command}` failed in {}: {reason}", text::path(.folder))]
    Failed {
        command: String,
        folder: PathBuf,
        /// `None` if a signal ended it.
        code: Option<i32>,
        /// The first line of standard error.
        reason: String,
    },
}

impl GitError {
    /// Whether git needed an object that it does not have, as happens in a partial clone.
    pub fn lacks_object(&self) -> bool {
        // The words depend on the command, and on whether this git knows GIT_NO_LAZY_FETCH.
        const SIGNS: [&str; 7] = [
            "lazy fetching disabled",
            "from promisor remote",
            "fatal: transport '",
            "unable to read",
            "cannot read object",
            "not a tree object",
            ": bad file",
        ];
        matches!(self, Self::Failed { reason, .. } if SIGNS.iter().any(|sign| reason.contains(sign)))
    }

    fn hint(&self) -> Hint {
        match self {
            Self::CouldNotStart { .. } => "check that git is installed, and on the PATH".into(),
            Self::TimedOut { .. } => {
                "check that "
                    + Hint::git("status")
                    + " finishes there; a filter in .gitattributes may be stuck"
            }
            Self::Failed { folder, reason, .. } if reason.contains("dubious ownership") => {
                // Git compares the setting with its own spelling of the path, which it puts in quotes.
                let quoted = reason.split_once('\'').map(|(_, rest)| rest);
                let path = match quoted.and_then(|rest| rest.strip_suffix('\'')) {
                    Some(path) => path.to_owned(),
                    None => text::path(folder),
                };
                format!(
                    "if you trust its owner, run `git config --global --add safe.directory {}`",
                    text::shell_word(&path)
                )
                .into()
            }
            Self::Failed { .. } if self.lacks_object() => {
                "in a partial clone, run "
                    + Hint::git("fetch --refetch --no-filter")
                    + "; in any other, "
                    + Hint::git("fsck")
            }
            Self::Failed { .. } => "check that git accepts the same request there".into(),
        }
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        Self::new(error.to_string(), error.hint())
    }
}

/// One call of git, which `run` or `text` makes.
#[must_use]
pub struct GitCommand<'a> {
    folder: &'a Path,
    arguments: &'a [&'a str],
    input: &'a [u8],
    deadline: Option<Instant>,
    limit: u64,
    attributes_from: Option<&'a str>,
}

impl<'a> GitCommand<'a> {
    /// `arguments` begin with the subcommand.
    pub fn new(folder: &'a Path, arguments: &'a [&'a str]) -> Self {
        Self {
            folder,
            arguments,
            input: &[],
            deadline: None,
            limit: u64::MAX,
            attributes_from: None,
        }
    }

    /// Git's standard input, which is otherwise empty.
    pub fn input(self, input: &'a [u8]) -> Self {
        Self { input, ..self }
    }

    /// When to kill git, along with the filters that it started.
    pub fn deadline(self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self }
    }

    /// Once git has printed this many bytes it is stopped, and they are the answer.
    pub fn limit(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// Reads `.gitattributes` from this commit, not from the working tree. Git before 2.41 ignores this.
    pub fn attributes_from(self, commit: &'a str) -> Self {
        Self {
            attributes_from: Some(commit),
            ..self
        }
    }

    /// Git's standard output as text, without the white space at its end.
    pub fn text(self) -> Result<String, GitError> {
        let output = self.run()?;
        Ok(String::from_utf8_lossy(&output).trim_end().to_owned())
    }

    /// Git's standard output.
    pub fn run(self) -> Result<Vec<u8>, GitError> {
        let mut output = Vec::new();
        let ending = self.execute(&mut output);
        let command = self.arguments.first().copied().unwrap_or("").to_owned();
        let folder = self.folder.to_owned();
        match ending {
            Ok(Ending::Answered) => Ok(output),
            Ok(Ending::TimedOut) => Err(GitError::TimedOut {
                command,
                folder,
                output,
            }),
            Ok(Ending::Failed { code, reason }) => Err(GitError::Failed {
                command,
                folder,
                code,
                reason,
            }),
            Err(source) => Err(GitError::CouldNotStart {
                command,
                folder,
                source,
            }),
        }
    }

    fn execute(&self, output: &mut Vec<u8>) -> io::Result<Ending> {
        let mut git = Process {
            child: self.command().spawn()?,
            leads_group: self.deadline.is_some(),
            has_ended: false,
        };
        // Each pipe has a thread that nobody waits for, since a stray process can hold a pipe open for ever.
        if let Some(mut stdin) = git.child.stdin.take() {
            let input = self.input.to_vec();
            // If git stops reading early, its exit code says why.
            thread::Builder::new().spawn(move || stdin.write_all(&input).ok())?;
        }
        let stdout = Pipe::read(git.child.stdout.take(), self.limit)?;
        let stderr = Pipe::read(git.child.stderr.take(), STDERR_LIMIT)?;

        if !stdout.collect(output, self.deadline)? {
            return Ok(Ending::TimedOut);
        }
        if output.len() as u64 == self.limit {
            return Ok(Ending::Answered);
        }
        let Some(status) = git.wait(self.deadline)? else {
            return Ok(Ending::TimedOut);
        };
        if status.success() {
            return Ok(Ending::Answered);
        }

        let mut complaint = Vec::new();
        let soon = Instant::now() + STDERR_PATIENCE;
        let until = self.deadline.map_or(soon, |deadline| deadline.min(soon));
        stderr.collect(&mut complaint, Some(until))?;
        let reason = match String::from_utf8_lossy(&complaint).trim().lines().next() {
            Some(line) => line.to_owned(),
            None => status.to_string(),
        };
        Ok(Ending::Failed {
            code: status.code(),
            reason,
        })
    }

    fn command(&self) -> Command {
        let mut git = Command::new("git");
        // With no optional locks, asking changes nothing, and so does not look like activity.
        git.args(["--no-optional-locks", "--literal-pathspecs"])
            .args(["-c", "core.fsmonitor=false"])
            .args(["-c", "log.showSignature=false"])
            .args(self.arguments)
            .current_dir(self.folder)
            .env("LC_ALL", "C")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_NO_LAZY_FETCH", "1")
            // For git before 2.44. Unlike `protocol.allow`, this overrides the user's setting for each protocol.
            .env("GIT_ALLOW_PROTOCOL", "none")
            // A hook inherits these, and they may be about another repository.
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            // Git refuses these beside `--literal-pathspecs`.
            .env_remove("GIT_GLOB_PATHSPECS")
            .env_remove("GIT_ICASE_PATHSPECS")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if self.input.is_empty() {
            git.stdin(Stdio::null());
        } else {
            git.stdin(Stdio::piped());
        }
        if let Some(commit) = self.attributes_from {
            git.env("GIT_ATTR_SOURCE", commit);
        }
        if self.deadline.is_some() {
            // Git LFS downloads in its filter, which git's own settings do not prevent.
            git.env("GIT_LFS_SKIP_SMUDGE", "1");
            // Ctrl-C does not reach a group of its own, so only a call that a deadline will end gets one.
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut git, 0);
        }
        git
    }
}

enum Ending {
    Answered,
    TimedOut,
    Failed { code: Option<i32>, reason: String },
}

/// A running git, which is killed if this is dropped before it has ended.
struct Process {
    child: Child,
    leads_group: bool,
    has_ended: bool,
}

impl Process {
    /// `None` if git is still running at the deadline.
    fn wait(&mut self, deadline: Option<Instant>) -> io::Result<Option<ExitStatus>> {
        let status = match deadline {
            Some(deadline) => self.poll_until(deadline)?,
            None => Some(self.child.wait()?),
        };
        self.has_ended = status.is_some();
        Ok(status)
    }

    fn poll_until(&mut self, deadline: Instant) -> io::Result<Option<ExitStatus>> {
        // Git has closed its output by now, so it is nearly always about to end.
        let mut pause = Duration::from_micros(50);
        loop {
            let status = self.child.try_wait()?;
            let left = deadline.saturating_duration_since(Instant::now());
            if status.is_some() || left.is_zero() {
                return Ok(status);
            }
            thread::sleep(pause.min(left));
            pause = (pause * 2).min(Duration::from_millis(20));
        }
    }

    #[cfg(unix)]
    fn kill_descendants(&self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
    }

    #[cfg(windows)]
    fn kill_descendants(&self) {
        Command::new("taskkill")
            .args(["/F", "/T", "/PID", &self.child.id().to_string()])
            .output()
            .ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Once a process has been waited for, its id may belong to another.
        if self.has_ended {
            return;
        }
        if self.leads_group {
            self.kill_descendants();
        }
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// What a thread reads from one of git's pipes, piece by piece.
struct Pipe(Receiver<io::Result<Vec<u8>>>);

impl Pipe {
    /// Passes on the first `limit` bytes.
    fn read(pipe: Option<impl Read + Send + 'static>, limit: u64) -> io::Result<Self> {
        let mut pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?.take(limit);
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; 64 * 1024];
            loop {
                let piece = match pipe.read(&mut buffer) {
                    Ok(0) => break,
                    Ok(length) => Ok(buffer[..length].to_vec()),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    Err(error) => Err(error),
                };
                let is_broken = piece.is_err();
                if sender.send(piece).is_err() || is_broken {
                    return;
                }
            }
            drop(sender);
            // Closing the pipe now would kill a git that only has a lot to say on standard error.
            io::copy(&mut pipe.into_inner(), &mut io::sink()).ok();
        })?;
        Ok(Self(receiver))
    }

    /// Adds to `bytes` until the end of the pipe or its limit. Returns false if the deadline comes first.
    fn collect(&self, bytes: &mut Vec<u8>, deadline: Option<Instant>) -> io::Result<bool> {
        loop {
            let piece = match deadline {
                None => self.0.recv().map_err(RecvTimeoutError::from),
                Some(deadline) => match deadline.checked_duration_since(Instant::now()) {
                    Some(left) => self.0.recv_timeout(left),
                    None => Err(RecvTimeoutError::Timeout),
                },
            };
            match piece {
                Ok(piece) => bytes.extend(piece?),
                Err(RecvTimeoutError::Disconnected) => return Ok(true),
                Err(RecvTimeoutError::Timeout) => return Ok(false),
            }
        }
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::fs;

    use tempfile::TempDir;

    use super::*;

    /// Has git run `script` as its child, in a scratch folder.
    fn with_script<T>(script: &str, call: impl FnOnce(GitCommand) -> T) -> (T, TempDir) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("script"), script).unwrap();
        let arguments = ["-c", "alias.script=!sh script", "script"];
        let outcome = call(GitCommand::new(folder.path(), &arguments));
        (outcome, folder)
    }

    fn after(seconds: u64) -> Option<Instant> {
        Some(Instant::now() + Duration::from_secs(seconds))
    }

    /// Whether the process is gone, or only waits to be collected.
    fn has_ended(pid: &str) -> bool {
        let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output();
        let state = String::from_utf8(state.unwrap().stdout).unwrap();
        state.trim().is_empty() || state.trim().starts_with('Z')
    }

    #[test]
    fn input_and_both_outputs_may_be_larger_than_a_pipe() {
        let input = vec![b'x'; 1 << 20];
        let script = "set -e; head -c 1000000 /dev/zero >&2; cat";
        for deadline in [None, after(60)] {
            let (output, _) = with_script(script, |git| git.input(&input).deadline(deadline).run());
            assert!(output.unwrap() == input);
        }
    }

    #[test]
    fn endless_output_stops_at_the_limit() {
        let (output, _) = with_script("yes", |git| git.deadline(after(60)).limit(5).run());
        assert_eq!(output.unwrap(), b"y\ny\ny");
    }

    #[test]
    fn a_missed_deadline_kills_the_children_and_keeps_the_output() {
        let script = "sleep 600 & echo $! > pid; printf begun; wait";
        let (outcome, folder) = with_script(script, |git| git.deadline(after(2)).run());
        let Err(GitError::TimedOut { output, .. }) = outcome else {
            panic!("{outcome:?}");
        };
        assert_eq!(output, b"begun");
        let pid = fs::read_to_string(folder.path().join("pid")).unwrap();
        let start = Instant::now();
        while !has_ended(pid.trim()) {
            assert!(start.elapsed() < Duration::from_secs(60));
        }
    }

    #[test]
    fn a_failure_is_reported_while_a_stray_process_holds_standard_error() {
        let script = "(while [ -e \"$PWD/script\" ]; do sleep 0.1; done) > /dev/null &
            echo first >&2; echo second >&2; exit 3";
        let (outcome, _) = with_script(script, |git| git.run());
        let Err(GitError::Failed { code, reason, .. }) = outcome else {
            panic!("{outcome:?}");
        };
        assert_eq!((code, reason.as_str()), (Some(3), "first"));
    }

    #[test]
    fn dubious_ownership_is_answered_with_the_setting_that_allows_it() {
        let script =
            "echo \"fatal: detected dubious ownership in repository at '/a b'\" >&2; exit 128";
        let (outcome, _) = with_script(script, |git| git.run());
        assert_eq!(
            Error::from(outcome.unwrap_err())
                .hint
                .render(&Default::default()),
            "if you trust its owner, run `git config --global --add safe.directory '/a b'`"
        );
    }
}
