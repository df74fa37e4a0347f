//! Chooses what to tell an agent of the writes that were made.

use super::{call::Call, conversations::Conversation, files::audience};
use crate::{
    error::Result,
    history::{Cause, Entry, Event},
    losses::Losses,
    policy::Rule,
    report, rules,
    store::Store,
    workspace::GuardedFile,
};

/// Describes the latest rejections and losses in `unread` that nobody has recovered, and any
/// duplicate keys that hide a value.
pub fn news(guarded: &GuardedFile, call: &Call, unread: &[Entry]) -> Result<Option<String>> {
    let is_worth_telling = |entry: &&Entry| match Cause::of(entry) {
        Some(Cause::Rejected) => entry.event == Event::Rejected,
        // A command has told its caller of its own warnings, and git's or a person's are meant.
        Some(Cause::Suspected) => entry.by.is_none(),
        Some(Cause::Warned) => false,
        cause => cause.is_some(),
    };
    let mut entries: Vec<_> = unread.iter().filter(is_worth_telling).collect();
    let mut warnings = unread
        .iter()
        .filter(|entry| entry.by.is_none())
        .flat_map(|entry| &entry.warnings);
    let has_new_hidden_keys = warnings.any(|warning| warning.rule == Rule::DuplicateKey);
    let is_own_subagent_write = |entry: &Entry| {
        let mut warnings = entry.warnings.iter();
        entry.writer.as_ref() == Some(&call.writer)
            && warnings.any(|warning| warning.rule == Rule::SubagentWrite)
    };
    let has_overstepped = unread.iter().any(is_own_subagent_write);
    if entries.is_empty() && !has_new_hidden_keys && !has_overstepped {
        return Ok(None);
    }
    let (store, audience) = (guarded.history()?, audience(guarded));
    let losses = Losses::read(guarded, &store)?;
    entries.retain(|entry| losses.undecided(entry.id).is_some());
    let (earlier, latest) = entries.split_at(entries.len().saturating_sub(3));
    let mut messages = Vec::new();
    for entry in latest.iter().rev() {
        let work = losses.work_of(entry.id);
        if entry.event == Event::Rejected {
            let repair = unread
                .iter()
                .find(|later| later.event == Event::Repaired && later.source == Some(entry.id));
            messages.push(report::agent::rejection(
                entry,
                repair,
                work.as_ref(),
                &audience,
            ));
        } else if let Some(work) = work
            .as_ref()
            .filter(|work| matches!(work.cause, Cause::Git | Cause::StaleWrite))
        {
            messages.push(report::agent::loss(entry, work, &audience));
        } else if work.is_some() || entry.warns_of(Rule::TextGarbled) {
            messages.push(report::agent::warning(entry, &audience));
        }
    }
    if !earlier.is_empty() {
        messages.push(format!(
            "{} earlier writes were rejected or lost work too; `{} log` lists them.",
            earlier.len(),
            audience.command
        ));
    }
    if has_new_hidden_keys && let Some(current) = store.last_good()? {
        let hidden = rules::hidden_values(&current.document);
        if !hidden.is_empty() {
            messages.push(report::agent::hidden_keys(&hidden, &audience));
        }
    }
    if has_overstepped {
        messages.push(report::agent::subagent_write(&audience));
    }
    Ok((!messages.is_empty()).then(|| messages.join("\n\n")))
}

/// For an agent that is about to stop: its work that the file still lacks, unless it has been
/// reminded of that before. The store must be locked.
pub fn reminder(guarded: &GuardedFile, call: &Call, store: &Store) -> Result<Option<String>> {
    Conversation::update(store, call, |conversation| {
        // If nobody knows who made a write, it may be this agent's. A main agent also answers for
        // its subagents.
        let may_be_its_own = |entry: &Entry| match &entry.writer {
            None => true,
            Some(writer) if call.writer.subagent.is_none() => writer.agent == call.writer.agent,
            Some(writer) => *writer == call.writer,
        };
        let losses = Losses::read(guarded, store)?;
        let its_own = losses
            .listed()
            .filter(|entry| conversation.needs_reminder_of(entry) && may_be_its_own(entry));
        let work: Vec<_> = its_own
            .filter_map(|entry| losses.work_of(entry.id))
            .collect();
        let Some(newest) = work.last() else {
            return Ok(None);
        };
        conversation.note_reminder_of(newest.entry);
        Ok(Some(report::agent::before_stopping(
            &work,
            &audience(guarded),
        )))
    })
}
