//! Puts each outcome of a write, or of a command, into a plan.

use std::sync::Arc;

use jiff::SignedDuration;

use super::{
    Decision, FileAction, GitAnswer, Held, Judgement, Kept, Observation, Plan, Whereabouts, Write,
    repair::Repair,
};
use crate::{
    diff::{ClippedPatch, Diff},
    document::{Digest, Document, KEPT_BYTES},
    history::{Attributes, Entry, Event, JournalEnd, Mode, Outcome, Version},
    policy::{OnViolation, Policy, Rule},
    rules::{Progress, Verdict},
    text::{self, some_of},
};

const CHECKED_OUT: &str = "git checked this version out";
const NOT_UNDONE: &str =
    "it was not undone, because a valid write before it could not be backed up";

/// An entry notes the time of its write if that was longer ago than this.
const PROMPT: SignedDuration = SignedDuration::from_millis(100);

pub struct Planner<'a> {
    policy: &'a Policy,
    seen: &'a Observation,
    /// The mode and owner for bytes that the guard puts in the file.
    attributes: Option<Attributes>,
    /// As it will be once the plan so far has been carried out.
    end: JournalEnd,
    plan: Plan,
}

/// The steps that all plans are made of.
impl<'a> Planner<'a> {
    pub fn new(policy: &'a Policy, end: &JournalEnd, seen: &'a Observation) -> Self {
        let attributes = match (seen.identity.attributes, end.state.identity.attributes) {
            (Some(now), Some(former)) if seen.trusts_journal => Some(now.as_private_as(former)),
            (now, _) => now,
        };
        Self {
            policy,
            seen,
            attributes,
            end: end.clone(),
            plan: Plan::default(),
        }
    }

    /// The next entry, still to be filled in.
    pub fn entry(&self, event: Event) -> Entry {
        let mut entry = Entry::new(
            self.end.last_id.next(),
            self.seen.time,
            event,
            self.end.state.clone(),
        );
        if self.end.state.suspended_until(entry.time).is_none() {
            entry.state.suspension = None;
        }
        entry.note = self.end.damage.clone();
        entry
    }

    fn judged_entry(&self, event: Event, judgement: &Judgement) -> Entry {
        let mut entry = self.entry(event);
        entry.set_verdict(&judgement.verdict);
        if self.seen.baseline_is_outdated && event == Event::Observed {
            entry.remark(NOT_UNDONE);
        }
        entry.base = judgement
            .made_from
            .as_ref()
            .map(|earlier| earlier.version.digest);
        if let Some(patch) = &judgement.patch {
            entry.set_patch(patch);
        }
        entry
    }

    /// Adds the entry, or folds it into the last one if that is the same refused write.
    pub fn record(&mut self, mut entry: Entry) {
        if let Some(last) = self
            .end
            .last
            .as_ref()
            .filter(|last| last.is_repeated_by(&entry))
        {
            // A write that was left in place is only being seen again.
            let is_written_again = last.outcome == Some(Outcome::Restored);
            entry = Entry {
                id: last.id,
                time: last.time,
                version: last.version,
                repeats: last.repeats + u64::from(is_written_again),
                last_time: if is_written_again {
                    Some(entry.time)
                } else {
                    last.last_time
                },
                ..entry
            };
        }
        self.end.advance(&entry);
        self.plan.entries.push(entry);
    }

    /// Keeps the document, and makes it the baseline as of `entry`.
    fn promote(&mut self, entry: &mut Entry, document: &Document, digest: Digest) {
        let bytes = document.bytes();
        let version = Version {
            id: entry.id,
            digest,
            size: bytes.len() as u64,
        };
        self.plan.keep.push(Kept {
            is_good: true,
            digest,
            bytes: Some(bytes.clone()),
        });
        entry.phase = Progress::of_run(self.policy, document.root())
            .map(|progress| progress.name().to_owned());
        entry.version = Some(version);
        entry.state.baseline = Some(version);
        entry.state.identity = self.seen.identity.clone();
        entry.state.mode = self.mode_from_now_on();
        let old = self.seen.last_good();
        let replaced = old.filter(|_| !entry.was_gone).map(|old| &*old.document);
        entry.set_changes(self.policy, replaced, Some(document));
        if let Some(old) = old
            && entry.patch.is_none()
        {
            entry.set_patch(&ClippedPatch::of(Diff::new(
                self.policy,
                old.document.root(),
                document.root(),
            )));
        }
    }

