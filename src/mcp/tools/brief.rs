//! The tool `brief`.

use rmcp::model::JsonObject;

use crate::{
    commands::workspace_brief::{Asker, WorkspaceBrief},
    decide::BLIND_GRACE,
    mcp::{
        failure::Failure,
        files::audience,
        tool::{Call, Effect, FILE, FileArgument, Tool, parse},
    },
};

pub const TOOL: Tool = Tool {
    name: "brief",
    description: "Say where the work stands: what is done, what is next, and what was lost and must be written again. \
        Call it when you start or resume work. With no file, it also names other guarded files that have a problem.",
    parameters: &[FILE],
    effect: Effect::Reads,
    run,
};

fn run(call: &Call, arguments: JsonObject) -> Result<String, Failure> {
    let FileArgument { file } = parse(arguments)?;
    let files = match file.filter(|name| !name.is_empty()) {
        Some(name) => &[call.files.choose(Some(&name))?][..],
        None => &call.files.all,
    };
    let asker = Asker {
        guard: &|guarded| call.guard(guarded),
        audience: &audience,
        writer_timeout: BLIND_GRACE,
    };
    Ok(WorkspaceBrief::gather(files, &asker)?.text("stateguard"))
}
