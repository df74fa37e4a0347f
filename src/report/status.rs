//! Where one file stands: the fields of `status --json`, and the same for people.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::{Audience, BAD, BOLD, DIM, GOOD, WARN, entry::headline, missing::Missing, paint};
use crate::{
    error::{Error, Hint, Reader},
    history::{Entry, EntryId},
    policy::OnViolation,
    rules::Progress,
    text::{clip, count, plain, quote},
};

#[derive(Debug, Default, Serialize)]
pub struct Status {
    pub file: String,
    pub workspace: String,
    /// A live process is watching the file and has its baseline.
    pub guarded: bool,
    pub state: State,
    /// The phase, spelled as it is in the file.
    pub phase: Value,
    pub steps: Vec<StepStatus>,
    pub pid: Option<u32>,
    pub polling: Option<String>,
    pub problem: Option<Error>,
    pub suspended_until: Option<Timestamp>,
    pub on_violation: OnViolation,
    pub baseline: Option<EntryId>,
    pub last_backup: Option<Timestamp>,
    pub unapproved_configuration: bool,
    pub shared: bool,
    pub store: String,
    /// Why git cannot be asked whether it made a write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git_problem: Option<String>,
    /// `None` in an overview of many files.
    #[serde(flatten)]
    pub missing: Option<Missing>,
    #[serde(skip)]
    pub recent_rejections: Vec<Entry>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    #[default]
    Unguarded,
    Guarded,
    Waiting,
    Dormant,
    Suspended,
    Conflict,
}

#[derive(Debug, Serialize)]
pub struct StepStatus {
    pub name: String,
    pub completed: bool,
    pub current: bool,
}

impl StepStatus {
    fn mark(&self) -> (anstyle::Style, char) {
        match (self.completed, self.current) {
            (true, _) => (GOOD, '✓'),
            (_, true) => (BOLD, '▶'),
            _ => (DIM, '·'),
        }
    }
}

pub fn steps(progress: &Progress) -> Vec<StepStatus> {
    let step = |(name, at): (&String, usize)| StepStatus {
        name: name.clone(),
        completed: progress.has_completed(at),
        current: at == progress.position,
    };
    progress.sequence.steps.iter().zip(1..).map(step).collect()
}

impl Status {
    /// Whether its file or its workspace is one of these paths.
    pub fn is_among(&self, paths: &[PathBuf]) -> bool {
        paths
            .iter()
            .any(|path| *path == self.workspace || *path == self.file)
    }

    pub fn is_healthy(&self) -> bool {
        self.guarded && self.problem.is_none()
    }

    /// Whether a person has something to do about this file in particular.
    pub fn needs_attention(&self) -> bool {
        self.problem.is_some() || self.state == State::Conflict || self.lacks_work()
    }

    pub fn lacks_work(&self) -> bool {
        self.missing.as_ref().is_some_and(|all| !all.is_empty())
    }

    pub fn to_json(&self) -> Value {
        let mut json = serde_json::to_value(self).unwrap_or_default();
        json["recent_rejections"] = self
            .recent_rejections
            .iter()
            .map(|entry| entry.to_json(self.file.as_ref()))
            .collect();
        json
    }

    pub fn state_word(&self) -> (anstyle::Style, &'static str) {
        match self.state {
            _ if self.pid.is_some() && self.problem.is_some() => (BAD, "in trouble"),
            State::Guarded if self.on_violation == OnViolation::Observe => (WARN, "observed"),
            State::Guarded => (GOOD, "guarded"),
            State::Unguarded => (BAD, "not guarded"),
            State::Waiting => (WARN, "waiting"),
            State::Dormant => (WARN, "dormant"),
            State::Suspended => (WARN, "suspended"),
            State::Conflict => (WARN, "in conflict"),
        }
    }

    /// Each step with a mark that needs no colour.
    pub fn progress(&self) -> String {
        let mut marks = Vec::new();
        for step in &self.steps {
            let (style, mark) = step.mark();
            marks.push(paint(style, format!("{mark} {}", plain(&step.name))));
        }
        if !self.phase.is_null() && !self.steps.iter().any(|step| step.current) {
            marks.push(paint(BOLD, quote(&self.phase)));
        }
        marks.join("  ")
    }

    /// One line of an overview.
    pub fn row(&self) -> String {
        let (style, word) = self.state_word();
        let bar: String = self.steps.iter().map(|step| step.mark().1).collect();
        let phase = plain(&clip(self.phase.as_str().unwrap_or_default(), 14));
        let mut row = format!(
            "{}  {bar:5} {phase:15} {}\n",
            paint(style, format!("{word:11}")),
            plain(&self.file)
        );
        if let Some(problem) = &self.problem {
            let audience = Audience::anywhere(self.file.as_ref(), jiff::tz::TimeZone::UTC);
            let problem = problem.render(&audience.reader());
            row += &format!("  {}\n", paint(BAD, problem));
        }
        if self.unapproved_configuration {
            let warning = "stateguard.toml has changes that nobody approved";
            row += &format!("  {}\n", paint(WARN, warning));
        }
        row
    }

