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
    /// The agents that will have hooks, each with the file that holds them.
    pub hooked: Vec<(Agent, PathBuf)>,
    pub changes: Vec<Change>,
    /// What those changes install or bring up to date.
    pub installations: Vec<Installation>,
    /// What must be left out, and why. One damaged file must not leave the other agents unguarded.
    pub problems: Vec<String>,
    pub notes: Vec<String>,
}

impl AgentsPlan {
    /// `hooked` had hooks before. What showed that the project uses them may have gone along with those.
    pub fn make(root: &Path, hooked: &[Agent]) -> Result<Self> {
        let mut planned = Self::default();
        let mut plan = Plan::new(Scope::Project(root))?;
        plan.expect_repository();
        let found = agents::found_in(root)?;
        for &agent in Agent::ALL
            .iter()
            .filter(|agent| found.contains(agent) || hooked.contains(agent))
        {
            planned.found.push(agent);
            for part in Part::ALL {
                planned.add(&mut plan, agent, part);
            }
        }
        planned.notes = std::mem::take(&mut plan.notes);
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
        if let (Part::Hooks, Some(step)) = (part, steps.first()) {
            self.hooked.push((agent, step.file.clone()));
        }
        for step in steps.into_iter().filter(|step| step.is_change) {
            let file = step.file;
            self.installations.push(Installation { agent, part, file });
        }
    }
}
