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
    text::{plain, quote},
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
        self.problem.is_some()
            || self.state == State::Conflict
            || self
                .missing
                .as_ref()
                .is_some_and(|missing| !missing.is_empty())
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
        let mut marks: Vec<_> = (self.steps.iter())
            .map(|step| match (step.completed, step.current) {
                (true, _) => paint(GOOD, format!("✓ {}", plain(&step.name))),
                (_, true) => paint(BOLD, format!("▶ {}", plain(&step.name))),
                _ => paint(DIM, format!("· {}", plain(&step.name))),
            })
            .collect();
        if !self.phase.is_null() && !self.steps.iter().any(|step| step.current) {
            marks.push(paint(BOLD, quote(&self.phase)));
        }
        marks.join("  ")
    }

    /// One line of an overview.
    pub fn row(&self) -> String {
        let (style, word) = self.state_word();
        let bar: String = self
            .steps
            .iter()
            .map(|step| {
                if step.completed {
                    '✓'
                } else if step.current {
                    '▶'
                } else {
                    '·'
                }
            })
            .collect();
        let phase = self
            .phase
            .as_str()
            .map(|phase| plain(&crate::text::clip(phase, 14)))
            .unwrap_or_default();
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
        row.extend(self.unapproved_configuration.then(|| {
            format!(
                "  {}\n",
                paint(WARN, "stateguard.toml has changes that nobody approved")
            )
        }));
        row
    }

    /// `reader` is for the commands that are about more than this file.
    pub fn describe(&self, audience: &Audience, reader: &Reader) -> String {
        let (style, word) = self.state_word();
        let mut text = format!(
            "{}  {}\n",
            paint(BOLD, &audience.file),
            paint(style.bold(), word)
        );
        let mut line = |label: &str, value: String| {
            text += &format!("  {}  {value}\n", paint(DIM, format!("{label:9}")))
        };
        match (self.pid, &self.polling) {
            (Some(pid), Some(why)) => line(
                "guard",
                format!("pid {pid}, polling because {}", plain(why)),
            ),
            (Some(pid), None) => line("guard", format!("pid {pid}")),
            (None, _) => line(
                "guard",
                ("none is running; run "
                    + Hint::stateguard("watch")
                    + ", or `stateguard service install` and "
                    + Hint::stateguard("add"))
                .render(reader),
            ),
        }
        if let Some(until) = self.suspended_until {
            line(
                "suspended",
                format!(
                    "until {}; `{} resume` ends that now",
                    audience.time(until),
                    audience.command
                ),
            );
        }
        match self.state {
            State::Waiting => line(
                "file",
                "not there yet; the first JSON object becomes the baseline".into(),
            ),
            State::Dormant => line(
                "file",
                format!("taken away; {}", audience.how_to_bring_back("it")),
            ),
            State::Conflict => line(
                "file",
                "git left a conflict in it, which is yours to resolve".into(),
            ),
            _ => {}
        }
        if let Some(problem) = &self.problem {
            line("problem", paint(BAD, problem.render(&audience.reader())));
        }
        if let Some(problem) = &self.git_problem {
            line(
                "git",
                paint(
                    WARN,
                    format!("a checkout may be undone, because {}", plain(problem)),
                ),
            );
        }
        if !self.steps.is_empty() {
            line("phase", self.progress());
        }
        let time = self
            .last_backup
            .map(|time| format!(" at {}", audience.time(time)))
            .unwrap_or_default();
        line(
            "backup",
            self.baseline
                .map_or("none yet".into(), |id| format!("{id}{time}")),
        );
        for (entry, label) in self
            .recent_rejections
            .iter()
            .zip(std::iter::once("rejected").chain(std::iter::repeat("")))
        {
            line(
                label,
                format!(
                    "{} at {}  {}",
                    entry.id,
                    audience.time(entry.latest_time()),
                    headline(entry)
                ),
            );
        }
        if self
            .recent_rejections
            .first()
            .is_some_and(|entry| entry.looks_like_restart && Some(entry.id) > self.baseline)
        {
            line(
                "",
                format!(
                    "that looks like a new run, which `{} restart` begins",
                    audience.command
                ),
            );
        }
        let missing = self.missing.as_ref().map_or(&[][..], |all| &all.work);
        for (index, work) in missing.iter().rev().take(5).enumerate() {
            line(
                if index == 0 { "missing" } else { "" },
                paint(WARN, work.describe()),
            );
        }
        if missing.len() > 5 {
            line("", format!("and the work of {} more", missing.len() - 5));
        }
        if !missing.is_empty() {
            line(
                "",
                format!(
                    "`{0} salvage --all` brings it back, and `{0} salvage --dismiss` lets it go",
                    audience.command
                ),
            );
        }
        if let Some(all) = self.missing.as_ref().filter(|all| !all.pruned.is_empty()) {
            line("pruned", paint(BAD, all.pruned_paths()));
            let command = &audience.command;
            line(
                "",
                format!(
                    "the store could not keep that work; `keep` sets its limits, and `{command} salvage --dismiss` clears this"
                ),
            );
        }
        text
    }
}
