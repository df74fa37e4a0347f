//! What the rules say about a write.

use serde::{Deserialize, Serialize};

use crate::{
    document::{Format, ParseError},
    policy::{Level, Policy, Rule},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    pub rule: Rule,
    /// A JSON Pointer: into the old document for what is gone, and into the new one otherwise.
    pub path: String,
    pub message: String,
}

impl Violation {
    pub fn new(rule: Rule, path: &str, message: impl Into<String>) -> Self {
        Self {
            rule,
            path: path.to_owned(),
            message: message.into(),
        }
    }

    /// The rule `subagent-write`. Only a hook can know that it was broken.
    pub fn subagent_write() -> Self {
        let message = "only the orchestrator writes this file, and this is a subagent's write";
        Self::new(Rule::SubagentWrite, "", message)
    }

    /// The path to show beside the message. A task is known by its words, which the message has.
    pub fn shown_path(&self) -> &str {
        let is_of_a_task = matches!(
            self.rule,
            Rule::TaskRemoved | Rule::TaskReopened | Rule::CriterionRemoved
        );
        if is_of_a_task { "" } else { &self.path }
    }

    /// False for a remark on form, such as the encoding.
    pub fn is_harm(&self) -> bool {
        !self.rule.is_about_form()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Verdict {
    pub violations: Vec<Violation>,
    pub warnings: Vec<Violation>,
    /// How many more there are of both. Several thousand of each are listed first.
    pub unlisted: usize,
    /// The path of the value whose change begins a new run. Such a write has no violations.
    pub new_run: Option<String>,
    /// The title of the old text, if another has taken its place.
    pub replaces: Option<String>,
    /// Whether it sets a finished run back to its start, which is what `restart` is for.
    pub looks_like_restart: bool,
}

impl Verdict {
    /// The rules `invalid-json`, `invalid-syntax` and `too-large`.
    pub fn unreadable(policy: &Policy, error: &ParseError) -> Self {
        let rule = match policy.format {
            _ if error.is_over_a_limit() => Rule::TooLarge,
            Some(format) if !format.is_json() && format != Format::Jsonl => Rule::InvalidSyntax,
            _ => Rule::InvalidJson,
        };
        Self {
            violations: vec![Violation::new(rule, "", error.to_string())],
            ..Self::default()
        }
    }

    pub fn add(&mut self, level: Level, violation: Violation) {
        match level {
            Level::Reject => self.violations.push(violation),
            Level::Warn => self.warnings.push(violation),
            Level::Quiet | Level::Off => {}
        }
    }

    pub fn passes(&self) -> bool {
        self.violations.is_empty()
    }

    pub fn word(&self) -> &'static str {
        if self.passes() { "accept" } else { "reject" }
    }

    /// Whether the write did harm, even if the policy only warns of it.
    pub fn loses_something(&self) -> bool {
        self.all().any(Violation::is_harm)
    }

    /// Whether a look into the project's other files could change it.
    pub fn may_be_a_move(&self) -> bool {
        self.all().any(|reason| reason.rule.may_be_a_move())
    }

    /// The same findings, where nothing can be undone.
    pub fn into_warnings(mut self) -> Self {
        self.violations.append(&mut self.warnings);
        self.warnings = std::mem::take(&mut self.violations);
        self
    }

    pub fn all(&self) -> impl Iterator<Item = &Violation> {
        self.violations.iter().chain(&self.warnings)
    }
}
