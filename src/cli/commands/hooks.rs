//! `stateguard hooks`

use serde_json::json;

use crate::{
    agents::{
        Agent,
        install::{Settings, in_use},
    },
    cli::{Answer, Context},
    error::{Error, Result},
    text,
};

/// Set up the hooks through which an agent hears from the guard
///
/// Other hooks, comments and layout in the agent's settings stay as they are.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard hooks install                         For each agent in use here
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
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (root, install) = (context.root()?, self.action == Action::Install);
        let agents = match self.agent {
            named if !named.is_empty() => named,
            _ if install => in_use(&root),
            _ => Agent::ALL.into(),
        };
        if agents.is_empty() {
            return Err(Error::new(
                format!("found no agent in use in {}", text::path(&root)),
                "name one, as in `--agent claude`",
            ));
        }
        // Prepare every file before writing any, so that an unreadable one leaves them all
        // unchanged.
        let plan = |agent| {
            let settings = Settings::read(agent, (!self.user).then_some(&root))?;
            Ok((
                if install {
                    settings.with_hooks()?
                } else {
                    settings.without_hooks()?
                },
                settings,
            ))
        };
        let (mut json, mut words) = (Vec::new(), String::new());
        for (text, settings) in agents.into_iter().map(plan).collect::<Result<Vec<_>>>()? {
            let (changed, name) = (settings.save(text.as_deref())?, settings.agent.name());
            json.push(json!({ "agent": name, "file": settings.file.to_string_lossy(), "changed": changed }));
            let done = match (install, changed) {
                (true, true) => "installed in",
                (true, false) => "already in",
                (false, true) => "removed from",
                (false, false) => continue,
            };
            words += &format!(
                "{name}: hooks {done} {}\n",
                text::path(settings.file.strip_prefix(&root).unwrap_or(&settings.file))
            );
            words.extend(
                settings
                    .agent
                    .trap()
                    .filter(|_| install && (!self.user || settings.agent == Agent::Codex))
                    .map(|trap| format!("  note: {trap}\n")),
            );
        }
        context
            .report(
                &json,
                if words.is_empty() {
                    "No hooks were installed.\n"
                } else {
                    &words
                },
            )
            .map(|()| Answer::Yes)
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    Install,
    Uninstall,
}
