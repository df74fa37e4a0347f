//! Answers one call of an agent's hook: denies a bad edit before it is made, explains a restore
//! afterwards, briefs a conversation that has no context, and reminds one that is about to stop.

mod before;
mod call;
mod claims;
mod conversations;
mod edit;
mod effects;
mod files;
mod hunk;
mod mentions;
mod patch;
mod question;
mod quiet;
mod reading;
mod shell;
mod tell;
mod tools;

use std::{collections::HashMap, io::Read};

use serde_json::json;

use self::{
    call::Call,
    conversations::Conversation,
    files::{WRITER_TIMEOUT, audience, guard_for, printing_errors},
    quiet::Survey,
    shell::FileName,
};
use super::{
    Agent,
    contract::{Contract, Moment, ReplyForm},
    template,
};
use crate::{
    commands::{
        self,
        workspace_brief::{Asker, WorkspaceBrief},
    },
    document::parse_value,
    error::Result,
    file::read_to_limit,
    guard::{self, writers},
    history::EntryId,
    moves,
    os::parallel,
    report::{self, brief},
    store::Store,
    text::{self, clip},
    workspace::{GuardedFile, Workspace, home::Home, resolve},
};

pub enum Reply {
    /// Text for standard output, with exit code 0.
    Print(String),
    /// Text for standard error, for an agent that listens only if the exit code is 2.
    Fail(String),
}

/// The reply to the payload in `input`, if there is anything to say. An error never blocks the
/// agent.
pub fn answer(home: &Home, mut agent: Agent, input: impl Read) -> Option<Reply> {
    let mut contract = printing_errors(Contract::of(agent))?;
    let mut payload = json!({});
    if contract.payload.is_some() {
        payload = parse_value(&read_to_limit(input).ok()?)
            .ok()?
            .root()
            .to_value();
    }
    if let Some(caller) = call::other_caller(&contract, &payload) {
        agent = caller;
        contract = printing_errors(Contract::of(caller))?;
    }
    let call = Call::read(agent, &contract, &payload)?;
    let claimed = printing_errors(claims::claim(home, &call)).unwrap_or_default();
    if claimed.is_empty() && quiet::can_skip(home, &call) {
        return None;
    }
    let texts = if call.moment == Moment::Before && !call.edits.is_empty() {
        denials(home, &call)
    } else {
        check_files(home, &call, claimed)
    };
    if texts.is_empty() {
        return None;
    }

    let text = clip(&texts.join("\n\n"), brief::MOST_BYTES);
    let form = match call.moment {
        Moment::Before => contract.replies.deny,
        Moment::Stop => contract.replies.keep_going,
        _ => contract.replies.tell,
    };
    Some(match form? {
        ReplyForm::Json(json) => {
            let values = [("$text", text.into()), ("$event", call.event.into())];
            Reply::Print(text::json(&template::fill(&json, &values)))
        }
        ReplyForm::Text => Reply::Print(text),
        ReplyForm::ExitCode => Reply::Fail(text),
    })
}

fn denials(home: &Home, call: &Call) -> Vec<String> {
    for root in call
        .folders
        .iter()
        .filter_map(|folder| Workspace::find_root(home, &resolve(folder)))
    {
        if !moves::is_on_record(home, &root) {
            // This brings along the configuration and the history of a workspace that has moved.
            moves::find_and_follow(home, &root).ok();
        }
    }
    let denials = call.edits.iter().filter_map(|(path, edit)| {
        let guarded = files::guarded_at(home, path)?;
        printing_errors(before::edit(&guarded, call, edit))?
    });
    denials.collect()
}

/// Checks these files and each guarded file around the agent, and returns what there is to say of them.
fn check_files(home: &Home, call: &Call, mut all: Vec<GuardedFile>) -> Vec<String> {
    let wants_brief = matches!(call.moment, Moment::Start | Moment::Request);
    let mut surveys: Vec<Survey> = Vec::new();
    for folder in &call.folders {
        if let Ok(workspace) = moves::find_and_follow(home, &resolve(folder))
            && surveys.iter().all(|it| it.workspace.root != workspace.root)
        {
            surveys.push(Survey::take(home, workspace, call.time));
        }
    }
    all.extend(
        surveys
            .iter()
            .flat_map(|it| it.files_to_check(call))
            .cloned(),
    );
    all.extend(
        call.edits
            .iter()
            .filter_map(|(path, _)| files::guarded_at(home, path)),
    );
    all.sort_by(|a, b| a.path.cmp(&b.path));
    all.dedup_by(|a, b| a.path == b.path);

    let checked = parallel::map(&all, |guarded| match files::is_in_use(guarded) {
        true => printing_errors(check_file(call, guarded)).unwrap_or_default(),
        false => Checked {
            text: None,
            is_in_order: true,
        },
    });
    let paths = all.iter().map(|guarded| guarded.path.as_path());
    let in_order = HashMap::from_iter(paths.zip(checked.iter().map(|it| it.is_in_order)));
    let mut texts = Vec::from_iter(checked.into_iter().filter_map(|it| it.text));
    surveys.sort_by(|one, other| one.workspace.root.cmp(&other.workspace.root));
    for survey in &surveys {
        survey.remember(home, call, &in_order);
        texts.extend(
            wants_brief
                .then(|| brief_of(home, &survey.workspace, &survey.files))
                .flatten(),
        );
    }
    if call.moment == Moment::Start
        && let Some(first) = all.iter().find(|it| files::is_in_use(it))
        && printing_errors(has_been_briefed(call, first, &texts.concat())) == Some(true)
    {
        return Vec::new();
    }
    texts
}