    /// A conflict's owner may go on editing until git no longer counts the path as unmerged.
    fn mode_from_now_on(&self) -> Mode {
        let may_be_unmerged = match self.seen.git_answer.as_deref() {
            Some(GitAnswer::Facts(facts)) => facts.is_unmerged,
            _ => matches!(self.end.state.mode, Mode::Conflict | Mode::Resolving),
        };
        if may_be_unmerged {
            Mode::Resolving
        } else {
            Mode::Guarding
        }
    }

    /// Keeps the write in hand, which does not become the baseline, as the bytes of `entry`.
    fn keep_refused(&mut self, entry: &mut Entry, write: &Write) {
        self.plan.keep.push(Kept {
            is_good: false,
            digest: write.digest,
            bytes: write.bytes.clone(),
        });
        if write.size > KEPT_BYTES {
            entry.remark(format!(
                "of its {} bytes, the first {} MiB are kept",
                write.size,
                KEPT_BYTES >> 20
            ));
        }
        entry.version = Some(Version {
            id: entry.id,
            digest: write.digest,
            size: write.size.min(KEPT_BYTES),
        });
    }

    pub fn finish(mut self, action: Option<FileAction>) -> Plan {
        self.plan.action = action.filter(|_| self.seen.is_current);
        self.plan
    }
}

