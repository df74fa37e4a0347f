//! The rules of a sequence: no going back, no skipping, and no invented value before the end.

use serde_json::{Map, Value};

use super::{
    progress::Progress,
    walk::{Mend, Place, Walk},
};
use crate::{
    policy::{Rule, fold},
    text::quote,
};

impl<'a> Walk<'a> {
    pub fn check_sequences(
        &mut self,
        place: &Place,
        old: &'a Map<String, Value>,
        new: &'a Map<String, Value>,
    ) {
        for sequence in self.policy.sequences() {
            let Some(key) = sequence.key_in(&place.old) else {
                continue;
            };
            let keys = [
                Some(&key),
                sequence.completed.as_ref(),
                sequence.pending.as_ref(),
            ]
            .into_iter()
            .flatten();
            if keys.clone().all(|key| old.get(key) == new.get(key)) {
                continue;
            }
            let (before, after) = (Progress::of(sequence, old), Progress::of(sequence, new));
            if after.value.is_none() && self.may_remove(&place.field(&key).old) {
                continue;
            }
            let found = self.found.len();
            let current = self.check_move(place, &key, &before, &after);
            self.check_lists(place, current, &before, &after);
            if self.found.len() == found
                && before.disagreement().is_none()
                && let Some(message) = after.disagreement()
            {
                let mends = keys
                    .map(|key| Mend::Reset(place.field(key).new, old.get(key)))
                    .collect();
                self.report(
                    Rule::PhaseListsDisagree,
                    &place.field(&key).new,
                    message,
                    mends,
                );
            }
        }
    }

    /// Returns where the run stands once a move that is not allowed has been discounted.
    fn check_move(
        &mut self,
        place: &Place,
        key: &str,
        before: &Progress<'a>,
        after: &Progress<'a>,
    ) -> usize {
        let sequence = before.sequence;
        let from = before.position;
        if fold(before.shown()) == fold(after.shown())
            || (before.is_outside() && after.is_outside())
        {
            return from.max(after.position);
        }
        let to = if after.is_outside() {
            sequence.end()
        } else {
            after.position
        };
        let missing = after.first_missing(from, to).filter(|_| to > from + 1);
        let mut mends = vec![Mend::Reset(place.field(key).new, before.value)];

        let (rule, reason) = if after.is_outside() && sequence.finished.is_none() {
            (
                Rule::PhaseUnknown,
                format!("the steps are {}", sequence.steps.join(", ")),
            )
        } else if to < from {
            // A stale copy also lists the finished steps as pending again.
            let reopened = after.pending.iter().filter(|step| {
                before.has_completed(step.position) && !before.is_pending(step.position)
            });
            let pending = sequence
                .pending
                .as_ref()
                .map(|list| place.field(list).new)
                .unwrap_or_default();
            mends.extend(reopened.map(|step| Mend::Drop(pending.clone(), step.entry)));
            (Rule::PhaseRegressed, "that is a step back".to_owned())
        } else if let Some(missing) = missing {
            match after.is_outside() {
                true => (
                    Rule::PhaseUnknown,
                    format!("that is not in the sequence, and {missing} is not completed"),
                ),
                false => (Rule::PhaseSkipped, format!("{missing} is not completed")),
            }
        } else {
            return to;
        };
        let message = format!(
            "{} → {}; {reason}",
            quote(before.shown()),
            quote(after.shown())
        );
        self.report(rule, &place.field(key).new, message, mends);
        from
    }

    fn check_lists(
        &mut self,
        place: &Place,
        current: usize,
        before: &Progress<'a>,
        after: &Progress<'a>,
    ) {
        let sequence = before.sequence;
        if let Some(list) = &sequence.completed {
            let list = place.field(list).new;
            for step in after
                .completed
                .iter()
                .filter(|step| !before.has_completed(step.position))
            {
                if let Some(missing) = after.first_missing(before.position, step.position) {
                    let message = format!(
                        "{} is marked completed, but {missing} is not",
                        quote(step.entry)
                    );
                    let mends = vec![Mend::Drop(list.clone(), step.entry)];
                    self.report(
                        Rule::PhaseSkipped,
                        &format!("{list}/{}", step.index),
                        message,
                        mends,
                    );
                }
            }
        }
        if let Some(list) = sequence.pending.as_ref().filter(|_| after.has_pending_list) {
            let list = place.field(list);
            for step in &before.pending {
                let left = !after.is_pending(step.position) && !after.has_completed(step.position);
                if left
                    && step.position >= current + 2
                    && sequence.required().any(|at| at == step.position)
                {
                    let message = format!(
                        "{} left the plan without being completed",
                        quote(step.entry)
                    );
                    let mends = vec![Mend::Insert(list.new.clone(), step.index, step.entry)];
                    self.report(
                        Rule::PhaseSkipped,
                        &format!("{}/{}", list.old, step.index),
                        message,
                        mends,
                    );
                }
            }
        }
    }
}