    /// `reader` is for the commands that are about more than this file.
    pub fn describe(&self, audience: &Audience, reader: &Reader, is_full: bool) -> String {
        let (style, word) = self.state_word();
        let (file, word) = (paint(BOLD, &audience.file), paint(style.bold(), word));
        let lack = self
            .lacks_work()
            .then(|| paint(WARN.bold(), ", and work is missing"));
        let mut text = format!("{file}  {word}{}\n", lack.unwrap_or_default());
        text += &line("guard", self.guard(reader));
        if let Some(until) = self.suspended_until {
            let (until, resume) = (audience.time(until), audience.call("resume"));
            let when = format!("until {until}; {resume} ends that now");
            text += &line("suspended", when);
        }
        let file = match self.state {
            State::Waiting => "not there yet; the first JSON object becomes the baseline",
            State::Dormant => &format!("taken away; {}", audience.how_to_bring_back("it")),
            State::Conflict => "git left a conflict in it, which is yours to resolve",
            _ => "",
        };
        if !file.is_empty() {
            text += &line("file", file);
        }
        if let Some(problem) = &self.problem {
            text += &line("problem", paint(BAD, problem.render(&audience.reader())));
        }
        if let Some(problem) = &self.git_problem {
            let warning = format!("a checkout may be undone, because {}", plain(problem));
            text += &line("git", paint(WARN, warning));
        }
        if !self.steps.is_empty() {
            text += &line("phase", self.progress());
        }
        text += &match (self.baseline, self.last_backup) {
            (Some(id), Some(time)) => line("backup", format!("{id} at {}", audience.time(time))),
            (Some(id), None) => line("backup", id),
            (None, _) => line("backup", "none yet"),
        };
        text += &self.rejections(audience);
        text.extend(
            self.missing
                .iter()
                .map(|all| missing_work(all, audience, is_full)),
        );
        text
    }

    fn guard(&self, reader: &Reader) -> String {
        match (self.pid, &self.polling) {
            (Some(pid), Some(why)) => format!("pid {pid}, polling because {}", plain(why)),
            (Some(pid), None) => format!("pid {pid}"),
            (None, _) => {
                let [watch, add] = ["watch", "add"].map(|it| Hint::stateguard(it).render(reader));
                format!("none is running; run {watch}, or `stateguard service install` and {add}")
            }
        }
    }

    fn rejections(&self, audience: &Audience) -> String {
        let mut text = String::new();
        for entry in &self.recent_rejections {
            let label = if text.is_empty() { "rejected" } else { "" };
            let time = audience.time(entry.latest_time());
            let about = format!("{} at {time}  {}", entry.id, headline(entry));
            text += &line(label, about);
        }
        let latest = self.recent_rejections.first();
        if latest.is_some_and(|entry| entry.looks_like_restart && Some(entry.id) > self.baseline) {
            let restart = audience.call("restart");
            let hint = format!("that looks like a new run, which {restart} begins");
            text += &line("", hint);
        }
        if latest.is_some_and(|entry| entry.looks_like_rewind && Some(entry.id) > self.baseline) {
            let accept = audience.call("accept");
            text += &line(
                "",
                format!("that may be your own rewind, which {accept} keeps"),
            );
        }
        text
    }
}

/// `is_full` lists the older losses too.
fn missing_work(missing: &Missing, audience: &Audience, is_full: bool) -> String {
    let shown: Vec<_> = match is_full {
        true => missing.work.iter().rev().collect(),
        false => missing.recent().collect(),
    };
    let mut rows = Vec::from_iter(shown.iter().map(|work| paint(WARN, work.describe())));
    if let older @ 1.. = missing.work.len() - shown.len() {
        let (losses, full) = (count(older, "older write"), audience.call("status --full"));
        rows.push(format!("the work of {losses}, which {full} lists"));
    }
    let [salvage, dismiss] = ["salvage --all", "salvage --dismiss"].map(|it| audience.call(it));
    if !missing.work.is_empty() {
        rows.push(format!(
            "{salvage} brings it back, and {dismiss} lets it go"
        ));
    }
    let labels = ["missing"].into_iter().chain(std::iter::repeat(""));
    let mut text = String::from_iter(labels.zip(rows).map(|(label, row)| line(label, row)));
    if !missing.pruned.is_empty() {
        text += &line("pruned", paint(BAD, missing.pruned_paths()));
        let why = "the store could not keep that work; `keep` sets its limits";
        text += &line("", format!("{why}, and {dismiss} clears this"));
    }
    text
}

fn line(label: &str, value: impl std::fmt::Display) -> String {
    format!("  {}  {value}\n", paint(DIM, format!("{label:9}")))
}
