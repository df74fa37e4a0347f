//! The rules for one file, as data. Presets and `stateguard.toml` share this format; `docs/configuration.md` is its
//! reference.

mod config;
pub mod config_text;
mod configs;
mod file_path;
pub mod outside;
mod pattern;
pub mod preset;
mod removals;
mod rule;
mod sequence;
mod syntax;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    ops::Range,
    sync::Arc,
};

use bytesize::ByteSize;
use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;

use self::removals::Removals;
pub use self::{
    config::{Config, Section},
    configs::Configs,
    file_path::FilePath,
    pattern::Pattern,
    rule::{Level, Rule},
    sequence::{Sequence, Transitions, fold, fold_name},
    syntax::parse_toml,
};
use crate::document::{Format, Kind, LINES, Node, Path, Step};

/// One `[[file]]` table.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Policy {
    pub path: Option<FilePath>,
    preset: Option<Spanned<String>>,
    /// The tool that its preset is for.
    #[serde(skip)]
    pub tool: Option<&'static str>,
    /// The keys of the preset that do not apply.
    without: Vec<PresetKey>,
    /// With nothing, the file's extension chooses.
    pub format: Option<Format>,

    optional: Option<bool>,
    main: Option<bool>,
    /// Whether a subagent should leave the file to the agent that started it.
    orchestrator_only: Option<bool>,
    /// What a subagent may write all the same.
    pub subagents_may_write: Vec<Pattern>,
    on_violation: Option<OnViolation>,
    /// Whether the file describes the present, so that most of its text may go when that changes.
    pub may_shrink: Option<bool>,
    /// Whether its text is meant to last, so that other text in its place is a loss.
    is_memory: Option<bool>,
    /// Whether its tasks say how far the project has come.
    has_progress: Option<bool>,
    may_remove: Vec<Pattern>,
    /// Fields that may go once the named key beside them has content.
    pub may_remove_when: BTreeMap<Pattern, String>,
    warn_on_removal: Vec<Pattern>,
    never_remove: Vec<Pattern>,
    /// The three keys on removals, for this table and then for each that it builds on.
    #[serde(skip)]
    removals: Vec<Removals>,
    pub warn_if_unfinished: Vec<Pattern>,
    pub append_only: Vec<Pattern>,
    pub never_blank: Vec<Pattern>,
    pub set_once: Vec<Pattern>,
    pub only_grows: Vec<Pattern>,
    /// When one of these values changes, a new run has begun, and the old one is not held against it.
    pub new_run_when_changed: Vec<Pattern>,
    /// The same for the first line of a text that starts with this.
    pub new_run_line: Option<String>,
    /// The same for a write that puts new tasks in the place of a list in which all are done.
    pub new_run_when_finished: Option<bool>,
    pub types: BTreeMap<Pattern, Vec<Kind>>,
    /// Arrays of objects, and the key that identifies each object.
    pub records: BTreeMap<Pattern, String>,
    /// Values that are tasks though they lack the usual keys, and how their state is known.
    pub tasks: BTreeMap<Pattern, TaskState>,
    /// What begins a task that has no box: a tag such as `<task>`, or the first word of a heading.
    pub task_blocks: Vec<String>,
    sequence: Vec<Spanned<Sequence>>,
    pub transitions: Vec<Transitions>,
    schema: Option<Spanned<FilePath>>,
    #[serde(skip)]
    pub validator: Option<Arc<jsonschema::Validator>>,
    levels: BTreeMap<Rule, Level>,
    /// The rules whose level the user's own table sets.
    #[serde(skip)]
    own_levels: BTreeSet<Rule>,
    pub keep: Keep,
    /// A file in the same folder. When it goes too, the tool was uninstalled.
    pub installed_with: Option<String>,
    /// Whether its tool clears the whole folder away, so that this is no loss.
    pub folder_may_go: Option<bool>,
    /// What `restart` resets besides the sequence.
    pub restart: BTreeMap<Pattern, Value>,
    pub brief: Option<BriefFields>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum PresetKey {
    MayRemove,
    MayRemoveWhen,
    WarnOnRemoval,
    NeverRemove,
    WarnIfUnfinished,
    AppendOnly,
    NeverBlank,
    SetOnce,
    OnlyGrows,
    NewRunWhenChanged,
    Types,
    Records,
    Tasks,
    TaskBlocks,
    Sequence,
    Transitions,
    Levels,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnViolation {
    #[default]
    Restore,
    Repair,
    Observe,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TaskState {
    Open,
    Done,
    /// The value is a status, such as "done".
    ByStatus,
}

/// The retention limits.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Keep {
    pub backups: usize,
    pub backups_size: ByteSize,
    /// How many of the versions that a loss pinned are kept.
    pub pins: usize,
    pub rejected: usize,
    pub rejected_size: ByteSize,
    pub log_size: ByteSize,
}

impl Default for Keep {
    fn default() -> Self {
        let size = ByteSize::mib(64);
        Self {
            backups: 200,
            backups_size: size,
            pins: 50,
            rejected: 100,
            rejected_size: size,
            log_size: size,
        }
    }
}

/// Where `brief` finds what it reports.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct BriefFields {
    /// A label, and the values to list under it.
    pub show: BTreeMap<String, Pattern>,
    /// A label, and fields that mark their object as worth naming when they have content.
    pub name: BTreeMap<String, Pattern>,
    /// Lists of paths that should exist.
    pub files: Option<Pattern>,
    /// A folder that such paths may be relative to, besides the workspace.
    pub files_under: Option<Pattern>,
    /// The folder of the feature that is being worked on.
    pub feature: Option<Pattern>,
    pub user: Option<Pattern>,
    pub language: Option<Pattern>,
    /// What the user types in a new conversation to carry on.
    pub resume_with: Option<String>,
}

