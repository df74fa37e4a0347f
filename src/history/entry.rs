//! One line of the journal. `docs/store.md` describes the format, which later releases must go on
//! reading.

use std::{fmt, ops::Not};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Changes, EntryId, EntryName, GuardState, Tag, Version, compare};
use crate::{
    diff::{ClippedPatch, StoredPatch},
    document::{Digest, Document},
    policy::{Policy, Rule},
    rules::{Verdict, Violation},
    task::TaskCount,
    text::clip,
};

/// An entry lists at most this many violations and as many warnings, which bounds the length of its
/// line.
const MOST_LISTED: usize = 100;
/// The names in `changes` take about this much at most. Every look reads the last entry, and a first
/// version would always fill it, so that gets less.
const CHANGES_BYTES: usize = 4096;
const FIRST_CHANGES_BYTES: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    Baseline,
    Accepted,
    Rejected,
    Adopted,
    Observed,
    /// A write that is not a document, left in place during a suspension or as half of an append.
    Tolerated,
    Conflict,
    Dormant,
    Displaced,
    Repaired,
    Restored,
    Overruled,
    Salvaged,
    Applied,
    Advanced,
    Restarted,
    Pinned,
    /// Pinned by a hook before the agent compacts its context. Only the latest few such pins are
    /// kept.
    Compacting,
    Unpinned,
    Suspended,
    Resumed,
    /// A person said that the missing work is not wanted.
    Dismissed,
    /// A hook stopped an agent's tool before it could make a bad write.
    Denied,
    /// The file was renamed, or its workspace was found at another path.
    Moved,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// What became of a rejected write.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Restored,
    Repaired,
    /// Another write replaced it before the guard did.
    Superseded,
    /// It could not be replaced; the note says why.
    Stuck,
}

/// A reader's position in the journal. It includes the repeat count, because the last entry can
/// still gain repeats.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cursor {
    pub id: EntryId,
    pub repeats: u64,
}

/// The agent that made a write, as far as its hooks say.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Writer {
    pub agent: String,
    /// The agent's own id for the subagent, if it was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
}

impl fmt::Display for Writer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.subagent {
            Some(id) => write!(f, "{}'s subagent {id}", self.agent),
            None => f.write_str(&self.agent),
        }
    }
}

/// An entry's part in a `restore` of many files, and what it takes to undo that.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GoingBack {
    /// When the command began, which is its name.
    pub began: Timestamp,
    /// How many folders above the file were gone until this entry.
    pub gone_folders: usize,
    /// The losses that were listed until this entry.
    pub losses: Vec<EntryId>,
    /// For an undo, the losses that it lists again.
    pub reopens: Vec<EntryId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: EntryId,
    pub time: Timestamp,
    /// When its bytes were written, if the guard saw them only later.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<Timestamp>,
    pub event: Event,
    pub violations: Vec<Violation>,
    pub warnings: Vec<Violation>,
    pub repeats: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_time: Option<Timestamp>,
    /// How many violations and warnings there were beyond those listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unlisted: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// The bytes that were written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    /// The baseline before this entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<Version>,
    /// The backup that this entry pins, or unpins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pins: Option<EntryId>,
    /// Whether that pin is for a loss, and so counts against the limit on such pins.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub pins_loss: bool,
    /// For a write that was repaired, and for its repair: whether some work of one side is not in it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub left_work_out: bool,
    /// The entry whose bytes were restored, accepted or salvaged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<EntryId>,
    /// For a good version, its current step in the sequence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writer: Option<Writer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The RFC 6902 diff from `previous` to `version`, if both are documents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<StoredPatch>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub patch_clipped: bool,
    /// What it did to the baseline, and the tasks that the file then had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks: Option<TaskCount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub going_back: Option<GoingBack>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub new_run: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub by_git: bool,
    /// It may be git's. Git is not asked about a write that loses nothing.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub near_git: bool,
    /// Git overwrote uncommitted work.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub discarded: bool,
    /// The file was not there until this entry brought it back.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub was_gone: bool,
    /// The file went dormant because its whole folder was gone.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub folder_gone: bool,
    /// If work was lost, the version that the work was based on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Digest>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub looks_like_restart: bool,
    /// The rejected write is exactly an earlier good version.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub looks_like_rewind: bool,
    /// The write or the deletion stands, and what it took is listed as missing.
    #[serde(default, rename = "loss", skip_serializing_if = "Not::not")]
    pub is_loss: bool,
    /// The title of the text that this one took the place of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced: Option<String>,
    /// The file's other name inside the workspace, in the last entry under its old name and the first
    /// under its new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    /// The guard's state after this entry, so that a guard needs to read only the journal's last
    /// line.
    #[serde(rename = "standing")]
    pub state: GuardState,
}

