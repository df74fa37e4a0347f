//! Pins a backup, so that it is not pruned, or releases it.

use std::time::Duration;

use super::run::add_entry;
use crate::{
    error::{Error, Hint, Result},
    guard::{Guard, Situation},
    history::{Entry, EntryId, Event},
};

/// Pins the last good version, or with `unpin` releases a backup.
pub fn pin(guard: &mut Guard, note: Option<&str>, unpin: Option<EntryId>) -> Result<Entry> {
    let event = unpin.map_or(Event::Pinned, |_| Event::Unpinned);
    add_entry(guard, event, |situation, entry| {
        entry.pins = Some(match unpin {
            Some(id) if !is_pinned(situation, id) => {
                let message = format!("{id} of {} is not pinned", situation.guarded.name());
                let hint = Hint::stateguard("backups") + " lists the pins";
                return Err(Error::new(message, hint));
            }
            Some(id) => id,
            None => situation.last_good()?.version.id,
        });
        if let Some(note) = note {
            entry.remark(note);
        }
        Ok(())
    })
}

/// Pins the last good version before an agent's context is compacted, unless it has a pin.
pub fn pin_for_compaction(guard: &mut Guard, agent: &str, writer_timeout: Duration) -> Result<()> {
    let mut situation = guard.situation(writer_timeout)?;
    if let Some(baseline) = situation.end().state.baseline
        && !is_pinned(&situation, baseline.id)
    {
        let planner = situation.planner();
        let entry = Entry {
            pins: Some(baseline.id),
            by: Some(agent.to_owned()),
            ..planner.entry(Event::Compacting)
        };
        let plan = planner.note(entry);
        guard.commit(&mut situation, plan)?;
    }
    guard.finish(situation);
    Ok(())
}

fn is_pinned(situation: &Situation, id: EntryId) -> bool {
    let index = situation.store().retention_index();
    index.is_ok_and(|index| index.is_pinned(id))
}
