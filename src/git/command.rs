//! Runs git so that it only reads: it never fetches, prompts or takes an optional lock, and a deadline ends it.

use std::{io, path::Path, time::Instant};

use subprocess::{Exec, Redirection};

use super::error::GitError;
use crate::os::{
    child::{self, Ending},
    xcode,
};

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

    /// The same for a command that exits with 1 when there is no such thing.
    pub fn look_up(self) -> Result<Option<String>, GitError> {
        match self.text() {
            Err(GitError::Failed { code: Some(1), .. }) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Git's standard output.
    pub fn run(self) -> Result<Vec<u8>, GitError> {
        let limit = usize::try_from(self.limit).unwrap_or(usize::MAX);
        let outcome = self
            .command()
            .and_then(|git| child::run(git, self.deadline, limit));
        let command = self
            .arguments
            .iter()
            .find(|word| !word.starts_with('-'))
            .copied()
            .unwrap_or("")
            .to_owned();
        let folder = self.folder.to_owned();
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(source) => {
                return Err(GitError::CouldNotStart {
                    command,
                    folder,
                    source,
                });
            }
        };
        match outcome.ending {
            Ending::Exited(status) if !status.success() => {
                let complaint = String::from_utf8_lossy(&outcome.stderr);
                let reason = complaint.trim().lines().next();
                Err(GitError::Failed {
                    command,
                    folder,
                    code: status.code(),
                    reason: reason.map_or(status.to_string(), Into::into),
                })
            }
            Ending::Exited(_) | Ending::ReachedLimit => Ok(outcome.stdout),
            Ending::TimedOut => Err(GitError::TimedOut {
                command,
                folder,
                output: outcome.stdout,
            }),
        }
    }

    fn command(&self) -> io::Result<Exec> {
        // With no optional locks, asking changes nothing, and so does not look like activity.
        let mut git = child::command_unless("git", xcode::is_git_stub)?
            .args(["--no-optional-locks", "--literal-pathspecs"])
            .args(["-c", "core.fsmonitor=false"])
            .args(["-c", "log.showSignature=false"])
            .args(self.arguments)
            .cwd(self.folder)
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
            .stdin(self.input.to_vec())
            .stdout(Redirection::Pipe)
            .stderr(Redirection::Pipe);
        if let Some(commit) = self.attributes_from {
            git = git.env("GIT_ATTR_SOURCE", commit);
        }
        if self.deadline.is_some() {
            // Git LFS downloads in its filter, which git's own settings do not prevent.
            git = git.env("GIT_LFS_SKIP_SMUDGE", "1");
        }
        Ok(git)
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::{fs, process::Command, time::Duration};

    use tempfile::TempDir;

    use super::*;
    use crate::error::Error;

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
    fn endless_complaints_stop_at_the_deadline() {
        let (outcome, _) = with_script("yes >&2", |git| git.deadline(after(1)).run());
        assert!(matches!(outcome, Err(GitError::TimedOut { .. })));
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