impl Entry {
    pub fn new(id: EntryId, time: Timestamp, event: Event, state: GuardState) -> Self {
        Self {
            id,
            time,
            written: None,
            event,
            violations: Vec::new(),
            warnings: Vec::new(),
            repeats: 1,
            last_time: None,
            unlisted: None,
            outcome: None,
            version: None,
            previous: state.baseline,
            pins: None,
            pins_loss: false,
            left_work_out: false,
            source: None,
            phase: None,
            by: None,
            writer: None,
            note: None,
            patch: None,
            patch_clipped: false,
            changes: None,
            tasks: None,
            going_back: None,
            new_run: false,
            by_git: false,
            near_git: false,
            discarded: false,
            was_gone: false,
            folder_gone: false,
            base: None,
            looks_like_restart: false,
            looks_like_rewind: false,
            is_loss: false,
            replaced: None,
            renamed_to: None,
            renamed_from: None,
            state,
        }
    }

    pub fn set_verdict(&mut self, verdict: &Verdict) {
        let listed = |all: &[Violation]| -> Vec<_> {
            let clipped = |reason: &Violation| {
                let (path, message) = (clip(&reason.path, 400), clip(&reason.message, 400));
                Violation::new(reason.rule, &path, message)
            };
            all.iter().take(MOST_LISTED).map(clipped).collect()
        };
        self.violations = listed(&verdict.violations);
        self.warnings = listed(&verdict.warnings);
        let unlisted =
            verdict.unlisted + verdict.all().count() - self.violations.len() - self.warnings.len();
        self.unlisted = Some(unlisted).filter(|&unlisted| unlisted > 0);
        self.new_run = verdict.new_run.is_some();
        self.looks_like_restart = verdict.looks_like_restart && !verdict.passes();
    }

    pub fn set_patch(&mut self, patch: &ClippedPatch) {
        self.patch = patch.stored();
        self.patch_clipped = patch.is_clipped();
    }

    /// A version is nothing where there is no file.
    pub fn set_changes(&mut self, policy: &Policy, old: Option<&Document>, new: Option<&Document>) {
        let room = old.map_or(FIRST_CHANGES_BYTES, |_| CHANGES_BYTES);
        let [old, new] = [old, new].map(|version| version.map(Document::root));
        self.changes = Some(compare(policy, old, new, None).shortened(room));
        self.tasks = new.and_then(|new| TaskCount::of(policy, new));
    }

    pub fn drop_stale_write(&mut self) {
        self.violations
            .retain(|reason| !reason.rule.is_about_an_old_copy());
        self.warnings
            .retain(|reason| !reason.rule.is_about_an_old_copy());
    }

    pub fn remark(&mut self, remark: impl AsRef<str>) {
        let remark = clip(remark.as_ref(), 1000);
        self.note = Some(match self.note.take() {
            Some(note) => format!("{note}; {remark}"),
            None => remark,
        });
    }

    pub fn pin_previous(&mut self) {
        self.pins = self.previous.map(|previous| previous.id);
    }

    pub fn pin_previous_if_different(&mut self) {
        if self.previous_digest() != self.digest() {
            self.pin_previous();
        }
    }

    pub fn pin_loss(&mut self) {
        self.pin_previous_if_different();
        self.pins_loss = self.pins.is_some();
    }

    /// Lists what its write lost as missing, unless the user had suspended the guard to edit freely.
    pub fn mark_loss(&mut self) {
        self.pin_loss();
        self.is_loss = self.state.suspended_until(self.time).is_none();
    }

    /// Changes each number in it, so that the entry `from` becomes `to`.
    pub fn renumber(&mut self, from: EntryId, to: EntryId) {
        let versions = [
            &mut self.version,
            &mut self.previous,
            &mut self.state.baseline,
        ];
        let of_versions = versions
            .into_iter()
            .flatten()
            .map(|version| &mut version.id);
        let losses = self.going_back.iter_mut();
        let losses = losses.flat_map(|it| it.losses.iter_mut().chain(&mut it.reopens));
        let others = self.pins.iter_mut().chain(&mut self.source).chain(losses);
        for id in of_versions.chain(others).chain([&mut self.id]) {
            *id = id.shifted(from, to);
        }
    }

    /// Whether the guard took the write out of the file for no other reason than that it was stale.
    pub fn was_undone_only_as_stale(&self) -> bool {
        matches!(self.outcome, Some(Outcome::Restored | Outcome::Repaired))
            && matches!(&self.violations[..], [only] if only.rule == Rule::StaleWrite)
    }