fn brief_of(home: &Home, workspace: &Workspace, guarded_files: &[GuardedFile]) -> Option<String> {
    let in_use = Vec::from_iter(
        guarded_files
            .iter()
            .filter(|it| files::is_in_use(it))
            .cloned(),
    );
    let asker = Asker {
        guard: &guard_for,
        audience: &audience,
        writer_timeout: WRITER_TIMEOUT,
    };
    let brief = WorkspaceBrief::gather(&in_use, &asker);
    let brief = printing_errors(
        brief.and_then(|it| it.with_left_behind(home, workspace, &files::program())),
    )?;
    Some(brief.text(&files::program())).filter(|text| !text.is_empty())
}

/// Whether another set of hooks has only just given this brief.
fn has_been_briefed(call: &Call, guarded: &GuardedFile, brief: &str) -> Result<bool> {
    if call.session.is_empty() {
        return Ok(false);
    }
    Conversation::update(&files::lock(guarded)?, call, |conversation| {
        Ok(!conversation.is_first_to_reply(call.fingerprint(brief)))
    })
}

#[derive(Default)]
struct Checked {
    /// For the agent.
    text: Option<String>,
    /// Whether the file needs nothing until it changes.
    is_in_order: bool,
}

fn check_file(call: &Call, guarded: &GuardedFile) -> Result<Checked> {
    let mut is_in_order = false;
    let mut guard = guard_for(guarded);
    let has_logged = guard.settle(WRITER_TIMEOUT).and_then(|reconciled| {
        is_in_order = reconciled.is_in_order();
        let has_logged = !reconciled.entries.is_empty();
        guard.release(reconciled);
        if call.moment == Moment::Compaction {
            commands::pin_for_compaction(&mut guard, &call.writer.agent, WRITER_TIMEOUT)?;
        }
        Ok(has_logged || call.moment == Moment::Compaction)
    });
    if let Err(error) = &has_logged
        && error.is_io()
        && matches!(call.moment, Moment::After | Moment::Start | Moment::Request)
    {
        let text = Some(report::agent::trouble(error, &audience(guarded)));
        return Ok(Checked { text, is_in_order });
    }
    let text = update_conversation(call, guarded)?;
    if printing_errors(has_logged) == Some(true) {
        printing_errors(guard::sync_and_prune(guarded));
    }
    Ok(Checked { text, is_in_order })
}

/// Notes which version the conversation now has in mind. The store must be locked.
fn note_reading(
    call: &Call,
    guarded: &GuardedFile,
    store: &Store,
    announced: Option<EntryId>,
) -> Result<()> {
    // With no id, several conversations would be taken for one.
    if call.session.is_empty() || !matches!(call.moment, Moment::After | Moment::AfterUnheard) {
        return Ok(());
    }
    Conversation::update(store, call, |conversation| {
        let (journal, before) = (store.journal()?, conversation.last_read());
        conversation.set_last_read(reading::version_after(
            call,
            FileName::of(guarded),
            &journal,
            announced,
            before,
        ));
        Ok(())
    })
}

/// Does what the moment asks of the conversation's record, and returns any news for it.
fn update_conversation(call: &Call, guarded: &GuardedFile) -> Result<Option<String>> {
    let store = files::lock(guarded)?;
    if call.moment != Moment::Before {
        let announced = writers::withdraw(&store, &call.conversation())?;
        note_reading(call, guarded, &store, announced)?;
    }
    match call.moment {
        Moment::Before => {
            before::other_tool(guarded, call, &store)?;
            drop(store);
            return before::shell_command(guarded, call);
        }
        Moment::After => {
            let unread = Conversation::update(&store, call, Conversation::take_news)?;
            drop(store);
            return tell::news(guarded, call, &unread);
        }
        Moment::AfterUnheard => {}
        // The brief lists the recent rejections itself.
        Moment::Start | Moment::Request => {
            Conversation::update(&store, call, Conversation::take_unread)?;
        }
        Moment::Compaction => Conversation::update(&store, call, |conversation| {
            conversation.forget_last_reply();
            Ok(())
        })?,
        Moment::Stop => return tell::reminder(guarded, call, &store),
    }
    Ok(None)
}
