//! Where one file stands. These are the fields of `status --json`.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::{BAD, BOLD, DIM, GOOD, WARN, missing::Missing, paint};
use crate::{
    error::Error,
    history::{Entry, EntryId},
    policy::OnViolation,
    rules::Progress,
    task::TaskCount,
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
    #[serde(flatten)]
    pub work: Work,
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
    #[serde(flatten)]
    pub missing: Missing,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Activity>,
    /// Whether it is gone with nothing lost, as when a tool has archived it.
    pub put_away: bool,
    /// Whether it is its tool's chief file.
    pub main: bool,
    #[serde(skip)]
    pub recent_rejections: Vec<Entry>,
    /// The writes that were lately undone or denied, and that nobody has accepted since. Newest first.
    #[serde(skip)]
    pub refused: Vec<Entry>,
}

/// What it takes to tell which of a workspace's files the work is in.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Work {
    pub tasks: Option<TaskCount>,
    /// Whether it holds the tasks of the current feature.
    pub current: bool,
    /// When its last good version was written, and whether that was since guarding began.
    #[serde(skip)]
    pub written: Option<Timestamp>,
    #[serde(skip)]
    pub is_edited: bool,
    /// The folder that it names as the current feature's.
    #[serde(skip)]
    pub feature: Option<String>,
}

impl Work {
    pub fn has_open_tasks(&self) -> bool {
        self.tasks.is_some_and(|tasks| tasks.open() > 0)
    }
}

/// What happened in some length of time. The first three count tasks, and the others writes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Activity {
    pub done: usize,
    pub added: usize,
    pub lost: usize,
    pub undone: usize,
    pub denied: usize,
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

    pub fn lacks_work(&self) -> bool {
        !self.missing.is_empty()
    }

    pub fn to_json(&self) -> Value {
        let entries = |entries: &[Entry]| -> Value {
            let json = |entry: &Entry| entry.to_json(self.file.as_ref());
            entries.iter().map(json).collect()
        };
        let mut json = serde_json::to_value(self).unwrap_or_default();
        json["recent_rejections"] = entries(&self.recent_rejections);
        json["refused"] = entries(&self.refused);
        json
    }

    pub fn state_word(&self) -> (anstyle::Style, &'static str) {
        match self.state {
            _ if self.pid.is_some() && self.problem.is_some() => (BAD, "in trouble"),
            State::Guarded if self.on_violation == OnViolation::Observe => (WARN, "observed"),
            State::Guarded => (GOOD, "guarded"),
            State::Unguarded => (BAD, "not guarded"),
            State::Waiting => (WARN, "not there yet"),
            State::Dormant if self.put_away => (DIM, "put away"),
            State::Dormant if self.problem.is_some() => (BAD, "not guarded"),
            State::Dormant => (WARN, "gone"),
            State::Suspended => (WARN, "suspended"),
            State::Conflict => (WARN, "in conflict"),
        }
    }

    /// Its phase or its tasks in a few words, if it has either.
    pub fn progress(&self) -> Option<String> {
        let phases = self.steps.len();
        let phase = match self.steps.iter().position(|step| step.current) {
            _ if phases == 0 => None,
            Some(at) => Some(format!(
                "{}, phase {} of {phases}",
                plain(&self.steps[at].name),
                at + 1
            )),
            None if self.steps.iter().any(|step| step.completed) => Some("finished".into()),
            None => Some("not started".into()),
        };
        phase.or(self.work.tasks.map(|tasks| tasks.to_string()))
    }

    /// Each step with a mark that needs no colour.
    pub fn phases(&self) -> String {
        let mut marks = Vec::new();
        for step in &self.steps {
            let (style, mark) = match (step.completed, step.current) {
                (true, _) => (GOOD, '✓'),
                (_, true) => (BOLD, '▶'),
                _ => (DIM, '·'),
            };
            marks.push(paint(style, format!("{mark} {}", plain(&step.name))));
        }
        if !self.phase.is_null() && !self.steps.iter().any(|step| step.current) {
            marks.push(paint(BOLD, quote(&self.phase)));
        }
        marks.join(" ")
    }
}
