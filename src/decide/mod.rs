//! Decides what to do about a write. It takes what was observed, and returns a plan that holds
//! everything to be done. It does no I/O and reads no clock, so tests can drive it with neither.

mod author;
mod events;
mod judgement;
mod observation;
mod plan;
mod planner;
mod readings;
#[cfg(test)]
mod readings_tests;
mod repair;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use tracing::debug;

use self::{author::Author, judgement::Judgement};
pub use self::{
    author::{GitAnswer, GitFacts, GitVersion, Held},
    events::{Events, Writers},
    judgement::made_from,
    observation::{FileStatus, GitSigns, History, Observation, Wanted, Whereabouts, Write},
    plan::{Decision, FileAction, Kept, Plan},
    planner::Planner,
    readings::{GitFolder, LastLook, Readings},
};
use crate::{
    document::{Document, LINES, MAX_BYTES, MAX_LINES, MAX_TOML_BYTES, ParseError},
    history::{Backup, Event, JournalEnd, Mode},
    policy::{OnViolation, Policy},
    rules::Verdict,
};

/// For a file that is missing, empty or cut short: a writer may be between two opens.
pub const GRACE: Duration = Duration::from_millis(1500);
/// The same where nothing tells whether a writer still has the file open, as with a slow `jq … > file`.
pub const BLIND_GRACE: Duration = Duration::from_secs(4);
/// For text that no further bytes could make whole, and for a folder that is gone.
const SHORT_GRACE: Duration = Duration::from_millis(250);
/// How long a whole document must stay the same, where open writers cannot be seen.
const SETTLE: Duration = Duration::from_millis(20);
/// A lock that git left behind must not stop the guard for good.
pub const GIT_TIMEOUT: Duration = Duration::from_secs(3);
/// A git that is alive may take minutes to write a file, if it has a slow filter.
const LIVE_GIT_TIMEOUT: Duration = Duration::from_secs(300);
const GIT_POLL: Duration = Duration::from_millis(25);

pub fn decide(policy: &Policy, end: &JournalEnd, seen: &Observation) -> Decision {
    let planner = Planner::new(policy, end, seen);
    if matches!(seen.file, FileStatus::Busy) {
        return wait_for_writer(seen);
    }
    if let Some(write) = seen.file.write().filter(|_| seen.is_unchanged(end)) {
        if seen.has_backup {
            return Decision::Idle;
        }
        debug!("the backup of the baseline is damaged, and the file is a whole copy of it");
        return planner.keep_again(write).into();
    }
    let judgement = match Judgement::of(policy, end, seen) {
        Ok(judgement) => judgement,
        Err(versions) => return Decision::ReadHistory(versions),
    };
    let case = Case {
        policy,
        end,
        seen,
        judgement,
        planner,
    };
    match (&seen.baseline, &case.judgement.document) {
        // It may have come from a folder that has since been replaced.
        (None, _) if !seen.is_current => Decision::Idle,
        (None, _)
            if seen.removed_with_folder(end).is_some()
                && case.judgement.verdict.loses_something() =>
        {
            case.decide()
        }
        (None, Some(Ok(_))) => {
            debug!("there is no baseline, so the file becomes the first");
            case.take_as_baseline(Event::Baseline, None)
        }
        (None, _) if !end.state.is_active() => Decision::Idle,
        (None, _) => case.go_dormant_soon("its folder is gone, or is a new one", None),
        (Some(_), None) if case.judgement.verdict.all().next().is_none() => {
            case.go_dormant_soon("the rules let it be deleted", None)
        }
        (Some(_), None) if end.state.identity.installed && !seen.identity.installed => {
            case.go_dormant_soon("its tool was uninstalled", None)
        }
        (Some(_), Some(Err(_))) if seen.writers == Writers::Open => wait_for_writer(seen),
        (Some(_), Some(_)) if seen.writers == Writers::Open && case.may_be_unfinished() => {
            wait_for_writer(seen)
        }
        (Some(_), Some(Err(ParseError::Unfinished(_)))) if case.is_half_an_append() => {
            case.leave_append()
        }
        (Some(baseline), Some(Err(error))) if has_outgrown_limits(baseline, error) => {
            debug!("the file has grown past a limit, and putting it back would undo its new work");
            case.planner.give_up(&case.judgement).into()
        }
        (Some(baseline), Some(Ok(new)))
            if baseline.document.is_unread() && !new.root().is_blank() =>
        {
            debug!("the baseline cannot be read, so the file takes its place");
            case.take_as_baseline(Event::Baseline, None)
        }
        (Some(_), _) => case.decide(),
    }
}

