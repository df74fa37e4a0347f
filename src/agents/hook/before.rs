//! Before a tool: denies an edit that would break a rule, and otherwise notes who is about to
//! write.

use std::sync::Arc;

use super::{
    call::Call,
    conversations::Conversation,
    edit::{Prediction, ToolEdit},
    files::{WRITER_TIMEOUT, audience, guard_for, lock, printing_errors},
    reading,
    shell::Use,
};
use crate::{
    commands,
    document::{Document, text_of},
    error::Result,
    guard::{self, Guard, Situation, writers},
    history::Mode,
    merge,
    policy::{Policy, Rule},
    report,
    rules::{self, Verdict, Violation},
    store::Store,
    workspace::GuardedFile,
};

/// Shell commands with these words write a guarded file without naming it.
const WRITING_COMMANDS: [&str; 2] = ["stateguard apply", "stateguard advance"];

/// Why the edit is denied, if it is.
pub fn edit(guarded: &GuardedFile, call: &Call, edit: &ToolEdit) -> Result<Option<String>> {
    let mut guard = guard_for(guarded);
    let mut prediction = Prediction::Unknown;
    let mut verdict = Verdict::default();
    let enforced = enforced_baseline(&mut guard)?;
    // A precise edit is made to the file as it is, whatever its writer has read.
    let is_whole_file = matches!(edit, ToolEdit::Write(_));
    let last_read = || {
        Conversation::update(&lock(guarded)?, call, |conversation| {
            Ok(conversation.last_read())
        })
    };
    let read = is_whole_file.then(last_read).and_then(Result::ok).flatten();
    if let Some((baseline, policy)) = enforced {
        prediction = edit.predict(&text_of(baseline.bytes()));
        let read = read.and_then(|version| guarded.store().ok()??.document(version.digest));
        verdict = judge(&policy, &baseline, read.as_ref(), &prediction);
        if call.writer.subagent.is_some() {
            verdict.add(
                policy.level(Rule::SubagentWrite),
                Violation::subagent_write(),
            );
        }
    }
    if verdict.passes() {
        let store = lock(guarded)?;
        Conversation::update(&store, call, |_| Ok(()))?;
        let content = match &prediction {
            Prediction::Text(text) => Some(text.as_bytes()),
            Prediction::Gone | Prediction::Unknown => None,
        };
        writers::announce(&store, &call.conversation(), &call.writer, content, read)?;
        return Ok(None);
    }

    let denial = report::agent::denial(&verdict, &audience(guarded));
    // With two sets of hooks both deny, in case the agent heeds only one, but only the first logs.
    let mut log = || {
        let is_first = Conversation::update(&lock(guarded)?, call, |conversation| {
            Ok(conversation.is_first_to_reply(call.fingerprint(&denial)))
        })?;
        if is_first {
            commands::log_denial(&mut guard, &verdict, &call.writer)?;
        }
        Ok(())
    };
    // A full disk must not let a bad edit through.
    printing_errors(log());
    Ok(Some(denial))
}

/// The baseline and its rules, if a write that breaks one would now be rejected.
fn enforced_baseline(guard: &mut Guard) -> Result<Option<(Arc<Document>, Arc<Policy>)>> {
    let enforced = |situation: &Situation| {
        let baseline = situation
            .seen
            .baseline
            .as_ref()
            .filter(|_| situation.is_enforcing())?;
        Some((baseline.document.clone(), situation.policy.clone()))
    };
    match guard.situation(WRITER_TIMEOUT) {
        Ok(situation) => {
            let had_conflict = situation.end().state.mode != Mode::Guarding;
            let baseline = enforced(&situation);
            guard.finish(situation);
            Ok(baseline.filter(|_| !had_conflict || !guard.may_be_unmerged()))
        }
        // With a full store, the file may be the only copy of a valid write.
        Err(error) if error.is_io() => match guard::assess(&guard.guarded) {
            Ok(situation) if !situation.is_out_of_order() => Ok(enforced(&situation)),
            _ => Err(error),
        },
        Err(error) => Err(error),
    }
}

fn judge(
    policy: &Policy,
    baseline: &Document,
    read: Option<&Document>,
    prediction: &Prediction,
) -> Verdict {
    match prediction {
        Prediction::Unknown => Verdict::default(),
        Prediction::Gone => rules::judge_deletion(
            policy,
            Some(baseline),
            "the file would be gone, with every field in it",
        ),
        Prediction::Text(text) => {
            let next = baseline.read_next(text.clone().into());
            let mut verdict = rules::judge(policy, baseline, next.as_ref());
            if let (Some(read), Ok(next), None) = (read, &next, &verdict.new_run)
                && let Some(violation) = merge::unread_change(policy, read, baseline, next)
            {
                verdict.add(policy.level(Rule::UnreadChange), violation);
            }
            verdict
        }
    }
}

/// Before any tool that is not an edit. The store must be locked.
pub fn other_tool(guarded: &GuardedFile, call: &Call, store: &Store) -> Result<()> {
    // Its place in the journal is taken now, so that no sibling's reading can move it past the
    // write that this tool may make.
    let read = Conversation::update(store, call, |conversation| Ok(conversation.last_read()))?;
    let name = guarded.path.file_name().unwrap_or_default();
    if may_write(call, &name.to_string_lossy()) {
        let read = read.filter(|_| reading::use_of(call, &guarded.path) == Some(Use::Saves));
        writers::announce(store, &call.conversation(), &call.writer, None, read)?;
    }
    Ok(())
}

/// Whether the call's shell command may write a guarded file of this name.
pub fn may_write(call: &Call, name: &str) -> bool {
    let command = call.command.as_deref().unwrap_or_default();
    command.contains(name) || WRITING_COMMANDS.iter().any(|words| command.contains(words))
}