impl Policy {
    /// Whether the file may never exist, so that it is guarded only once it does.
    pub fn is_optional(&self) -> bool {
        self.optional.unwrap_or(false)
    }

    /// Whether this is its tool's chief state file, which commands take with no `--file`.
    pub fn is_main(&self) -> bool {
        self.main.unwrap_or(false)
    }

    pub fn is_memory(&self) -> bool {
        self.is_memory.unwrap_or(false)
    }

    pub fn has_progress(&self) -> bool {
        self.has_progress.unwrap_or(!self.is_memory())
    }

    pub fn on_violation(&self) -> OnViolation {
        self.on_violation.unwrap_or_default()
    }

    pub fn level(&self, rule: Rule) -> Level {
        match self.levels.get(&rule) {
            Some(&level) => level,
            None if rule == Rule::FileDeleted && !self.forbids_a_removal() => Level::Warn,
            None if rule == Rule::SubagentWrite && self.orchestrator_only != Some(true) => {
                Level::Off
            }
            None => rule.usual_level(),
        }
    }

    /// Whether a declared rule forbids some removal, and so also that of the whole file.
    fn forbids_a_removal(&self) -> bool {
        let rejects = |rule| self.level(rule) == Level::Reject;
        rejects(Rule::FieldRemoved)
            || rejects(Rule::TaskRemoved)
            || rejects(Rule::SectionRemoved)
            || (rejects(Rule::RecordRemoved) && !self.records.is_empty())
            || (rejects(Rule::EntryRemoved) && !self.append_only.is_empty())
            || self.removals.iter().any(|table| !table.never.is_empty())
    }

    pub fn has_own_level(&self, rule: Rule) -> bool {
        self.own_levels.contains(&rule)
    }

    /// Whether the rule holds in every case, and not only in those that look like an accident.
    pub fn is_declared(&self, rule: Rule) -> bool {
        self.has_own_level(rule) || self.level(rule) == Level::Reject
    }

