//! The tool `rejections`.

use rmcp::model::JsonObject;

use crate::{
    commands::brief,
    decide::BLIND_GRACE,
    history::{Entry, Event},
    losses::Losses,
    mcp::{
        failure::Failure,
        files::audience,
        tool::{Call, Effect, FILE, FileArgument, Tool, parse},
    },
    report::agent,
};

pub const TOOL: Tool = Tool {
    name: "rejections",
    description: "List the latest writes to a guarded file that were undone or repaired, newest first: the rules that \
        each broke, and its work that is still missing. Call it if a change of yours has vanished.",
    parameters: &[FILE],
    effect: Effect::Reads,
    run,
};

fn run(call: &Call, arguments: JsonObject) -> Result<String, Failure> {
    let FileArgument { file } = parse(arguments)?;
    let guarded = call.files.choose(file.as_deref())?;
    // With no guard running, nothing has judged the latest write yet.
    brief::gather(&mut call.guard(&guarded), BLIND_GRACE)?;
    let store = guarded.history()?;
    let journal = store.journal()?;

    let losses = Losses::read(&guarded, &store)?;
    let describe = |entry: &Entry| {
        let repair = journal
            .find(entry.id.next())
            .filter(|next| next.event == Event::Repaired);
        let work = losses.work_of(entry.id);
        agent::rejection(entry, repair.as_ref(), work.as_ref(), &audience(&guarded))
    };
    let messages: Vec<_> = losses
        .recent_rejections()
        .iter()
        // A write that was only observed still stands.
        .filter(|entry| entry.event == Event::Rejected)
        .map(describe)
        .collect();
    if messages.is_empty() {
        return Ok(format!(
            "{} has no recent rejection to deal with.\n",
            guarded.name()
        ));
    }
    Ok(messages.join("\n\n"))
}
