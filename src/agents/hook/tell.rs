//! Chooses what to tell an agent of the writes that were made.

use super::{call::Call, conversations::Conversation, files::audience};
use crate::{
    error::Result,
    guard::{inspect, missing},
    history::{Entry, Event},
    policy::Rule,
    report, rules,
    store::Store,
    workspace::GuardedFile,
};

/// Describes the latest rejections and losses in `unread` that nobody has recovered, and any
/// duplicate keys that hide a value.
pub fn news(guarded: &GuardedFile, call: &Call, unread: &[Entry]) -> Result<Option<String>> {
    let is_recovered = |entry: &Entry| unread.iter().any(|later| later.recovers(entry));
    let is_worth_telling = |entry: &&Entry| {
        // A command has told its caller of its own warnings, and what was adopted is a person's doing.
        let is_loss = entry.warns_of_loss()
            && entry.by.is_none()
            && !entry.by_git
            && entry.event != Event::Adopted;
        entry.event == Event::Rejected || is_loss || (entry.is_good() && entry.took_work_away())
    };
    let entries: Vec<_> = unread
        .iter()
        .filter(is_worth_telling)
        .filter(|entry| !is_recovered(entry))
        .collect();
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
    let current = inspect::last_good(&store)?.map(|good| good.document);
    let policy = guarded.policy(current.as_deref())?;
    let (earlier, latest) = entries.split_at(entries.len().saturating_sub(3));
    let mut messages = Vec::new();
    for entry in latest.iter().rev() {
        let work = current
            .as_ref()
            .and_then(|current| missing::of_entry(&policy, &store, entry, current));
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
        } else if let Some(work) = work.as_ref().filter(|_| entry.took_work_away()) {
            messages.push(report::agent::loss(entry, work, &audience));
        } else if work.is_some() || (entry.event == Event::Dormant && !guarded.path.exists()) {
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
    let hidden = current
        .filter(|_| has_new_hidden_keys)
        .map(|current| rules::hidden_values(&current))
        .unwrap_or_default();
    if !hidden.is_empty() {
        messages.push(report::agent::hidden_keys(&hidden, &audience));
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
        let mut sources = missing::sources(&store.journal()?);
        sources.retain(|entry| conversation.needs_reminder_of(entry) && may_be_its_own(entry));
        if sources.is_empty() {
            return Ok(None);
        }
        let Some(current) = inspect::last_good(store)?.map(|good| good.document) else {
            return Ok(None);
        };
        let mut work = missing::all(&*guarded.policy(Some(&current))?, store, &current);
        work.retain(|work| sources.iter().any(|entry| entry.id == work.entry));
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
