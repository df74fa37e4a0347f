//! What happened to a file lately: the writes that were refused, and the tasks that were done, added and lost.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};

use super::timeline::with_changes;
use crate::{
    history::{Cause, Entry, Event, Verb},
    report::status::Activity,
    store::{Journal, Store},
    workspace::GuardedFile,
};

/// Unless a time is given, "lately" is no longer ago than this, and among so many of a file's entries.
const LATELY: SignedDuration = SignedDuration::from_hours(3 * 24);
const MOST_ENTRIES: usize = 50;

/// The time that `status --since` sums up, for one workspace.
#[derive(Clone, Copy)]
pub struct Period {
    pub since: Timestamp,
    /// The tasks that a file had when the workspace was first guarded are not new.
    guarded_since: Timestamp,
}

impl Period {
    pub fn new(since: Timestamp, files: &[GuardedFile]) -> Self {
        let first =
            |guarded: &GuardedFile| Some(guarded.journal().ok()??.oldest_first().next()?.time);
        let guarded_since = files.iter().filter_map(first).min().unwrap_or(since);
        Self {
            since,
            guarded_since,
        }
    }
}

/// Newest first. It leaves out what a person has accepted, and a question that the agent answered by
/// repeating its call, since that is a loss by now.
pub fn refused(journal: &Journal, period: Option<Period>) -> Vec<Entry> {
    if period.is_none() && !journal.may_have_recent_refusals() {
        return Vec::new();
    }
    let since = period.map_or(Timestamp::now() - LATELY, |period| period.since);
    let most = period.map_or(MOST_ENTRIES, |_| usize::MAX);
    let recent = journal
        .newest_first()
        .take(most)
        .take_while(|entry| entry.latest_time() >= since);
    let (mut refused, mut accepted, mut is_before_a_loss) = (Vec::new(), Vec::new(), false);
    for entry in recent {
        let is_question = entry.event == Event::Denied && !is_before_a_loss;
        is_before_a_loss = entry.is_loss;
        if entry.event == Event::Overruled {
            accepted.extend(entry.source);
        } else if (entry.is_rejection() || entry.is_denial() || is_question)
            && !accepted.contains(&entry.id)
        {
            refused.push(entry);
        }
    }
    refused
}

pub fn activity(
    guarded: &GuardedFile,
    store: &Store,
    journal: &Journal,
    period: Period,
) -> Activity {
    let mut activity = Activity::default();
    // A task that is ticked, lost and ticked again was done once.
    let mut counted = HashSet::new();
    for entry in journal
        .newest_first()
        .take_while(|entry| entry.latest_time() >= period.since)
    {
        activity.undone += if entry.event == Event::Rejected {
            entry.repeats as usize
        } else {
            0
        };
        activity.denied += usize::from(entry.event == Event::Denied);
        let is_a_loss =
            Cause::of(&entry).is_some_and(|cause| cause == Cause::Git || cause.is_suspicion());
        let is_new = entry.event != Event::Baseline
            || entry.took_effect() > period.since.max(period.guarded_since);
        let is_recovery = matches!(entry.event, Event::Restored | Event::Salvaged);
        let is_work = entry.is_good() && is_new && !entry.by_git && !is_recovery;
        if !is_work && !is_a_loss {
            continue;
        }
        let entry = with_changes(guarded, store, entry);
        for (verb, listed) in entry.changes.iter().flat_map(|changes| changes.iter()) {
            let again = listed
                .items
                .iter()
                .filter(|item| !counted.insert((verb, item.text.clone())));
            let count = listed.count - again.count();
            match verb {
                Verb::Finished if is_work => activity.done += count,
                Verb::Added if is_work => {
                    activity.added += count;
                    activity.done += listed.done.min(count);
                }
                Verb::Dropped | Verb::Reopened if is_a_loss => activity.lost += count,
                _ => {}
            }
        }
    }
    activity
}
