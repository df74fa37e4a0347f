//! Before a tool: denies an edit that would break a rule, asks before one that would lose work, and
//! otherwise notes who is about to write.

use std::sync::Arc;

use super::{
    call::Call,
    conversations::Conversation,
    edit::{Prediction, ToolEdit},
    files::{WRITER_TIMEOUT, audience, guard_for, lock, printing_errors},
    mentions::Mentions,
    reading,
    shell::{FileName, Use},
};
use crate::{
    commands,
    decide::Wanted,
    document::{Document, text_of},
    error::Result,
    guard::{self, Guard, Situation, writers},
    history::{Backup, Mode},
    losses::{self, Search},
    merge,
    policy::{Policy, Rule},
    report,
    rules::{self, Elsewhere, Stage, Verdict, Violation},
    store::Store,
    workspace::GuardedFile,
};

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
    if let Some((baseline, policy)) = &enforced {
        prediction = edit.predict(&text_of(baseline.document.bytes()));
        let read = read.and_then(|version| guarded.store().ok()??.document(version.digest));
        verdict = judge(guarded, call, policy, baseline, read.as_ref(), &prediction);
        let is_allowed =
            |text: &str| rules::is_left_to_subagents(policy, &baseline.document, text.as_bytes());
        if call.writer.subagent.is_some() && !prediction.text().is_some_and(is_allowed) {
            verdict.add(
                policy.level(Rule::SubagentWrite),
                Violation::subagent_write(),
            );
        }
    }
    if !verdict.passes() {
        let denial = report::agent::denial(&verdict, &audience(guarded));
        return Ok(Some(deny(&mut guard, call, &verdict, &prediction, denial)));
    }
    // A precise edit is meant. And what leaves this file may be on its way to another of the call's.
    let is_whole = is_whole_file || matches!(edit, ToolEdit::Delete);
    let may_be_a_move = call
        .edits
        .iter()
        .any(|(_, other)| !std::ptr::eq(other, edit) && !matches!(other, ToolEdit::Delete));
    if is_whole
        && !may_be_a_move
        && let Some(question) = ask(&mut guard, call, &verdict, &prediction)?
    {
        return Ok(Some(question));
    }
    let store = lock(guarded)?;
    Conversation::update(&store, call, |_| Ok(()))?;
    let content = prediction.text().map(str::as_bytes);
    writers::announce(&store, &call.conversation(), &call.writer, content, read)?;
    Ok(None)
}

/// Why a shell command that removes the file, or writes all of it, is denied for now. A command may do
/// more than a hook can see, so one that seems to break a rule is left for the guard to judge.
pub fn shell_command(guarded: &GuardedFile, call: &Call) -> Result<Option<String>> {
    let effects = call.effects();
    let last = effects
        .iter()
        .rev()
        .find_map(|effect| Some((effect, effect.on(FileName::of(guarded))?)));
    let Some((effect, prediction)) = last else {
        return Ok(None);
    };
    let mut guard = guard_for(guarded);
    let Some((baseline, policy)) = enforced_baseline(&mut guard)? else {
        return Ok(None);
    };
    let mut verdict = judge(guarded, call, &policy, &baseline, None, &prediction);
    let folder = effect.folder_around(&guarded.path);
    let stage = folder.map(|folder| losses::stage_of_folder(guarded, folder));
    if stage == Some(Stage::Finished) {
        return Ok(None);
    }
    if folder.is_some() {
        verdict = verdict.into_warnings();
    }
    // The files with unfinished work speak for their whole folder.
    let is_spoken_for = stage > Some(Stage::of(&policy, baseline.document.root()));
    Ok(ask(&mut guard, call, &verdict, &prediction)?.filter(|_| !is_spoken_for))
}

/// The question for a call that would cause a loss, unless the call is the answer to it.
fn ask(
    guard: &mut Guard,
    call: &Call,
    verdict: &Verdict,
    prediction: &Prediction,
) -> Result<Option<String>> {
    let must_ask = |conversation: &mut Conversation| conversation.must_ask(call, &verdict.warnings);
    if !verdict.passes()
        || !verdict.loses_something()
        || !Conversation::update(&lock(&guard.guarded)?, call, must_ask)?
    {
        return Ok(None);
    }
    let question = report::agent::question(verdict, &audience(&guard.guarded));
    Ok(Some(deny(guard, call, verdict, prediction, question)))
}

/// Logs the denial, and returns its text.
fn deny(
    guard: &mut Guard,
    call: &Call,
    verdict: &Verdict,
    prediction: &Prediction,
    text: String,
) -> String {
    // With two sets of hooks both deny, in case the agent heeds only one, but only the first logs.
    let mut log = || {
        let is_first = Conversation::update(&lock(&guard.guarded)?, call, |conversation| {
            Ok(conversation.is_first_to_reply(call.fingerprint(&text)))
        })?;
        if is_first {
            commands::log_denial(guard, verdict, &call.writer, prediction.text())?;
        }
        Ok(())
    };
    // A full disk must not let a bad edit through.
    printing_errors(log());
    text
}

/// The baseline and its rules, if a write that breaks one would now be rejected.
fn enforced_baseline(guard: &mut Guard) -> Result<Option<(Backup, Arc<Policy>)>> {
    let enforced = |situation: &Situation| {
        let baseline = situation
            .seen
            .baseline
            .as_ref()
            .filter(|_| situation.is_enforcing())?;
        Some((baseline.clone(), situation.policy.clone()))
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
    guarded: &GuardedFile,
    call: &Call,
    policy: &Arc<Policy>,
    baseline: &Backup,
    read: Option<&Document>,
    prediction: &Prediction,
) -> Verdict {
    let (policy, old) = (&Arc::new(policy.for_whole_write()), &*baseline.document);
    let next = match prediction {
        Prediction::Unknown => return Verdict::default(),
        Prediction::Gone => None,
        Prediction::Text(text) => match old.read_next(text.clone().into()) {
            Ok(next) => Some(next),
            Err(error) => return Verdict::unreadable(policy, &error),
        },
    };
    let judge = |elsewhere: &Elsewhere| match &next {
        Some(next) => rules::judge_with_patch(policy, old, next, elsewhere).0,
        None => rules::judge_deletion(policy, Some(old), "the file would be gone", elsewhere),
    };
    let mut verdict = judge(&Elsewhere::default());
    if let (true, Ok(Some(store))) = (verdict.may_be_a_move(), guarded.store()) {
        let search = Search {
            guarded,
            store: &store,
            policy,
            former: baseline,
            time: call.time,
            is_deleted: next.is_none(),
        };
        verdict = judge(&search.run(Wanted::Work).elsewhere);
    }
    if let (Some(read), Some(next), None) = (read, &next, &verdict.new_run)
        && let Some(violation) = merge::unread_change(policy, read, old, next)
    {
        verdict.add(policy.level(Rule::UnreadChange), violation);
    }
    verdict
}

/// Before any tool that is not an edit. The store must be locked.
pub fn other_tool(guarded: &GuardedFile, call: &Call, store: &Store) -> Result<()> {
    // Its place in the journal is taken now, so that no sibling's reading can move it past the
    // write that this tool may make.
    let read = Conversation::update(store, call, |conversation| Ok(conversation.last_read()))?;
    let file = FileName::of(guarded);
    if Mentions::of(call).may_write(file) {
        let read = read.filter(|_| reading::use_of(call, file) == Some(Use::Saves));
        writers::announce(store, &call.conversation(), &call.writer, None, read)?;
    }
    Ok(())
}
