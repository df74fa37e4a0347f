//! Words for people and for agents. Text from a guarded file is escaped here; colour is stripped by
//! whoever prints to something that is not a terminal.

pub mod agent;
pub mod brief;
pub mod changes;
pub mod diff;
pub mod entry;
pub mod log;
pub mod missing;
pub mod other_files;
pub mod outline;
pub mod pause;
pub mod screen;
pub mod status;
pub mod summary;

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use jiff::{Timestamp, tz::TimeZone};

use crate::{
    error::Reader,
    history::{EntryId, EntryName, Tag},
    text,
};

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();

/// A report lists up to this many files one by one, and sums up any more.
pub const HANDFUL: usize = 5;

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn unpainted(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// Takes the place of a hint to restore, which would make the old folder of a moved workspace anew.
pub const WORKSPACE_IS_GONE: &str = "`stateguard stores` lists its workspace as gone; if that was moved, run any command in its new place";

/// How to call stateguard for this folder from any other.
pub fn command_in(folder: &std::path::Path) -> String {
    format!("stateguard -C {}", text::shell_path(folder))
}

/// Says times as people do, with the day only where that is in doubt.
#[derive(Clone)]
pub struct Clock {
    pub now: Timestamp,
    pub zone: TimeZone,
}

impl Clock {
    pub fn say(&self, time: Timestamp) -> String {
        let is_recent = self.now.duration_since(time).as_hours().abs() < 20;
        let format = if is_recent { "%H:%M" } else { "%Y-%m-%d %H:%M" };
        self.zone.to_datetime(time).strftime(format).to_string()
    }
}

/// What a report needs to know of its reader.
#[derive(Clone)]
pub struct Audience {
    /// The guarded file's name, safe to print.
    pub file: String,
    /// How the reader calls stateguard for this file, as in `stateguard --file PATH`.
    pub command: String,
    /// The same for a command on an entry whose name has a tag, and so needs no `--file`.
    program: String,
    /// Nothing where an entry's number is enough.
    tag: Option<Tag>,
    pub zone: TimeZone,
    /// Whether the file's workspace is gone. It may have moved, so no hint may make it anew.
    pub is_workspace_gone: bool,
}

impl Audience {
    /// For a reader who may be in any folder.
    pub fn anywhere(file: &std::path::Path, zone: TimeZone) -> Self {
        let (tag, file) = (Some(Tag::of(file)), text::path(file));
        Self {
            tag,
            program: "stateguard".into(),
            command: format!("stateguard --file {}", text::shell_word(&file)),
            file,
            zone,
            is_workspace_gone: false,
        }
    }

    /// For a reader in whose folder a command takes this file if none is named.
    pub fn take_as_default(&mut self) {
        self.command = self.program.clone();
        self.tag = None;
    }

    /// For a reader who could not find the file by its tag.
    pub fn drop_tag(&mut self) {
        self.tag = None;
    }

    /// For a reader who has to call stateguard by its path.
    pub fn calling(mut self, program: &str) -> Self {
        self.command = self.command.replacen(&self.program, program, 1);
        self.program = program.into();
        self
    }

    /// Makes a hint's commands work on this file.
    pub fn reader(&self) -> Reader {
        Reader {
            tagged: self.tag.map(|tag| (self.program.clone(), tag.to_string())),
            ..Reader::calling(&self.command)
        }
    }

    pub fn name(&self, id: EntryId) -> EntryName {
        EntryName { tag: self.tag, id }
    }

    pub fn command_on(&self, verb: &str, id: EntryId) -> String {
        self.reader().on_entry(verb, id.number())
    }

    /// A command for this file, as a sentence quotes it.
    pub fn call(&self, request: &str) -> String {
        format!("`{} {request}`", self.command)
    }

    pub fn call_on(&self, verb: &str, id: EntryId) -> String {
        format!("`{}`", self.command_on(verb, id))
    }

    /// What to do about a file that was taken away. `version` is the version to bring back.
    pub fn how_to_bring_back(&self, version: EntryId) -> String {
        if self.is_workspace_gone {
            WORKSPACE_IS_GONE.into()
        } else {
            format!("{} brings it back", self.call_on("restore", version))
        }
    }

    pub fn time(&self, time: Timestamp) -> String {
        self.zone
            .to_datetime(time)
            .strftime("%Y-%m-%d %H:%M:%S")
            .to_string()
    }
}
