//! What a `restore` of many files has done, or would do.

use jiff::{Timestamp, tz::TimeZone};
use serde_json::{Value, json};

use crate::{
    cli::{Answer, Context},
    commands::go_back::{Destination, Fate, Step},
    error::Result,
    history::Event,
    inspect,
    report::{self, BAD, BOLD, HANDFUL, WARN, paint},
    text::{count, some_of},
    workspace::GuardedFile,
};

/// A real run names this many of the files that it changed. A dry run names all.
const MOST_LISTED: usize = 15;

pub struct Outcome {
    destination: Destination,
    is_dry_run: bool,
    /// How the reader calls stateguard for these files.
    command: String,
    pub steps: Vec<(GuardedFile, Result<Step>)>,
    /// The files of a deleted folder that had gone before it did.
    pub went_earlier: Vec<GuardedFile>,
    /// Its name, if there is anything to undo.
    pub began: Option<Timestamp>,
}

impl Outcome {
    pub(super) fn new(destination: Destination, is_dry_run: bool, command: String) -> Self {
        Self {
            destination,
            is_dry_run,
            command,
            steps: Vec::new(),
            went_earlier: Vec::new(),
            began: None,
        }
    }

    fn steps(&self) -> impl Iterator<Item = (&GuardedFile, &Step)> {
        self.steps
            .iter()
            .filter_map(|(guarded, step)| Some((guarded, step.as_ref().ok()?)))
    }

    fn with_fate(&self, fate: Fate) -> impl Iterator<Item = &GuardedFile> {
        self.steps()
            .filter(move |(_, step)| step.fate == fate)
            .map(|(guarded, _)| guarded)
    }

    pub fn changed(&self) -> usize {
        self.steps()
            .filter(|(_, step)| step.entry.is_some())
            .count()
    }

    fn undo_command(&self) -> Option<String> {
        Some(format!("{} restore --undo {}", self.command, self.began?))
    }

    /// It fails with the first file that failed, and says no if a file could not go back.
    pub fn answer(&self) -> Result<Answer> {
        if let Some(error) = self.steps.iter().find_map(|(_, step)| step.as_ref().err()) {
            return Err(error.clone());
        }
        let is_left =
            |(_, step): (_, &Step)| matches!(step.fate, Fate::Pruned | Fate::ChangedSince);
        Ok((!self.steps().any(is_left)).into())
    }

    pub fn to_json(&self) -> Value {
        let file = |(guarded, step): &(GuardedFile, Result<Step>)| {
            let file = guarded.path.to_string_lossy();
            match step {
                Ok(step) => json!({
                    "file": file,
                    "outcome": step.fate,
                    "nearest": step.nearest,
                    "entry": step.entry.as_ref().map(|entry| entry.to_json(&guarded.path)),
                }),
                Err(error) => json!({ "file": file, "outcome": "failed", "problem": error }),
            }
        };
        let earlier = self.went_earlier.iter();
        let earlier = earlier
            .map(|it| json!({ "file": it.path.to_string_lossy(), "outcome": "went-earlier" }));
        let mut json = json!({
            "changed": self.changed() > 0 && !self.is_dry_run,
            "undo": self.undo_command(),
            "files": Vec::from_iter(self.steps.iter().map(file).chain(earlier)),
        });
        if let Destination::Time(time) = self.destination {
            json["at"] = json!(time);
        }
        if self.is_dry_run {
            json["dry_run"] = true.into();
            json["would_change"] = (self.changed() > 0).into();
        }
        json
    }

    /// On one line.
    pub fn in_short(&self) -> String {
        let is_inexact = |(_, step): &(_, &Step)| {
            step.nearest.is_some() || matches!(step.fate, Fate::Pruned | Fate::ChangedSince)
        };
        let remark = match self.steps().filter(is_inexact).count() {
            0 => String::new(),
            inexact => format!(
                " For {}, the exact version could not be put back.",
                count(inexact, "file")
            ),
        };
        format!("{}.{remark}", self.headline().trim_end_matches([':', '.']))
    }

    fn headline(&self) -> String {
        let files = count(self.changed(), "file");
        let verb = if self.is_dry_run { "Would put" } else { "Put" };
        match self.destination {
            _ if self.changed() == 0 && self.is_dry_run => "No file would change.".into(),
            _ if self.changed() == 0 => "No file was changed.".into(),
            Destination::Time(time) => format!("{verb} {files} back to {}:", local(time)),
            Destination::LastGood => format!("{verb} {files} back:"),
            Destination::Before(began) => format!(
                "{verb} {files} back as before the restore of {}:",
                local(began)
            ),
        }
    }

    pub fn describe(&self, context: &Context) -> String {
        let name = |guarded: &GuardedFile| context.audience(guarded).file;
        let mut text = self.headline() + "\n";
        let most = if self.is_dry_run {
            usize::MAX
        } else {
            MOST_LISTED
        };
        let entries = self
            .steps()
            .filter_map(|(guarded, step)| Some((guarded, step.entry.as_ref()?)));
        for (guarded, entry) in entries.take(most) {
            let summary = match entry.event {
                Event::Rejected => "its last good version".into(),
                _ => report::entry::summary(entry),
            };
            text += format!("  {}  {summary}", name(guarded)).trim_end();
            text += "\n";
        }
        if let more @ 1.. = self.changed().saturating_sub(most) {
            text += &format!("  … and {more} more, which `{} log` lists\n", self.command);
        }
        for (guarded, time) in self
            .steps()
            .filter_map(|(guarded, step)| Some((guarded, step.nearest?)))
        {
            let has = if self.is_dry_run { "would have" } else { "has" };
            text += &format!(
                "{} the exact version of {} was pruned; it {has} the one before, of {}\n",
                paint(WARN, "warning:"),
                name(guarded),
                local(time)
            );
        }
        let left = [
            (Fate::MadeLater, "they were made or first guarded later"),
            (
                Fate::Pruned,
                "the version that is wanted was pruned, and no earlier one is kept",
            ),
            (
                Fate::ChangedSince,
                "they or their folder changed after that restore",
            ),
        ];
        let left = left.map(|(fate, why)| (Vec::from_iter(self.with_fate(fate).map(name)), why));
        let earlier = (
            Vec::from_iter(self.went_earlier.iter().map(name)),
            "they went earlier, and are not named",
        );
        for (names, why) in left
            .iter()
            .chain([&earlier])
            .filter(|(names, _)| !names.is_empty())
        {
            text += &format!(
                "Left as they are, since {why}: {}\n",
                some_of(names, HANDFUL)
            );
        }
        let unchanged = self
            .with_fate(Fate::Unchanged)
            .filter(|_| self.destination == Destination::LastGood);
        let lacking = unchanged
            .filter_map(|guarded| Some((guarded, inspect::missing_work(guarded).work.pop()?)));
        for (guarded, work) in lacking.take(HANDFUL) {
            let salvage = work.salvage_command(&context.audience(guarded));
            text += &format!(
                "{} is there, but lacks work; `{salvage}` brings that back\n",
                name(guarded)
            );
        }
        for (guarded, step) in &self.steps {
            text.extend(
                step.as_ref()
                    .err()
                    .map(|error| format!("{} {}: {error}\n", paint(BAD, "failed:"), name(guarded))),
            );
        }
        text.extend(
            self.undo_command()
                .map(|undo| format!("{} `{undo}` undoes all of this\n", paint(BOLD, "hint:"))),
        );
        text
    }
}

fn local(time: Timestamp) -> String {
    TimeZone::system()
        .to_datetime(time)
        .strftime("%Y-%m-%d %H:%M:%S")
        .to_string()
}
