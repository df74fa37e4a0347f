//! The tool `advance`.

use rmcp::model::JsonObject;

use super::written;
use crate::{
    commands,
    history::Event,
    mcp::{
        failure::Failure,
        tool::{Call, Effect, FILE, FileArgument, Tool, parse},
    },
    rules,
};

pub const TOOL: Tool = Tool {
    name: "advance",
    description: "Finish the current phase and start the next, in a progress file that has phases. Call it only when \
        the phase's work is really done, and once: each call moves one phase.",
    parameters: &[FILE],
    effect: Effect::ChangesFile,
    run,
};

fn run(call: &Call, arguments: JsonObject) -> Result<String, Failure> {
    let FileArgument { file } = parse(arguments)?;
    let guarded = call.files.choose_with_phases(file.as_deref())?;
    let outcome = commands::edit(
        &mut call.guard(&guarded),
        Event::Advanced,
        commands::Read::Unknown,
        &rules::advance,
    )?;
    written::describe(&guarded, outcome, |cause| {
        format!(
            "Cannot advance {}: {cause}. Nothing was changed. `brief` says where the work stands.",
            guarded.name()
        )
    })
}
