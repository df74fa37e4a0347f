//! Before a tool: denies an edit that would break a rule, and otherwise notes who is about to
//! write.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    call::Call,
    conversations::Conversation,
    edit::{Prediction, ToolEdit},
    files::{WRITER_TIMEOUT, audience, guard_for, lock, printing_errors},
};
use crate::{
    document::{Document, text_of},
    error::Result,
    guard::{inspect, writers},
    policy::{OnViolation, Policy, Rule},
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
    let enforced = match guard.enforced_baseline(WRITER_TIMEOUT) {
        Ok(enforced) => enforced.map(|(baseline, policy)| (baseline.document, policy)),
        Err(error) if error.is_io() => Some(only_copy(guarded).ok_or(error)?),
        Err(error) => return Err(error),
    };
    if let Some((baseline, policy)) = enforced {
        prediction = edit.predict(&text_of(baseline.bytes()));
        verdict = judge(&policy, &baseline, &prediction);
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
        writers::announce(&store, &call.conversation(), &call.writer, content)?;
        return Ok(None);
    }

    let denial = report::agent::denial(&verdict, &audience(guarded));
    // With two sets of hooks both deny, in case the agent heeds only one, but only the first logs.
    let mut log = || {
        let is_first = Conversation::update(&lock(guarded)?, call, |conversation| {
            Ok(conversation.is_first_to_reply(call.fingerprint(&denial)))
        })?;
        if is_first {
            guard.log_denial(&verdict, &call.writer)?;
        }
        Ok(())
    };
    // A full disk must not let a bad edit through.
    printing_errors(log());
    Ok(Some(denial))
}

/// With a full store, the file may be the only copy of a valid write. An edit is judged against that.
fn only_copy(guarded: &GuardedFile) -> Option<(Arc<Document>, Arc<Policy>)> {
    let store = guarded.store().ok()??;
    let unkept = inspect::unkept_version(guarded, &inspect::last_good(&store).ok()??.document)?;
    let policy = guarded.policy(Some(&unkept)).ok()?;
    let is_suspended = store
        .journal()
        .ok()?
        .state()
        .suspended_until(Timestamp::now())
        .is_some();
    (!is_suspended && policy.on_violation() != OnViolation::Observe)
        .then(|| (unkept.into(), policy))
}

fn judge(policy: &Policy, baseline: &Document, prediction: &Prediction) -> Verdict {
    match prediction {
        Prediction::Unknown => Verdict::default(),
        Prediction::Gone => rules::judge_deletion(
            policy,
            Some(baseline),
            "the file would be gone, with every field in it",
        ),
        Prediction::Text(text) => {
            let next = baseline.read_next(text.clone().into());
            rules::judge(policy, baseline, next.as_ref())
        }
    }
}

/// Before any tool that is not an edit. The store must be locked.
pub fn other_tool(guarded: &GuardedFile, call: &Call, store: &Store) -> Result<()> {
    // Its place in the journal is taken now, so that no sibling's reading can move it past the
    // write that this tool may make.
    Conversation::update(store, call, |_| Ok(()))?;
    let name = guarded.path.file_name().unwrap_or_default();
    if may_write(call, &name.to_string_lossy()) {
        writers::announce(store, &call.conversation(), &call.writer, None)?;
    }
    Ok(())
}

/// Whether the call's shell command may write a guarded file of this name.
pub fn may_write(call: &Call, name: &str) -> bool {
    let command = call.command.as_deref().unwrap_or_default();
    command.contains(name) || WRITING_COMMANDS.iter().any(|words| command.contains(words))
}
