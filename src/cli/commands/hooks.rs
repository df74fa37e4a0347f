//! `stateguard hooks`

use std::path::Path;

use serde_json::json;

use crate::{
    agents::{
        self, Agent,
        install::{self, Change, Part, Plan, Scope, Shell, Step},
    },
    cli::{Answer, Context, setup},
    error::{Error, Result},
    service::{Program, ProgramCopy},
    text,
    workspace::home::Home,
};

/// Set up the hooks through which an agent hears from the guard
///
/// Other hooks, comments and layout in the agent's settings stay as they are.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard hooks install                         For each agent in use here
  stateguard hooks install --mcp --instructions    The same, with all that an agent can use
  stateguard hooks install --agent claude --user   For all your projects
  stateguard hooks uninstall")]
pub struct Args {
    action: Action,
    /// Only this agent; may be given more than once
    #[arg(long)]
    agent: Vec<Agent>,
    /// Use your own settings, in place of the workspace's
    #[arg(long)]
    user: bool,
    /// Also the MCP server, for each agent that lets a project register one
    #[arg(long, conflicts_with = "user")]
    mcp: bool,
    /// Also a short block of instructions, for each agent that cannot be told of a rejection
    #[arg(long, conflicts_with = "user")]
    instructions: bool,
    /// Write the commands for this shell [default: powershell on Windows, and otherwise sh]
    #[arg(long)]
    shell: Option<Shell>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    Install,
    Uninstall,
}

fn install(home: &Home, root: &Path, changes: &[Change]) -> Result<()> {
    Program::choose(home).provide()?;
    install::apply_all(changes)?;
    for change in changes {
        ProgramCopy::of(home).keep_for(&change.path, Some(root))?;
    }
    Ok(())
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let root = context.root()?;
        let mut plan = Plan::new(if self.user {
            Scope::User
        } else {
            Scope::Project(&root)
        })?;
        plan.use_shell(self.shell.unwrap_or(Shell::NATIVE));
        let mut json = Vec::new();
        let mut words = String::new();
        let mut files = Vec::new();
        for agent in self.agents(&root)? {
            for part in self.parts() {
                let steps = match self.action {
                    Action::Install => plan.add(agent, part)?,
                    Action::Uninstall => plan.remove(agent, part)?,
                };
                for step in &steps {
                    let file = step.file.to_string_lossy();
                    json.push(json!({ "agent": agent.name(), "file": file, "changed": step.is_change, "part": part }));
                    words.extend(self.describe(agent, part, step, &root));
                }
                files.extend(steps.into_iter().map(|step| step.file));
                if part == Part::Hooks && self.action == Action::Install {
                    words.extend(self.note(agent)?);
                }
            }
        }
        words.extend(plan.notes.iter().map(|note| format!("note: {note}\n")));
        let home = context.home()?;
        match self.action {
            Action::Install => install(home, &root, &plan.into_changes())?,
            Action::Uninstall => {
                install::apply_all(&plan.into_changes())?;
                setup::forget_hooks(home, &root, &files)?;
                ProgramCopy::of(home).remove_if_unused();
            }
        }
        if words.is_empty() {
            words += "No hooks were installed.\n";
        }
        context.finish(&json, &words)
    }

    fn agents(&self, root: &Path) -> Result<Vec<Agent>> {
        if !self.agent.is_empty() {
            return Ok(self.agent.clone());
        }
        if self.action == Action::Uninstall {
            return Ok(Agent::ALL.to_vec());
        }
        let found = agents::found_in(root)?;
        if found.is_empty() {
            return Err(Error::new(
                format!("found no agent in use in {}", text::path(root)),
                "name one, as in `--agent claude`",
            ));
        }
        Ok(found)
    }

    fn parts(&self) -> impl Iterator<Item = Part> {
        Part::ALL.into_iter().filter(|part| match part {
            Part::Hooks => true,
            Part::Mcp => self.mcp,
            Part::Instructions => self.instructions,
        })
    }

    fn describe(&self, agent: Agent, part: Part, step: &Step, root: &Path) -> Option<String> {
        let what = part.label();
        let done = match (self.action, step.is_change) {
            (Action::Install, true) => "installed in",
            (Action::Install, false) => "already in",
            (Action::Uninstall, true) => "removed from",
            (Action::Uninstall, false) => return None,
        };
        let file = text::path(step.file.strip_prefix(root).unwrap_or(&step.file));
        Some(format!("{agent}: {what} {done} {file}\n"))
    }

    /// Most notes are about a project's hooks, and do not apply to the user's own.
    fn note(&self, agent: Agent) -> Result<Option<String>> {
        let Some(hooks) = agent.setup()?.hooks else {
            let line =
                format!("{agent}: it has no hooks; only --mcp and --instructions reach it\n");
            return Ok(Some(line));
        };
        let applies = !self.user || hooks.enabled_with.is_some();
        let note = hooks.note.filter(|_| applies);
        Ok(note.map(|note| format!("  note: {note}\n")))
    }
}
