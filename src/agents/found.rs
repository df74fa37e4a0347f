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

/// Why an agent is taken to be in use, from the strongest reason to the weakest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// The project has one of its files or folders.
    Sign,
    /// Reversa's state lists it among the `engines`.
    Engine,
    /// It is installed on this computer.
    OnPath,
}

/// The agents of the project at `root`, each with the strongest reason to think so.
pub fn found_in(root: &Path) -> Result<Vec<(Agent, Evidence)>> {
    let engines = engines_of(root).unwrap_or_default();
    let mut found = Vec::new();
    for &agent in Agent::ALL {
        let setup = agent.setup()?;
        let is_on_path = |program: &String| process::on_path(program).is_some();
        if setup.signs.iter().any(|sign| root.join(sign).exists()) {
            found.push((agent, Evidence::Sign));
        } else if setup.engines.iter().any(|name| engines.contains(name)) {
            found.push((agent, Evidence::Engine));
        } else if setup.programs.iter().any(is_on_path) {
            found.push((agent, Evidence::OnPath));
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