/// A log or an export that was near a limit passes it by ordinary growth. A JSON object is put back,
/// as is a small file that suddenly becomes huge. A baseline that cannot be read is past a limit already.
fn has_outgrown_limits(baseline: &Backup, error: &ParseError) -> bool {
    let document = &baseline.document;
    let is_near = match error {
        ParseError::TooLarge => baseline.version.size * 2 > MAX_BYTES,
        ParseError::TooLargeForToml => baseline.version.size * 2 > MAX_TOML_BYTES,
        ParseError::TooManyLines => document
            .root()
            .get(LINES)
            .is_some_and(|lines| lines.entries().count() * 2 > MAX_LINES),
        _ => false,
    };
    document.is_unread() || (is_near && !document.is_json_object())
}

/// The event for a close comes just before the close is over, so look again soon, and then ever
/// less often.
fn wait_for_writer(seen: &Observation) -> Decision {
    debug!("a writer has the file open");
    let pause = seen.now.saturating_duration_since(seen.since) / 2;
    Decision::WaitUntil(seen.now + pause.clamp(Duration::from_millis(1), Duration::from_secs(1)))
}

/// A file that differs from its baseline.
struct Case<'a> {
    policy: &'a Policy,
    end: &'a JournalEnd,
    seen: &'a Observation,
    judgement: Judgement,
    planner: Planner<'a>,
}

