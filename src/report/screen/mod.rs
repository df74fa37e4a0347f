//! The screen of `status`: trouble first, then progress, and a count of the files that are quiet.

mod layout;
mod missing;
mod problems;
mod progress;
mod refused;

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp, tz::TimeZone};

use self::layout::{Section, fit, item};
pub use self::layout::{Size, cut};
use super::{Audience, BOLD, DIM, WARN, paint, status::Status};
use crate::text::{self, count, plain};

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

pub struct WorkspaceReport {
    pub root: PathBuf,
    /// How the reader calls stateguard for this workspace.
    pub command: String,
    /// The workspace that it is a worktree of.
    pub original: Option<PathBuf>,
    pub files: Vec<FileReport>,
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
    pub size: Size,
    /// Whether to list everything, however long that is.
    pub is_full: bool,
}

impl Screen<'_> {
    pub fn describe(&self) -> String {
        // Lost tasks get several lines of names if all else still fits.
        let roomy = fit(&self.sections(3), None);
        if self.is_full || self.size.rows_of(&roomy) <= self.size.rows {
            return roomy;
        }
        fit(&self.sections(1), Some(self.size))
    }

    fn sections(&self, lines_of_names: usize) -> [Section<'_>; 7] {
        let lines_of_names = if self.is_full {
            usize::MAX
        } else {
            lines_of_names
        };
        [
            Section::whole(vec![self.headline() + "\n"]),
            problems::section(self),
            missing::section(self, lines_of_names),
            refused::section(self),
            progress::total_since(self),
            progress::section(self),
            Section::whole(self.closing()),
        ]
    }

    fn files(&self) -> impl Iterator<Item = &FileReport> + Clone {
        self.workspaces
            .iter()
            .flat_map(|workspace| &workspace.files)
    }

    fn only_file(&self) -> Option<&FileReport> {
        let mut files = self.files();
        files
            .next()
            .filter(|_| files.next().is_none() && self.command.is_some())
    }

    /// What is covered, whether it is guarded, and whether work is missing.
    pub fn headline(&self) -> String {
        let mut states = Vec::from_iter(self.files().map(|file| file.status.state_word()));
        states.sort_by_key(|(_, word)| *word);
        let mut counts = Vec::from_iter(states.chunk_by(|a, b| a == b));
        counts.sort_by_key(|same| std::cmp::Reverse(same.len()));
        let tally = counts.iter().enumerate().map(|(index, same)| {
            let (style, word) = same[0];
            paint(
                style.bold(),
                match index {
                    _ if self.only_file().is_some() => word.into(),
                    0 => format!("{} {word}", count(same.len(), "file")),
                    _ => format!("{} {word}", same.len()),
                },
            )
        });
        let mut tally = Vec::from_iter(tally);
        if self.files().any(|file| file.status.lacks_work()) {
            tally.push(paint(WARN.bold(), "and work is missing"));
        } else if tally.is_empty() {
            tally.push("no file to guard yet".into());
        }
        format!("{}  {}", paint(BOLD, self.title()), tally.join(", "))
    }

    fn title(&self) -> String {
        if let Some(only) = self.only_file() {
            return only.audience.file.clone();
        }
        let is_listed = |root: &PathBuf| self.workspaces.iter().any(|other| other.root == *root);
        let is_worktree = |it: &&WorkspaceReport| it.original.as_ref().is_some_and(is_listed);
        let worktrees = self.workspaces.iter().filter(is_worktree).count();
        let projects = match self.workspaces.len() - worktrees {
            1 if self.command.is_some() => text::folder_name(&self.workspaces[0].root),
            many => count(many, "project"),
        };
        match worktrees {
            0 => projects,
            _ => format!("{projects} and {}", count(worktrees, "worktree")),
        }
    }

    /// The guard, and what the screen has left out.
    fn closing(&self) -> Vec<String> {
        let mut items = Vec::new();
        if let Some(FileReport {
            status, audience, ..
        }) = self.only_file()
        {
            let backup = match (status.baseline, status.last_backup) {
                (Some(id), Some(time)) => {
                    format!("{} at {}", audience.name(id), audience.time(time))
                }
                (Some(id), None) => audience.name(id).to_string(),
                (None, _) => "none yet".into(),
            };
            items.push(item(DIM, "backup", &[backup]));
        }
        let guard = |file: &FileReport| {
            let pid = file.status.pid?;
            Some(match &file.status.polling {
                Some(why) => format!("pid {pid}, polling because {}", plain(why)),
                None => format!("pid {pid}"),
            })
        };
        let mut guards = Vec::from_iter(self.files().filter_map(guard));
        guards.sort();
        guards.dedup();
        if !guards.is_empty() {
            items.push(item(DIM, "guard", &[text::some_of(&guards, 3)]));
        }
        if let [
            WorkspaceReport {
                original: Some(original),
                ..
            },
        ] = self.workspaces
            && self.command.is_some()
        {
            let all = format!(
                "`{} status` shows the project and all its worktrees",
                super::command_in(original)
            );
            items.push(item(DIM, "worktree", &[all]));
        }
        items
    }

    /// The same screen with nothing left out.
    fn full_command(&self) -> String {
        match &self.command {
            Some(command) => format!("`{command} status --full`"),
            None => "`stateguard status --all --full`".into(),
        }
    }

    /// The last line of a section that leaves so many things out.
    fn more(&self, left_out: usize, noun: &str) -> String {
        match left_out {
            0 => String::new(),
            _ => layout::note(format!(
                "… and {}; {} lists all",
                count(left_out, &format!("more {noun}")),
                self.full_command()
            )),
        }
    }
}

/// A time as people say it, with the day unless that is plain.
pub fn clock(time: Timestamp) -> String {
    let age = Timestamp::now().duration_since(time);
    let format = if age.abs() < SignedDuration::from_hours(20) {
        "%H:%M"
    } else {
        "%Y-%m-%d %H:%M"
    };
    TimeZone::system()
        .to_datetime(time)
        .strftime(format)
        .to_string()
}