/// The outcomes of a write.
impl Planner<'_> {
    pub(super) fn keep_again(mut self, write: &Write) -> Plan {
        self.plan.keep.push(Kept {
            is_good: true,
            digest: write.digest,
            bytes: write.bytes.clone(),
        });
        self.finish(None)
    }

    pub(super) fn take_as_baseline(
        mut self,
        event: Event,
        note: Option<&str>,
        judgement: &Judgement,
    ) -> Plan {
        let mut entry = self.promoted_write(event, note, judgement);
        let is_a_loss = judgement.verdict.loses_something();
        if is_a_loss && event != Event::Adopted {
            entry.mark_loss();
        } else if event == Event::Baseline || judgement.verdict.new_run.is_some() {
            entry.pin_previous_if_different();
        } else if is_a_loss || judgement.verdict.replaces.is_some() {
            entry.pin_loss();
        }
        entry.near_git = self.seen.git.by_git && !is_a_loss && event == Event::Accepted;
        entry.replaced = judgement.verdict.replaces.clone();
        self.record(entry);
        self.finish(None)
    }

    fn promoted_write(&mut self, event: Event, note: Option<&str>, judgement: &Judgement) -> Entry {
        let mut entry = self.judged_entry(event, judgement);
        if let Some((document, write)) = judgement.whole().zip(self.seen.file.write()) {
            self.promote(&mut entry, document, write.digest);
            // A file's time can be older than its coming here, but it came after the last entry.
            let last_time = self.end.last.as_ref().map(Entry::latest_time);
            let written = write.changed.max(last_time.unwrap_or(write.changed));
            let is_late = event == Event::Baseline || entry.time.duration_since(written) > PROMPT;
            entry.written = Some(written.min(entry.time)).filter(|_| is_late);
        }
        if let Some(note) = note {
            entry.remark(note);
        }
        entry
    }

    pub(super) fn adopt_from_git(mut self, judgement: &Judgement) -> Plan {
        let document = match &judgement.document {
            Some(Ok(document)) => document,
            Some(Err(_)) => return self.leave(Event::Conflict, judgement),
            None => return self.go_dormant(None),
        };
        let mut entry = self.promoted_write(Event::Adopted, Some(CHECKED_OUT), judgement);
        self.note_checkout(&mut entry, document);
        if judgement.verdict.passes() && !entry.discarded {
            entry.event = Event::Accepted;
            entry.note = self.end.damage.clone();
        }
        // A checkout of an older version is not a stale write.
        entry.drop_stale_write();
        if entry.event == Event::Adopted || entry.did_harm() {
            entry.pin_previous_if_different();
        }
        let is_suspect = self.may_be_a_committed_edit() || self.is_careless_resolution(judgement);
        if entry.did_harm() && !entry.discarded && is_suspect {
            entry.mark_loss();
        }
        self.record(entry);
        self.finish(None)
    }

    /// An edit that is committed before any guard looks leaves the same traces as `revert -n` does.
    fn may_be_a_committed_edit(&self) -> bool {
        match (self.seen.git_answer.as_deref(), self.seen.file.write()) {
            (Some(GitAnswer::Facts(facts)), Some(write)) => {
                !self.seen.git.is_witnessed && facts.holds(write.digest) == Held::Committed
            }
            _ => false,
        }
    }

    /// Whether the write ends a conflict, and lacks something that both of its sides had.
    fn is_careless_resolution(&self, judgement: &Judgement) -> bool {
        match (self.seen.git_answer.as_deref(), judgement.whole()) {
            (Some(GitAnswer::Facts(facts)), Some(write)) => {
                (facts.is_unmerged || facts.resolution_moved)
                    && facts.both_sides_had(self.policy, write, &judgement.verdict)
            }
            _ => false,
        }
    }

    /// Adopts the version that git wrote and that the write in hand was made from.
    pub(super) fn adopt_unseen_checkout(mut self, document: Arc<Document>) -> Plan {
        let mut entry = self.entry(Event::Adopted);
        self.promote(&mut entry, &document, Digest::of(document.bytes()));
        entry.remark(CHECKED_OUT);
        self.note_checkout(&mut entry, &document);
        entry.pin_previous_if_different();
        self.record(entry);
        self.plan.judge_again = true;
        self.finish(None)
    }

    pub(super) fn accept_unseen_commit(mut self, document: &Document) -> Plan {
        let mut entry = self.entry(Event::Accepted);
        self.promote(&mut entry, document, Digest::of(document.bytes()));
        entry.remark("this version was committed before the guard had read it");
        entry.pin_previous_if_different();
        self.record(entry);
        self.plan.judge_again = true;
        self.finish(None)
    }

    fn note_checkout(&self, entry: &mut Entry, checked_out: &Document) {
        entry.by_git = true;
        entry.looks_like_restart = false;
        if let Some((baseline, answer)) = self
            .seen
            .baseline
            .as_ref()
            .zip(self.seen.git_answer.as_ref())
            && let Some(work) = answer.discarded_work(self.policy, baseline, checked_out)
        {
            entry.discarded = true;
            entry.base = Some(work.base);
            entry.remark(format!(
                "it discarded uncommitted work at {}",
                some_of(&work.paths, 5)
            ));
        }
    }

    /// A conflict is left as it is, and any document is taken as its resolution.
    pub(super) fn leave_to_owner(self, judgement: &Judgement) -> Decision {
        if judgement.whole().is_some() {
            let is_a_loss = self.is_careless_resolution(judgement);
            let note = Some("this resolves a git conflict");
            let mut plan = self.take_as_baseline(Event::Adopted, note, judgement);
            if let Some(entry) = plan.entries.last_mut().filter(|_| is_a_loss) {
                entry.mark_loss();
            }
            return plan.into();
        }
        if self.end.state.mode == Mode::Conflict {
            return Decision::Idle;
        }
        self.leave(Event::Conflict, judgement).into()
    }

    /// Records what is not a document, and leaves both it and the baseline alone.
    pub(super) fn leave(mut self, event: Event, judgement: &Judgement) -> Plan {
        if event == Event::Conflict && self.end.state.mode == Mode::Conflict {
            return self.finish(None);
        }
        let mut entry = self.judged_entry(event, judgement);
        if let Some(write) = self.seen.file.write() {
            self.keep_refused(&mut entry, write);
        }
        if event == Event::Conflict {
            entry.state.mode = Mode::Conflict;
            entry.pin_previous();
        }
        self.record(entry);
        self.finish(None)
    }

    /// `loss` is the verdict on a deletion that stands.
    pub(super) fn go_dormant(mut self, loss: Option<&Verdict>) -> Plan {
        let mut entry = self.dormant_entry(loss);
        entry.is_loss = entry.did_harm() && entry.state.suspension.is_none();
        let Whereabouts {
            new_path,
            is_renamed,
            ..
        } = &self.seen.whereabouts;
        if let Some(path) = new_path {
            entry.remark(format!("it has moved to {}", text::path(path)));
            entry.renamed_to = is_renamed.then(|| path.to_string_lossy().into());
        } else if let Some(old) = self.seen.last_good() {
            entry.set_changes(self.policy, Some(&old.document), None);
        }
        self.record(entry);
        self.finish(None)
    }

    /// Stops guarding a file that can no longer be judged.
    pub(super) fn give_up(mut self, judgement: &Judgement) -> Plan {
        let entry = self.dormant_entry(Some(&judgement.verdict.clone().into_warnings()));
        self.record(entry);
        self.finish(None)
    }

    fn dormant_entry(&self, verdict: Option<&Verdict>) -> Entry {
        let mut entry = self.entry(Event::Dormant);
        if let Some(verdict) = verdict {
            entry.set_verdict(verdict);
        }
        entry.state.mode = Mode::Dormant;
        entry.folder_gone = !self.seen.continues;
        entry.pin_previous();
        entry
    }

    pub(super) fn reject(mut self, judgement: &Judgement) -> Plan {
        let Some(baseline) = &self.seen.baseline else {
            return self.finish(None);
        };
        // With a known base the merge is no guess, so it needs no consent.
        let mut rules = judgement
            .verdict
            .violations
            .iter()
            .map(|reason| reason.rule);
        let may_merge = self.policy.on_violation() == OnViolation::Repair
            || rules.all(|rule| rule == Rule::UnreadChange);
        let repair = may_merge
            .then(|| Repair::of(self.policy, baseline, judgement))
            .flatten();
        let mut entry = self.judged_entry(Event::Rejected, judgement);
        entry.state.mode = Mode::Guarding;
        entry.looks_like_rewind = self.seen.is_earlier_version;
        entry.left_work_out = repair.as_ref().is_some_and(|repair| repair.leaves_work_out);
        entry.outcome = Some(match repair {
            Some(_) => Outcome::Repaired,
            None if self.seen.is_current => Outcome::Restored,
            None => Outcome::Superseded,
        });
        if let Some(write) = self.seen.file.write() {
            self.keep_refused(&mut entry, write);
        }
        // A writer that renames a file over a symlink replaces the link.
        let action = match (&self.end.state.identity.link, &self.seen.identity.link) {
            (Some(link), None) if self.seen.trusts_journal => FileAction::RestoreLink(link.clone()),
            _ => FileAction::Restore(baseline.document.bytes().clone()),
        };
        if matches!(action, FileAction::Restore(_)) && self.seen.is_current {
            entry.state.identity.attributes = self.attributes;
        }
        self.record(entry);
        match repair {
            Some(repair) => self.write_repair(repair),
            None => self.finish(Some(action)),
        }
    }

    /// Adds the work of a repair that never reached the file to the valid write that overtook it.
    pub(super) fn complete_repair(mut self, judgement: &Judgement) -> Plan {
        let baseline = self.seen.baseline.as_ref();
        let repair =
            baseline.and_then(|ours| Repair::after_overtaking(self.policy, ours, judgement));
        let Some(repair) = repair else {
            return self.take_as_baseline(Event::Accepted, None, judgement);
        };
        let mut entry = self.judged_entry(Event::Displaced, judgement);
        entry.left_work_out = repair.leaves_work_out;
        entry.remark("this write overtook a repair, and was merged with it");
        if let Some(write) = self.seen.file.write() {
            self.keep_refused(&mut entry, write);
        }
        self.record(entry);
        self.write_repair(repair)
    }

    fn write_repair(mut self, repair: Repair) -> Plan {
        let mut entry = Entry {
            source: Some(self.end.last_id),
            left_work_out: repair.leaves_work_out,
            ..self.entry(Event::Repaired)
        };
        entry.set_patch(&repair.patch);
        self.promote(
            &mut entry,
            &repair.document,
            Digest::of(repair.document.bytes()),
        );
        entry.state.identity.attributes = self.attributes;
        if repair.verdict.loses_something() {
            entry.set_verdict(&repair.verdict);
            entry.mark_loss();
        } else if repair.removes_a_record {
            entry.pin_loss();
        }
        repair.notes.iter().for_each(|note| entry.remark(note));
        self.record(entry);
        self.finish(Some(FileAction::Repair(repair.document.bytes().clone())))
    }
}

