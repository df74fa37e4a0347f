//! Git: finding a repository, running its commands, and telling its writes from an agent's.

mod activity;
mod changes;
mod command;
mod error;
mod facts;
pub mod history;
mod holdings;
mod inquiry;
pub mod merge_driver;
mod note;
mod position;
mod read_ahead;
mod reflog;
pub mod worktrees;

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use self::worktrees::{first_line, path_in};
pub use self::{
    changes::Scope,
    command::GitCommand,
    error::GitError,
    facts::Subject,
    holdings::{Holdings, Question},
    inquiry::Inquiry,
    note::{GitNote, NoteList},
    position::Position,
    read_ahead::ReadAhead,
};
use crate::{
    document::MAX_BYTES,
    os::stat::{self, Signature},
};

/// The extra byte tells a document that is too large from one that just fits.
const BLOB_LIMIT: u64 = MAX_BYTES + 1;

pub struct Repository {
    pub top: PathBuf,
    /// `.git`, or the folder that a worktree's `.git` file names.
    pub git_folder: PathBuf,
    /// The git folder that all work trees of the repository share.
    pub common_folder: PathBuf,
    /// That of `HEAD`, before it was read.
    head: Signature,
}

impl Repository {
    /// The repository that `folder` is in. This starts no process.
    pub fn holding(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    /// The same, but `known` is not examined again while its `HEAD` is unchanged. Opening that file wakes
    /// the thread that watches git, which slows a restore.
    pub fn still_holding(folder: &Path, mut known: Option<Self>) -> Option<Self> {
        folder.ancestors().find_map(|top| {
            let is_unchanged = |known: &mut Self| {
                known.git_folder == top.join(".git")
                    && head_signature(&known.git_folder) == Some(known.head)
            };
            known.take_if(is_unchanged).or_else(|| Self::at(top))
        })
    }

    /// The repository whose work tree starts at exactly this folder.
    ///
    /// As for git, a `.git` is not enough. If it is empty or leads nowhere, the repository above
    /// still checks out files here.
    pub fn at(top: &Path) -> Option<Self> {
        let marker = top.join(".git");
        let git_folder = if marker.metadata().ok()?.is_dir() {
            marker
        } else {
            top.join(first_line(&marker)?.strip_prefix("gitdir:")?.trim())
        };
        let common_folder = path_in(&git_folder, "commondir").unwrap_or(git_folder.clone());
        let head = head_signature(&git_folder)?;
        let has = |name| common_folder.join(name).is_dir();
        (has("objects") && has("refs") && has_head(&git_folder)).then(|| Self {
            top: top.to_owned(),
            git_folder,
            common_folder,
            head,
        })
    }

    /// Whether the file is in this repository, and not in one inside it.
    pub fn is_holder_of(&self, file: &Path) -> bool {
        let mut inside = file.ancestors().skip(1).take_while(|it| *it != self.top);
        file.starts_with(&self.top) && !inside.any(|folder| Self::at(folder).is_some())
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

    /// Nothing if no branch is checked out.
    pub fn branch(&self) -> Option<String> {
        let head = first_line(&self.git_folder.join("HEAD"))?;
        Some(head.strip_prefix("ref: refs/heads/")?.trim().to_owned())
    }

    pub fn tracks(&self, file: &Path) -> Result<bool, GitError> {
        let listed = self.git(&["ls-files", "--", &self.name_of(file)]).text()?;
        Ok(!listed.is_empty())
    }

    /// A call of git at the top of the working tree. `arguments` begin with the subcommand.
    pub fn git<'a>(&'a self, arguments: &'a [&'a str]) -> GitCommand<'a> {
        GitCommand::new(&self.top, arguments)
    }

    /// The blob `id` as a checkout would write it at `name`, up to one byte past the limit on a document.
    pub fn filtered_blob(&self, id: &str, name: &str) -> Result<Vec<u8>, GitError> {
        self.git(&["cat-file", "--filters", &format!("--path={name}"), id])
            .limit(BLOB_LIMIT)
            .run()
    }

    /// The blob `id` as git stores it, up to one byte past the limit on a document.
    pub fn stored_blob(&self, id: &str) -> Result<Vec<u8>, GitError> {
        self.git(&["cat-file", "blob", id]).limit(BLOB_LIMIT).run()
    }
}

fn head_signature(git_folder: &Path) -> Option<Signature> {
    let head = git_folder.join("HEAD").symlink_metadata().ok()?;
    Some(stat::signature(&head))
}

/// Whether `HEAD` names a branch or a commit.
fn has_head(git_folder: &Path) -> bool {
    let head = git_folder.join("HEAD");
    if let Ok(target) = head.read_link() {
        return target.starts_with("refs");
    }
    first_line(&head).is_some_and(|line| match line.strip_prefix("ref:") {
        Some(name) => name.trim_start().starts_with("refs/"),
        None => line.bytes().take_while(u8::is_ascii_hexdigit).count() >= 40,
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_known_repository_gives_way_to_a_nearer_one_and_is_dropped_once_broken() {
        let outer = tempfile::tempdir().unwrap();
        let inner = outer.path().join("shop");
        let create = |top: &Path| {
            for name in [".git/objects", ".git/refs"] {
                fs::create_dir_all(top.join(name)).unwrap();
            }
            fs::write(top.join(".git/HEAD"), "ref: refs/heads/main\n").unwrap();
        };
        let mut known = None;
        let mut top = || {
            known = Repository::still_holding(&inner, known.take());
            known.as_ref().unwrap().top.clone()
        };
        create(outer.path());
        assert_eq!([top(), top()], [outer.path(); 2]);
        create(&inner);
        assert_eq!(top(), inner);
        fs::write(inner.join(".git/HEAD"), "").unwrap();
        assert_eq!(top(), outer.path());
    }
}
