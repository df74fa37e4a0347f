//! Has the guard record writes but restore none, for a while.

use jiff::{SignedDuration, Timestamp};

use super::run::author;
use crate::{
    decide::BLIND_GRACE,
    error::Result,
    guard::{Guard, sync_and_prune},
    history::{Entry, Event, Suspension},
};

/// With no duration, resumes. Returns nothing if there is nothing to resume.
pub fn suspend(guard: &mut Guard, duration: Option<SignedDuration>) -> Result<Option<Entry>> {
    let by = Some(author(guard));
    let (entry, reconciled) = match duration {
        // It does not settle first: asking for time must not undo what the person is in the middle of.
        Some(duration) => {
            let entry = guard.record(Event::Suspended, |mut entry| {
                let since = entry.time;
                let until = since.saturating_add(duration).unwrap_or(Timestamp::MAX);
                entry.state.suspension = Some(Suspension { since, until });
                Some(Entry { by, ..entry })
            })?;
            (entry, guard.reconcile()?)
        }
        None => {
            // Writes made during the suspension must be adopted before it ends.
            guard.settle(BLIND_GRACE)?;
            let entry = guard.record(Event::Resumed, |mut entry| {
                entry.state.suspension.take()?;
                Some(Entry { by, ..entry })
            })?;
            (entry, guard.settle(BLIND_GRACE)?)
        }
    };
    guard.release(reconciled);
    sync_and_prune(&guard.guarded)?;
    Ok(entry)
}
