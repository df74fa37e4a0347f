//! Finds the agents that a project uses.

use std::path::Path;

use super::Agent;
use crate::{
    document::{Document, Node},
    error::Result,
    file::read_bounded,
    os::process,
    policy::preset,
};

/// The agents of the project at `root`: it has one of their files or folders, Reversa's state
/// lists them among its `engines`, or they are installed on this computer.
pub fn found_in(root: &Path) -> Result<Vec<Agent>> {
    let engines = engines_of(root).unwrap_or_default();
    let mut found = Vec::new();
    for &agent in Agent::ALL {
        let setup = agent.setup()?;
        let is_on_path = |program: &String| process::on_path(program).is_some();
        if setup.is_in(root)
            || setup.engines.iter().any(|name| engines.contains(name))
            || setup.programs.iter().any(is_on_path)
        {
            found.push(agent);
        }
    }
    Ok(found)
}

/// A state that is missing or damaged names no engine. Other commands report such damage.
fn engines_of(root: &Path) -> Option<Vec<String>> {
    let bytes = read_bounded(&root.join(preset::DEFAULT_PATH)).ok()?;
    let state = Document::parse(&bytes).ok()?;
    let names = state.root().get("engines")?.entries();
    Some(names.filter_map(Node::as_str).map(String::from).collect())
}
