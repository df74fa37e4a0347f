//! Asks first: a call that would cause a loss is denied once, and goes ahead if it is repeated.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::call::Call;
use crate::{
    document::{Digest, hash},
    history::{Entry, EntryId},
    policy::Rule,
    rules::Violation,
};

/// After this long, the same loss is more likely another accident than an answer.
const LIFETIME: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// A model seldom repeats a long text to the letter, so it is the losses that must be the same.
    losses: Vec<u64>,
    time: Timestamp,
    /// The call that was denied. A second set of hooks denies that one too.
    call: Option<Digest>,
    /// The journal's last entry when the call was repeated.
    answered_after: Option<EntryId>,
}

impl Question {
    /// Returns whether to deny the call. `question` is the last one that its conversation was asked
    /// about this file, and `end` is the journal's last entry.
    pub fn ask(
        question: &mut Option<Self>,
        call: &Call,
        losses: &[Violation],
        end: EntryId,
    ) -> bool {
        let is_recent = |asked: &&mut Self| Timestamp::now() < asked.time + LIFETIME;
        if let Some(asked) = question.as_mut().filter(is_recent)
            && asked.covers(losses)
        {
            let is_repeated = asked.call.is_none() || asked.call != call.identity();
            asked.answered_after = is_repeated.then_some(end);
            return !is_repeated;
        }
        *question = Some(Self {
            losses: keys(losses).collect(),
            time: Timestamp::now(),
            call: call.identity(),
            answered_after: None,
        });
        true
    }

    /// Whether the entry is the loss that the agent has said it meant.
    pub fn is_confirmed_by(&self, entry: &Entry) -> bool {
        let is_later = self.answered_after.is_some_and(|end| entry.id > end);
        let is_about_the_call = entry.writer.is_some() || entry.version.is_none();
        is_later && entry.is_loss && (is_about_the_call || self.covers(&entry.warnings))
    }

    fn covers(&self, losses: &[Violation]) -> bool {
        keys(losses).all(|key| self.losses.contains(&key))
    }
}

/// A task is known by its words. Other messages have figures, which change with each attempt.
fn keys(losses: &[Violation]) -> impl Iterator<Item = u64> {
    let harms = losses.iter().filter(|loss| loss.is_harm()).take(100);
    harms.map(|loss| {
        let is_of_a_task = matches!(loss.rule, Rule::TaskRemoved | Rule::TaskReopened);
        hash((loss.rule, is_of_a_task.then_some(&loss.message)))
    })
}