impl Case<'_> {
    fn decide(self) -> Decision {
        let (seen, verdict) = (self.seen, &self.judgement.verdict);
        let has_markers = |document: &Document| document.has_merge_markers();
        let has_new_markers = self
            .judgement
            .whole()
            .is_some_and(|write| has_markers(write))
            && seen
                .baseline
                .as_ref()
                .is_some_and(|baseline| !has_markers(&baseline.document));
        let is_in_doubt = !verdict.passes()
            || self.judgement.is_stale
            || seen.baseline_was_never_written
            || has_new_markers
            || verdict.loses_something();
        // A checkout that breaks no rule can still discard work, and people are told of that.
        let may_discard = self.judgement.takes_away && seen.git.by_git;
        let mut author = Author::Other;
        if is_in_doubt || may_discard {
            if let Some(until) = self.wait_for_git() {
                debug!("git is at work, so the write may be its own");
                return Decision::WaitUntil(until);
            }
            if let Some(decision) = self.wait_for_libgit2() {
                return decision;
            }
            let is_in_conflict = self.end.state.mode != Mode::Guarding && seen.git.in_repository;
            if seen.git.are_suspicious() || is_in_conflict {
                let Some(answer) = &seen.git_answer else {
                    debug!(signs = ?seen.git, "git may have made the write");
                    return Decision::AskGit;
                };
                author = author::author(
                    self.policy,
                    self.end.state.mode,
                    seen,
                    &self.judgement,
                    answer,
                );
                debug!(%author, "git has answered");
            }
        }
        let is_unmerged = matches!(seen.git_answer.as_deref(), Some(GitAnswer::Facts(facts)) if facts.is_unmerged);
        match author {
            Author::Git if self.judgement.document.is_none() && self.is_on_another_branch() => {
                self.go_dormant_soon("git took it away, and still has it", None)
            }
            _ if self.judgement.document.is_none()
                && (matches!(author, Author::Git) || verdict.passes()) =>
            {
                self.let_deletion_stand()
            }
            _ if seen.baseline.is_none() => self.start_afresh(matches!(author, Author::Other)),
            Author::Git | Author::Conflict if has_new_markers && is_unmerged => {
                self.planner.leave(Event::Conflict, &self.judgement).into()
            }
            Author::Git => self.planner.adopt_from_git(&self.judgement).into(),
            Author::AfterGit(version) => self.planner.adopt_unseen_checkout(version).into(),
            Author::AfterCommit(version) => self.planner.accept_unseen_commit(&version).into(),
            Author::Conflict if verdict.loses_something() || !verdict.passes() => {
                self.planner.leave_to_owner(&self.judgement)
            }
            _ if verdict.passes() => self.accept(),
            _ => self.handle_violation(),
        }
    }

    /// Whether a checkout took the file, as opposed to `git rm`, and git has its last version. If git
    /// cannot say, the strong signs that it made the change have to do.
    fn is_on_another_branch(&self) -> bool {
        match (self.seen.git_answer.as_deref(), self.seen.last_good()) {
            (Some(GitAnswer::Facts(facts)), Some(last)) => {
                let held = facts.holds(last.version.digest);
                let has_moved = facts.has_switched || facts.stash_moved || facts.is_unmerged;
                (has_moved && held > Held::Staged)
                    || (facts.was_only_staged && held == Held::Before)
            }
            _ => true,
        }
    }

    /// A search of the project, unless that has been made.
    fn search_for(&self, wanted: Wanted) -> Option<Decision> {
        let is_due = self.seen.whereabouts.searched < Some(wanted) && !self.seen.is_workspace_gone;
        (is_due && self.seen.last_good().is_some()).then_some(Decision::Search(wanted))
    }

    fn search_for_lost_work(&self) -> Option<Decision> {
        self.search_for(Wanted::Work)
            .filter(|_| self.judgement.verdict.may_be_a_move())
    }

    fn let_deletion_stand(self) -> Decision {
        let until = self.seen.since + GRACE;
        // An editor may delete a file before it writes the next version.
        if self.seen.continues && self.seen.now < until {
            return Decision::WaitUntil(until);
        }
        let loss = self.judgement.verdict.clone().into_warnings();
        self.go_dormant_soon("that loses work, but may be meant", Some(&loss))
    }

    /// For a file in a new folder that has taken the place of the old one.
    fn start_afresh(mut self, may_be_a_loss: bool) -> Decision {
        if self.judgement.whole().is_none() {
            return self.let_deletion_stand();
        }
        if !may_be_a_loss {
            self.judgement.verdict = Verdict::default();
        }
        self.search_for_lost_work()
            .unwrap_or_else(|| self.take_as_baseline(Event::Baseline, None))
    }

    /// Whether what it lacks may be still to come.
    fn may_be_unfinished(&self) -> bool {
        self.judgement.may_be_cut_short && self.judgement.verdict.loses_something()
    }

    /// Whether it is the whole baseline, and then more.
    fn is_half_an_append(&self) -> bool {
        let both = self.seen.file.write().zip(self.seen.baseline.as_ref());
        both.is_some_and(|(write, baseline)| {
            !baseline.document.format().is_json() && write.extends(baseline.document.bytes())
        })
    }

    /// Nothing is lost by such a write, so its writer may take as long as it likes.
    fn leave_append(self) -> Decision {
        let digest = self.seen.file.write().map(|write| write.digest);
        let last = self.end.last.as_ref().and_then(|last| last.version);
        if !self.seen.is_current || last.map(|version| version.digest) == digest {
            return Decision::Idle;
        }
        let until = self.seen.since + GRACE;
        if self.seen.now < until {
            return Decision::WaitUntil(until);
        }
        debug!("the write only adds part of a value, which its writer may yet finish");
        self.planner.leave(Event::Tolerated, &self.judgement).into()
    }

    fn wait_for_git(&self) -> Option<Instant> {
        let seen = self.seen;
        // A checkout moves HEAD only after it has removed the file and let go of its lock.
        let until = seen.since + SHORT_GRACE;
        if self.judgement.document.is_none() && seen.git.in_repository && seen.now < until {
            return Some(until);
        }
        let is_waiting_for_content = seen.git.is_lock_held && self.judgement.whole().is_none();
        let timeout = if is_waiting_for_content {
            LIVE_GIT_TIMEOUT
        } else {
            GIT_TIMEOUT
        };
        (seen.git.is_busy && seen.now < seen.since + timeout).then_some(seen.now + GIT_POLL)
    }

    /// A checkout of many files takes its lock long after it wrote the guarded file. That is worth
    /// waiting for only if git had this version to check out.
    fn wait_for_libgit2(&self) -> Option<Decision> {
        let seen = self.seen;
        let until = seen.since + GIT_TIMEOUT;
        if !seen.git.may_lock_later || !seen.is_current || seen.now >= until {
            return None;
        }
        let may_be_checkout = match (seen.file.write(), seen.git_answer.as_deref()) {
            (_, None) => return Some(Decision::AskGit),
            (_, Some(GitAnswer::Failed)) => false,
            (None, Some(GitAnswer::Facts(facts))) => facts.is_tracked,
            (Some(write), Some(GitAnswer::Facts(facts))) => {
                facts.holds(write.digest) == Held::Before
            }
        };
        may_be_checkout.then(|| {
            debug!("git has this version, and a checkout may be under way");
            Decision::WaitUntil(until)
        })
    }

    fn accept(self) -> Decision {
        let until = self.seen.since + self.grace();
        if self.may_be_unfinished() && self.seen.is_current && self.seen.now < until {
            debug!("the write loses something, but its writer may not have finished");
            return Decision::WaitUntil(until);
        }
        if let Some(search) = self.search_for_lost_work() {
            return search;
        }
        if let Some(path) = &self.judgement.verdict.new_run {
            debug!(path, "the write begins a new run");
            let note = match path.as_str() {
                "" => "new tasks took the place of finished ones, so a new run has begun".into(),
                path => format!("{path} changed, so a new run has begun"),
            };
            return self.take_as_baseline(Event::Adopted, Some(&note));
        }
        if self.seen.baseline_was_never_written {
            debug!("the write passes, but cannot know of the repair that it overtook");
            return self.planner.complete_repair(&self.judgement).into();
        }
        debug!("the write passes");
        let is_new_mode =
            self.seen.holds_baseline(self.end) && self.seen.was_made_private(self.end);
        self.take_as_baseline(
            Event::Accepted,
            is_new_mode.then_some("its mode is now stricter"),
        )
    }

    fn handle_violation(self) -> Decision {
        let (seen, state) = (self.seen, &self.end.state);
        let until = seen.since + self.grace();
        if seen.is_current && seen.now < until {
            debug!("the write breaks a rule, but its writer may not have finished");
            return Decision::WaitUntil(until);
        }
        if let Some(search) = self
            .search_for(Wanted::File)
            .filter(|_| self.judgement.document.is_none())
        {
            return search;
        }
        let is_whole = self.judgement.whole().is_some();
        let is_suspended = state.suspended_until(seen.time).is_some();
        // With no guard running, a write may first be seen after its suspension has ended.
        let was_suspended = seen
            .file
            .write()
            .is_some_and(|write| state.suspended_until(write.changed).is_some());
        if is_whole && (is_suspended || was_suspended) {
            debug!("the write breaks a rule, and was made while the guard was suspended");
            return self.take_as_baseline(Event::Adopted, Some("the guard was suspended"));
        }
        // Restoring an outdated baseline would undo the valid write that came after it.
        let may_restore = !is_suspended && !seen.baseline_is_outdated;
        if may_restore && self.policy.on_violation() != OnViolation::Observe {
            debug!(
                violations = self.judgement.verdict.violations.len(),
                "the write is rejected"
            );
            return self.planner.reject(&self.judgement).into();
        }
        debug!("the write breaks a rule, but the guard may not undo it");
        match &self.judgement.document {
            Some(Ok(_)) => self.take_as_baseline(Event::Observed, None),
            Some(Err(_)) if is_suspended => {
                self.planner.leave(Event::Tolerated, &self.judgement).into()
            }
            Some(Err(_)) => self.planner.leave(Event::Observed, &self.judgement).into(),
            None => self.let_deletion_stand(),
        }
    }

    /// How long a write that breaks a rule must stay the same before it counts.
    fn grace(&self) -> Duration {
        let is_closed = self.seen.writers == Writers::Closed;
        let is_cut_short = matches!(
            self.judgement.document,
            Some(Err(ParseError::Unfinished(_)))
        );
        match &self.judgement.document {
            Some(_) if is_cut_short || self.judgement.may_be_cut_short => {
                if is_closed {
                    GRACE
                } else {
                    BLIND_GRACE
                }
            }
            Some(Ok(_)) if is_closed => Duration::ZERO,
            Some(Ok(_)) => SETTLE,
            Some(Err(_)) => SHORT_GRACE,
            None => GRACE,
        }
    }

    fn take_as_baseline(self, event: Event, note: Option<&str>) -> Decision {
        self.planner
            .take_as_baseline(event, note, &self.judgement)
            .into()
    }

    /// `loss` is the verdict on a deletion that stands.
    fn go_dormant_soon(self, why: &str, loss: Option<&Verdict>) -> Decision {
        let until = self.seen.since + SHORT_GRACE;
        if self.seen.now < until {
            return Decision::WaitUntil(until);
        }
        let wanted = if loss.is_some() {
            Wanted::Work
        } else {
            Wanted::File
        };
        if let Some(search) = self.search_for(wanted) {
            return search;
        }
        debug!(why, "the file was taken away");
        self.planner.go_dormant(loss).into()
    }
}