    /// The rule's level for one case, which is quiet if it does not look like an accident.
    pub fn level_unless_meant(&self, rule: Rule, is_suspect: bool) -> Level {
        if is_suspect || self.is_declared(rule) {
            self.level(rule)
        } else {
            self.level(rule).min(Level::Quiet)
        }
    }

    /// The same rules, repairing where they would restore. This is what `--repair` asks for.
    pub fn repairing(&self) -> Self {
        let on_violation = match self.on_violation() {
            OnViolation::Observe => OnViolation::Observe,
            _ => OnViolation::Repair,
        };
        Self {
            on_violation: Some(on_violation),
            ..self.clone()
        }
    }

    /// The same rules, for a write that is known to be all that its writer had to write.
    pub fn for_whole_write(&self) -> Self {
        let mut policy = self.clone();
        if !self.has_own_level(Rule::CutOff) {
            policy.levels.insert(Rule::CutOff, Level::Off);
        }
        policy
    }

    /// The key that identifies the records of the array at `path`, if it holds records.
    pub fn record_key(&self, path: &[Step]) -> Option<&str> {
        let mut records = self.records.iter();
        records
            .find(|(pattern, _)| pattern.matches(path))
            .map(|(_, key)| key.as_str())
    }

    /// How the state of the value at `path` is known, if the policy calls that value a task.
    pub fn task_state(&self, path: &[Step]) -> Option<TaskState> {
        let mut tasks = self.tasks.iter();
        tasks
            .find(|(pattern, _)| pattern.matches(path))
            .map(|(_, &state)| state)
    }

    pub fn is_append_only(&self, path: &[Step]) -> bool {
        Pattern::any_matches(&self.append_only, path)
    }

    /// Whether the array at `path` is the lines of a text or Markdown file.
    pub fn has_lines_at(&self, path: &[Step]) -> bool {
        self.format.is_some_and(Format::has_lines)
            && matches!(path, [Step::Key(key)] if key == LINES)
    }

    /// Whether this version of the file is a JSON object, as a tool's state is.
    pub fn is_json_object(&self, root: Node) -> bool {
        self.format.is_none_or(Format::is_json) && root.is_object()
    }

    pub fn keeps_every_field(&self, root: Node) -> bool {
        self.is_json_object(root) && self.level(Rule::FieldRemoved) == Level::Reject
    }

    /// Whether what is at `path` may go with no remark.
    pub fn allows_removal(&self, path: &Path) -> bool {
        removals::is_allowed(&self.removals, path) == Some(true)
    }

    pub fn forbids_removal(&self, path: &Path) -> bool {
        removals::is_allowed(&self.removals, path) == Some(false)
    }

    /// The level at which `rule` reports the loss of what is at `path`.
    pub fn removal_level(&self, rule: Rule, path: &Path) -> Level {
        let is_never_blank = Pattern::any_matches(&self.never_blank, path.steps());
        removals::level(&self.removals, rule, self.level(rule), is_never_blank, path)
    }

    pub fn sequences(&self) -> impl Iterator<Item = &Sequence> {
        self.sequence.iter().map(Spanned::get_ref)
    }

    /// The sequence that says where the whole run stands, as opposed to one of its records.
    pub fn phases(&self) -> Option<&Sequence> {
        self.sequences()
            .find(|sequence| !sequence.field.has_wildcard())
    }

    /// Checks what deserialising cannot, and makes the table ready for use.
    fn prepare(&mut self) -> Result<(), (Range<usize>, String)> {
        for sequence in &mut self.sequence {
            let span = sequence.span();
            sequence
                .get_mut()
                .prepare()
                .map_err(|fault| (span, fault))?;
        }
        self.removals = vec![Removals {
            never: mem::take(&mut self.never_remove),
            allowed: mem::take(&mut self.may_remove),
            warned: mem::take(&mut self.warn_on_removal),
            levels: self.levels.keys().copied().collect(),
        }];
        Ok(())
    }

