//! What a screen is about: workspaces, their files, and how its reader names them.

use std::path::PathBuf;

use jiff::Timestamp;

use super::layout::{Size, note};
use crate::{
    report::{Audience, Clock, status::Status},
    text::count,
};

/// One file, and how to speak of it.
pub struct FileReport {
    pub status: Status,
    pub audience: Audience,
    /// The highest folder above it that is gone.
    pub gone_folder: Option<GoneFolder>,
}

pub struct GoneFolder {
    /// As [`Audience::file`] names the files in it.
    pub name: String,
    /// The command that brings it back.
    pub command: String,
}

#[derive(Default)]
pub struct WorkspaceReport {
    pub root: PathBuf,
    /// How the reader calls stateguard for this workspace.
    pub command: String,
    /// The workspace that it is a worktree of.
    pub original: Option<PathBuf>,
    /// Whether it is a worktree that is gone. It then lists only the files whose work is nowhere else.
    pub is_removed: bool,
    pub files: Vec<FileReport>,
    pub has_hooks: bool,
    /// What `setup` wrote and is gone, in words.
    pub lost_setup: Vec<String>,
    /// The approved configuration and the present one, if they differ.
    pub unapproved: Option<(String, String)>,
    /// The arguments that finish a `restore` that was cut short, and those that undo it.
    pub unfinished_restore: Option<[String; 2]>,
}

pub struct Screen<'a> {
    pub workspaces: &'a [WorkspaceReport],
    /// How the reader calls stateguard for all of them. It is nothing if they are several projects.
    pub command: Option<String>,
    pub since: Option<Timestamp>,
    pub clock: Clock,
    pub size: Size,
    /// Whether to list everything, however long that is.
    pub is_full: bool,
}

impl Screen<'_> {
    pub(super) fn files(&self) -> impl Iterator<Item = &FileReport> + Clone {
        self.workspaces
            .iter()
            .flat_map(|workspace| &workspace.files)
    }

    pub(super) fn only_file(&self) -> Option<&FileReport> {
        let mut files = self.files();
        files
            .next()
            .filter(|_| files.next().is_none() && self.command.is_some())
    }

    /// The same screen with nothing left out.
    pub(super) fn full_command(&self) -> String {
        match &self.command {
            Some(command) => format!("`{command} status --full`"),
            None => "`stateguard status --all --full`".into(),
        }
    }

    /// The last line of a section that leaves so many things out.
    pub(super) fn more(&self, left_out: usize, noun: &str) -> String {
        match left_out {
            0 => String::new(),
            _ => note(format!(
                "… and {}; {} lists all",
                count(left_out, &format!("more {noun}")),
                self.full_command()
            )),
        }
    }
}