    /// Whether its version was set by git or by a person, instead of being an edit of the previous
    /// one.
    pub fn starts_afresh(&self) -> bool {
        self.new_run
            || self.by_git
            || matches!(
                self.event,
                Event::Baseline
                    | Event::Adopted
                    | Event::Restored
                    | Event::Overruled
                    | Event::Restarted
            )
    }

    /// Its violations, and then its warnings.
    pub fn reasons(&self) -> impl Iterator<Item = &Violation> {
        self.violations.iter().chain(&self.warnings)
    }

    pub fn warns_of(&self, rule: Rule) -> bool {
        self.warnings.iter().any(|warning| warning.rule == rule)
    }

    pub fn did_harm(&self) -> bool {
        self.reasons().any(Violation::is_harm)
    }

    pub fn digest(&self) -> Option<Digest> {
        Some(self.version?.digest)
    }

    pub fn previous_digest(&self) -> Option<Digest> {
        Some(self.previous?.digest)
    }

    /// Whether its writer may have had the whole file. A write of less than half, such as one line that
    /// was meant to be appended, is no base for that writer's next.
    pub fn may_be_a_copy(&self) -> bool {
        let size = |version: Option<Version>| version.map_or(0, |version| version.size);
        size(self.version).saturating_mul(2) >= size(self.previous)
    }

    /// Whether its bytes became the baseline.
    pub fn is_good(&self) -> bool {
        self.version.is_some() && self.version == self.state.baseline
    }

    /// Whether the write was rejected, or would have been if the guard had not been only observing.
    pub fn is_rejection(&self) -> bool {
        matches!(self.event, Event::Rejected | Event::Observed)
    }

    /// Whether it is a write that a hook stopped for breaking a rule, and not only to ask about a loss.
    pub fn is_denial(&self) -> bool {
        self.event == Event::Denied && !self.violations.is_empty()
    }

    /// Whether the write is no document.
    pub fn is_unreadable(&self) -> bool {
        let mut rules = self.violations.iter().map(|reason| reason.rule);
        rules.any(|rule| Rule::UNREADABLE.contains(&rule))
    }

    /// For a denied edit: whether it is known what that would have made of the file.
    pub fn can_be_accepted(&self) -> bool {
        let is_a_deletion = self
            .reasons()
            .any(|reason| reason.rule == Rule::FileDeleted);
        is_a_deletion || (self.version.is_some() && !self.is_unreadable())
    }

    /// Whether an agent of this name made it, as its hooks or its MCP client say.
    pub fn is_by(&self, agent: &str) -> bool {
        let writer = self.writer.iter();
        let names = writer.flat_map(|writer| [&writer.agent].into_iter().chain(&writer.subagent));
        let client = self.by.as_deref().and_then(|by| by.split_once(" via "));
        let agent = agent.to_lowercase();
        (self.by_git && agent == "git")
            || names.into_iter().any(|name| name.to_lowercase() == agent)
            || client.is_some_and(|(_, client)| client.to_lowercase().contains(&agent))
    }

    /// When the file came to be as this entry says.
    pub fn took_effect(&self) -> Timestamp {
        self.written.unwrap_or(self.time)
    }

    pub fn cursor(&self) -> Cursor {
        Cursor {
            id: self.id,
            repeats: self.repeats,
        }
    }

    pub fn latest_time(&self) -> Timestamp {
        self.last_time.unwrap_or(self.time)
    }

    /// Whether `next` is the same refused write again.
    pub fn is_repeated_by(&self, next: &Self) -> bool {
        let key = |entry: &Self| (entry.event, entry.is_good(), entry.digest(), entry.previous);
        matches!(
            next.event,
            Event::Rejected | Event::Observed | Event::Tolerated
        ) && !next.violations.is_empty()
            && (key(self), &self.violations) == (key(next), &next.violations)
    }

    /// The entry as `--json` gives it: without the guard's own bookkeeping.
    pub fn to_json(&self, file: &std::path::Path) -> serde_json::Value {
        let without_patch = Self {
            patch: None,
            ..self.clone()
        };
        let mut json = serde_json::to_value(without_patch).unwrap_or_default();
        if let Some(fields) = json.as_object_mut() {
            if let Some(patch) = &self.patch {
                fields.insert("patch".into(), patch.to_value());
            }
            fields.shift_remove("standing");
            let baseline = self.state.baseline.map(|version| version.id.number());
            fields.insert("baseline".into(), baseline.into());
            fields.insert("file".into(), file.to_string_lossy().into());
            let (tag, id) = (Some(Tag::of(file)), self.id);
            fields.insert("name".into(), EntryName { tag, id }.to_string().into());
        }
        json
    }
}