    fn without(&self, keys: &[PresetKey]) -> Self {
        let mut rest = self.clone();
        let mut removals = rest.removals.pop().unwrap_or_default();
        for key in keys {
            match key {
                PresetKey::MayRemove => removals.allowed.clear(),
                PresetKey::MayRemoveWhen => rest.may_remove_when.clear(),
                PresetKey::WarnOnRemoval => removals.warned.clear(),
                PresetKey::NeverRemove => removals.never.clear(),
                PresetKey::WarnIfUnfinished => rest.warn_if_unfinished.clear(),
                PresetKey::AppendOnly => rest.append_only.clear(),
                PresetKey::NeverBlank => rest.never_blank.clear(),
                PresetKey::SetOnce => rest.set_once.clear(),
                PresetKey::OnlyGrows => rest.only_grows.clear(),
                PresetKey::NewRunWhenChanged => {
                    rest.new_run_when_changed.clear();
                    rest.new_run_line = None;
                    rest.new_run_when_finished = None;
                }
                PresetKey::Types => rest.types.clear(),
                PresetKey::Records => rest.records.clear(),
                PresetKey::Tasks => rest.tasks.clear(),
                PresetKey::TaskBlocks => rest.task_blocks.clear(),
                PresetKey::Sequence => rest.sequence.clear(),
                PresetKey::Transitions => rest.transitions.clear(),
                PresetKey::Levels => {
                    rest.levels.clear();
                    removals.levels.clear();
                }
            }
        }
        rest.removals.push(removals);
        rest
    }

    /// Lists and tables add to those of `base`. A single value, or the order for the same field, replaces its own.
    fn on_top_of(self, base: &Self) -> Self {
        fn both<C: Clone + IntoIterator + Extend<C::Item>>(base: &C, own: C) -> C {
            let mut all = base.clone();
            all.extend(own);
            all
        }
        let ordered: Vec<_> = self
            .sequences()
            .map(|s| &s.field)
            .chain(self.transitions.iter().map(|t| &t.field))
            .collect();
        let mut base = base.clone();
        base.sequence
            .retain(|sequence| !ordered.contains(&&sequence.get_ref().field));
        base.transitions
            .retain(|table| !ordered.contains(&&table.field));
        Self {
            path: self.path.or(base.path),
            optional: self.optional.or(base.optional),
            main: self.main.or(base.main),
            orchestrator_only: self.orchestrator_only.or(base.orchestrator_only),
            on_violation: self.on_violation.or(base.on_violation),
            may_shrink: self.may_shrink.or(base.may_shrink),
            is_memory: self.is_memory.or(base.is_memory),
            has_progress: self.has_progress.or(base.has_progress),
            format: self.format.or(base.format),
            removals: both(&self.removals, base.removals),
            may_remove_when: both(&base.may_remove_when, self.may_remove_when),
            warn_if_unfinished: both(&base.warn_if_unfinished, self.warn_if_unfinished),
            append_only: both(&base.append_only, self.append_only),
            never_blank: both(&base.never_blank, self.never_blank),
            subagents_may_write: both(&base.subagents_may_write, self.subagents_may_write),
            set_once: both(&base.set_once, self.set_once),
            only_grows: both(&base.only_grows, self.only_grows),
            new_run_when_changed: both(&base.new_run_when_changed, self.new_run_when_changed),
            types: both(&base.types, self.types),
            records: both(&base.records, self.records),
            tasks: both(&base.tasks, self.tasks),
            task_blocks: both(&base.task_blocks, self.task_blocks),
            sequence: both(&base.sequence, self.sequence),
            transitions: both(&base.transitions, self.transitions),
            levels: both(&base.levels, self.levels),
            restart: both(&base.restart, self.restart),
            new_run_when_finished: self.new_run_when_finished.or(base.new_run_when_finished),
            new_run_line: self.new_run_line.or(base.new_run_line),
            installed_with: self.installed_with.or(base.installed_with),
            folder_may_go: self.folder_may_go.or(base.folder_may_go),
            brief: self.brief.or(base.brief),
            ..self
        }
    }
}