/// The outcomes of a command.
impl Planner<'_> {
    /// Makes `document` the file and the baseline. `fill` completes the entry for that.
    pub fn write(
        mut self,
        event: Event,
        document: &Document,
        fill: impl FnOnce(&mut Entry),
    ) -> Plan {
        if let Some(write) = self
            .seen
            .file
            .write()
            .filter(|_| !self.seen.holds_baseline(&self.end))
        {
            let mut displaced = self.entry(Event::Displaced);
            self.keep_refused(&mut displaced, write);
            displaced.remark("this was in the file, and was kept before it was replaced");
            self.record(displaced);
        }
        let mut entry = self.entry(event);
        entry.was_gone = self.seen.file.write().is_none();
        self.promote(&mut entry, document, Digest::of(document.bytes()));
        entry.state.mode = Mode::Guarding;
        entry.state.identity.attributes = self.attributes;
        fill(&mut entry);
        self.record(entry);
        self.finish(Some(FileAction::Write(document.bytes().clone())))
    }

    /// Deletes the file, and stops guarding until there is a new one.
    pub fn delete(mut self, mut entry: Entry) -> Plan {
        entry.state.mode = Mode::Dormant;
        entry.pin_previous();
        let old = self.seen.last_good().map(|old| &*old.document);
        entry.set_changes(self.policy, old, None);
        self.record(entry);
        self.finish(Some(FileAction::Delete))
    }

    /// Keeps the text of an edit that a hook has stopped, so that a person can see it and accept it.
    pub fn note_denied_edit(mut self, mut entry: Entry, write: &Write) -> Plan {
        self.keep_refused(&mut entry, write);
        self.add_patch(&mut entry, write);
        self.note(entry)
    }

    fn add_patch(&self, entry: &mut Entry, write: &Write) {
        let old = self.seen.baseline.as_ref();
        if let (Some(old), Ok(new)) = (old, write.parse_after(old)) {
            let diff = Diff::new(self.policy, old.document.root(), new.root());
            entry.set_patch(&ClippedPatch::of(diff));
        }
    }

    /// Only adds an entry, such as a pin.
    pub fn note(mut self, entry: Entry) -> Plan {
        self.record(entry);
        self.finish(None)
    }

    /// Keeps a write that was replaced before it could be judged. `base` is the version that its
    /// writer found, if that is known.
    pub fn note_raced_write(mut self, write: &Write, base: Option<Digest>) -> Plan {
        let mut entry = Entry {
            base,
            ..self.entry(Event::Displaced)
        };
        self.keep_refused(&mut entry, write);
        self.add_patch(&mut entry, write);
        entry.remark("this write was replaced before it could be judged, and was kept");
        self.record(entry);
        self.finish(None)
    }
}
