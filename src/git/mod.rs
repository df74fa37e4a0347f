//! Git: finding a repository, running its commands, and telling its writes from an agent's.

mod blame;
pub mod history;
mod traces;

use std::{
    ffi::OsStr,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

pub use self::blame::{Change, Explanation};
use crate::{
    error::{Error, Result},
    text,
};

pub struct Repository {
    pub top: PathBuf,
    /// `.git`, or the folder that a worktree's `.git` file names.
    pub git_folder: PathBuf,
}

impl Repository {
    /// The repository that `folder` is in. This starts no process.
    pub fn holding(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(|top| {
            let marker = top.join(".git");
            let git_folder = match marker.metadata().ok()? {
                found if found.is_dir() => marker,
                found if found.is_file() => top.join(
                    fs::read_to_string(marker)
                        .ok()?
                        .strip_prefix("gitdir:")?
                        .trim(),
                ),
                _ => return None,
            };
            Some(Self {
                top: top.to_owned(),
                git_folder,
            })
        })
    }

    /// A file's path as git writes it.
    pub fn name_of(&self, file: &Path) -> String {
        let parts = file
            .strip_prefix(&self.top)
            .unwrap_or(file)
            .iter()
            .map(OsStr::to_string_lossy);
        parts.collect::<Vec<_>>().join("/")
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        // With no optional locks, asking changes nothing, and so does not look like activity.
        git.args([
            "--no-optional-locks",
            "--literal-pathspecs",
            "-c",
            "core.fsmonitor=false",
            "-c",
            "log.showSignature=false",
        ]);
        git.args(arguments)
            .current_dir(&self.top)
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE");
        git.stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        git
    }

    fn failure(&self, arguments: &[&str], cause: &str) -> Error {
        let message = format!(
            "`git {}` failed in {}: {}",
            arguments[0],
            text::path(&self.top),
            cause.trim().lines().next().unwrap_or_default()
        );
        Error::new(
            message,
            "check that git is installed, and that it accepts the same request there",
        )
    }

    /// For commands that read all their input before they print much.
    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.command(arguments).spawn().and_then(|mut git| {
            git.stdin.take().map(|mut stdin| stdin.write_all(input));
            git.wait_with_output()
        });
        match output {
            Ok(output) if output.status.success() => Ok(output.stdout),
            Ok(output) => Err(self.failure(arguments, &String::from_utf8_lossy(&output.stderr))),
            Err(error) => Err(self.failure(arguments, &error.to_string())),
        }
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments, b"")?)
            .trim_end()
            .to_owned())
    }

    /// The id of the blob at `name` in a revision; an empty revision means the index.
    fn blob_id(&self, revision: &str, name: &str) -> Option<String> {
        self.text(&[
            "rev-parse",
            "--verify",
            "--quiet",
            &format!("{revision}:{name}"),
        ])
        .ok()
    }

    /// The bytes of `name` in a revision, up to one past the limit on a document.
    pub fn blob(&self, revision: &str, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(id) = self.blob_id(revision, name) else {
            return Ok(None);
        };
        let arguments = ["cat-file", "blob", &id];
        let read = self.command(&arguments).spawn().and_then(|mut git| {
            let bytes = git
                .stdout
                .take()
                .map(crate::file::read_to_limit)
                .transpose()?
                .unwrap_or_default();
            Ok((git.wait()?.success() || !bytes.is_empty()).then_some(bytes))
        });
        read.map_err(|error| self.failure(&arguments, &error.to_string()))
    }
}
