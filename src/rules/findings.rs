//! Collects what the rules report, within a bound on memory.

use std::fmt::Display;

use fixedbitset::FixedBitSet;

use super::{
    Elsewhere,
    verdict::{Verdict, Violation},
};
use crate::{
    diff::{Change, Diff, Operation},
    document::{Node, Path, Step},
    policy::{Level, Policy, Rule},
    task::Task,
    text::json,
};

/// Reasons are listed until their text takes this much for either level, and then only counted.
const LISTED_BYTES: usize = 512 << 10;

pub struct Findings<'a> {
    pub policy: &'a Policy,
    pub elsewhere: &'a Elsewhere,
    pub verdict: Verdict,
    /// Collected only for a salvage.
    pub undo: Option<Undo>,
    /// The lowest level whose findings are taken back.
    pub undo_from: Level,
    /// How many violations and warnings there were before the change in hand.
    mark: [usize; 2],
    violation_bytes: usize,
    warning_bytes: usize,
}

/// The values to take back, by their offsets in the old and the new text.
#[derive(Default)]
pub struct Undo {
    old: FixedBitSet,
    new: FixedBitSet,
}

impl Undo {
    /// Has this old value put back, be it changed or removed.
    pub fn restore(&mut self, old: Node) {
        self.old.grow_and_insert(old.span().start);
    }

    /// Has this new value taken out, or replaced with the old one if there was one.
    pub fn discard(&mut self, new: Node) {
        self.new.grow_and_insert(new.span().start);
    }

    /// Has everything put back that the diff removes.
    pub fn restore_removed(&mut self, diff: Diff) {
        diff.for_each(|change| match change.operation {
            Operation::Remove(child) => self.restore(child.value),
            Operation::Replace { old, new }
                if old.is_container() && (new.is_blank() || new.is_container()) =>
            {
                self.restore(old)
            }
            _ => {}
        });
    }

    pub fn restores(&self, old: Node) -> bool {
        self.old.contains(old.span().start)
    }

    pub fn discards(&self, new: Node) -> bool {
        self.new.contains(new.span().start)
    }

    /// Whether anything inside these values is to be taken back.
    pub fn reaches_into(&self, old: Option<Node>, new: Option<Node>) -> bool {
        let has_mark = |marks: &FixedBitSet, node: Node| {
            let span = node.span();
            span.start < marks.len()
                && marks.contains_any_in_range(span.start..span.end.min(marks.len()))
        };
        old.is_some_and(|old| has_mark(&self.old, old))
            || new.is_some_and(|new| has_mark(&self.new, new))
    }
}

impl<'a> Findings<'a> {
    pub fn new(policy: &'a Policy, elsewhere: &'a Elsewhere) -> Self {
        Self {
            policy,
            elsewhere,
            mark: [0; 2],
            verdict: Verdict::default(),
            undo: None,
            undo_from: Level::Reject,
            violation_bytes: 0,
            warning_bytes: 0,
        }
    }

    /// Whether findings of this level count. Quiet ones do only while losses are taken back.
    pub fn is_on(&self, level: Level) -> bool {
        level >= self.undo_from.min(Level::Warn)
    }

    /// The level for the loss of what is at `path`, which is quiet unless it looks like an accident.
    pub fn lowered_unless(&self, is_suspect: bool, rule: Rule, path: &Path) -> Level {
        let level = self.policy.removal_level(rule, path);
        if is_suspect || self.policy.is_declared(rule) {
            level
        } else {
            level.min(Level::Quiet)
        }
    }

    /// How many violations and warnings are listed.
    fn counts(&self) -> [usize; 2] {
        [self.verdict.violations.len(), self.verdict.warnings.len()]
    }

    /// The findings from here on are about the next change.
    pub fn mark(&mut self) {
        self.mark = self.counts();
    }

    pub fn has_reported_since_mark(&self) -> bool {
        self.mark != self.counts()
    }

    /// Adds to each finding since the mark the words of the task that the change is inside.
    pub fn name_task(&mut self, change: Change) {
        let counts = self.mark;
        let (parents, steps) = (&change.location.parents, change.location.old.steps());
        if counts == self.counts() || steps.is_empty() || self.policy.has_lines_at(&steps[..1]) {
            return;
        }
        let mut entries = parents
            .iter()
            .skip(1)
            .zip(steps)
            .rev()
            .filter(|(_, step)| matches!(step, Step::Index(_)));
        let Some(task) =
            entries.find_map(|(&(old, _), _)| Task::of(old).filter(|task| !task.words.is_empty()))
        else {
            return;
        };
        let Verdict {
            violations,
            warnings,
            ..
        } = &mut self.verdict;
        let name = json(&task.name());
        for found in violations[counts[0]..]
            .iter_mut()
            .chain(&mut warnings[counts[1]..])
        {
            found.message = format!("in {name}: {}", found.message);
        }
    }

    /// `fix` marks what to take back if the rule rejects.
    pub fn report(
        &mut self,
        rule: Rule,
        path: impl Display,
        message: impl FnOnce() -> String,
        fix: impl FnOnce(&mut Undo),
    ) {
        self.add(self.policy.level(rule), rule, path, message, fix);
    }

    /// Reports that what was at `path` is gone, unless the policy lets it go. Where that breaks
    /// several rules, it reports the first of the strictest.
    pub fn report_removal(
        &mut self,
        rules: &[Rule],
        path: &Path,
        restore: Node,
        message: impl FnOnce() -> String,
    ) {
        let levels = rules
            .iter()
            .map(|&rule| (self.policy.removal_level(rule, path), rule));
        if let Some((level, rule)) = levels.rev().max_by_key(|&(level, _)| level) {
            self.add(level, rule, path, message, |undo| undo.restore(restore));
        }
    }

    /// Like `report`, at a level of the rule's own choosing.
    pub fn add(
        &mut self,
        level: Level,
        rule: Rule,
        path: impl Display,
        message: impl FnOnce() -> String,
        fix: impl FnOnce(&mut Undo),
    ) {
        let (list, bytes) = match level {
            Level::Reject => (&mut self.verdict.violations, &mut self.violation_bytes),
            _ if !self.is_on(level) => return,
            _ => (&mut self.verdict.warnings, &mut self.warning_bytes),
        };
        if *bytes < LISTED_BYTES {
            let violation = Violation {
                rule,
                path: path.to_string(),
                message: message(),
            };
            *bytes += violation.path.len() + violation.message.len();
            list.push(violation);
        } else {
            self.verdict.unlisted += 1;
        }
        // A warning about form reports no loss, so there is nothing to take back.
        let is_remark = level == Level::Warn && rule.is_about_form();
        if let Some(undo) = &mut self.undo
            && level >= self.undo_from
            && !is_remark
        {
            fix(undo);
        }
    }
}
