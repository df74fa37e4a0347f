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
    let file = file.filter(|name| !name.is_empty());
    let files = match &file {
        Some(name) => &[call.files.choose(Some(name))?][..],
        None => &call.files.all,
    };
    let asker = Asker {
        guard: &|guarded| call.guard(guarded),
        audience: &audience,
        writer_timeout: BLIND_GRACE,
    };
    let mut brief = WorkspaceBrief::gather(files, &asker)?;
    if let (None, Some((home, project))) = (file, &call.files.project) {
        brief = brief.with_left_behind(home, project, "stateguard")?;
    }
    Ok(brief.text("stateguard"))
}
