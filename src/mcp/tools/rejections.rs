//! The tool `rejections`.

use rmcp::model::JsonObject;

use crate::{
    decide::BLIND_GRACE,
    guard::{inspect, missing},
    history::{Entry, Event},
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
    let briefing = call
        .guard(&guarded)
        .brief(&audience(&guarded), BLIND_GRACE)?;
    let store = guarded.history()?;
    let journal = store.journal()?;

    let describe = |entry: &Entry| {
        let mut recent = journal.newest_first().take(inspect::RECENT);
        let repair =
            recent.find(|later| later.event == Event::Repaired && later.source == Some(entry.id));
        let work = missing::of_entry(&briefing.policy, &store, entry, &briefing.document);
        agent::rejection(entry, repair.as_ref(), work.as_ref(), &audience(&guarded))
    };
    let messages: Vec<_> = inspect::open_rejections(&journal)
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
