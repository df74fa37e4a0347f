//! Calls an installed hook as its agent would, so that `setup` can see that it works.

use std::{
    io,
    path::Path,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use subprocess::Redirection;

use super::{
    Agent,
    contract::{Contract, Field, Moment},
};
use crate::{
    error::{IoContext, Result},
    os::{child, search_path},
};

/// What the agents' settings give a hook.
const TIME_LIMIT: Duration = Duration::from_secs(15);

/// Runs `command` as if the agent had just used a tool in `folder`. Returns its standard error,
/// since a hook's command hides a failure in every other way.
pub fn after_tool(agent: Agent, command: &str, folder: &Path) -> Result<String> {
    let contract = Contract::of(agent)?;
    let run = || -> io::Result<child::Outcome> {
        let mut shell = child::shell(command)
            .cwd(folder)
            .env("PATH", search_path::lasting())
            .stdin(payload(&contract).to_string())
            .stdout(Redirection::Null)
            .stderr(Redirection::Pipe);
        // If an agent runs setup, this would lead the hook to the real project.
        let fields = contract.payload.as_ref();
        if let Some(variable) = fields.and_then(|it| it.project_variable.as_ref()) {
            shell = shell.env_remove(variable);
        }
        child::run(shell, Some(Instant::now() + TIME_LIMIT), usize::MAX)
    };
    let outcome = run().cannot("run a hook in", folder)?;
    Ok(String::from_utf8_lossy(&outcome.stderr).trim().to_owned())
}

/// It names only the event. A hook then takes its own folder for the agent's.
fn payload(contract: &Contract) -> Value {
    let mut events = contract.events.iter();
    let after_tool = events.find(|it| matches!(it.moment, Moment::After | Moment::AfterUnheard));
    let (Some(fields), Some(event)) = (&contract.payload, after_tool) else {
        return json!({});
    };
    holding(&fields.event, event.name.as_str().into())
        .or_else(|| holding(&event.implied_by, 1.into()))
        .unwrap_or_default()
}

/// A payload with only this field.
fn holding(field: &Field, value: Value) -> Option<Value> {
    let keys = field.first_pointer()?.strip_prefix('/')?.rsplit('/');
    Some(keys.fold(value, |inner, key| json!({ key: inner })))
}
