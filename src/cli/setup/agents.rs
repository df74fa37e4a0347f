//! Plans the hooks, the MCP server and the instructions for each agent that a project uses.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{
    agents::{
        self, Agent,
        install::{Change, Part, Plan, Scope},
    },
    error::Result,
    text::plain,
};

/// One part for one agent, in one file.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Installation {
    pub agent: Agent,
    pub part: Part,
    pub file: PathBuf,
}

#[derive(Default)]
pub struct AgentsPlan {
    pub found: Vec<Agent>,
    /// The agents that will have hooks.
    pub hooked: Vec<Agent>,
    pub changes: Vec<Change>,
    /// What those changes install or bring up to date.
    pub installations: Vec<Installation>,
    /// What must be left out, and why. One damaged file must not leave the other agents unguarded.
    pub problems: Vec<String>,
}

impl AgentsPlan {
    pub fn make(root: &Path) -> Result<Self> {
        let mut planned = Self::default();
        let mut plan = Plan::new(Scope::Project(root))?;
        for agent in agents::found_in(root)? {
            planned.found.push(agent);
            for part in Part::ALL {
                planned.add(&mut plan, agent, part);
            }
        }
        planned.changes = plan.into_changes();
        Ok(planned)
    }

    fn add(&mut self, plan: &mut Plan, agent: Agent, part: Part) {
        let steps = match plan.add(agent, part) {
            Ok(steps) => steps,
            Err(error) => {
                let (label, cause) = (part.label(), plain(&error.message));
                self.problems
                    .push(format!("no {label} for {agent}: {cause}"));
                return;
            }
        };
        if part == Part::Hooks && !steps.is_empty() {
            self.hooked.push(agent);
        }
        for step in steps.into_iter().filter(|step| step.is_change) {
            let file = step.file;
            self.installations.push(Installation { agent, part, file });
        }
    }
}
