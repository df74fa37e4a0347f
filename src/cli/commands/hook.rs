//! `stateguard hook`

use crate::{
    cli::{Answer, Context, output},
    disk::file::read_to_limit,
    hooks::{self, Agent},
    pure::error::Result,
};

/// Answer one call of an agent's hook; `hooks install` sets this up
///
/// It reads the agent's JSON on standard input, and always exits with 0.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard hook claude < payload.json")]
pub struct Args {
    agent: Agent,
}

impl Args {
    pub(super) fn run(self, _: &Context) -> Result<Answer> {
        answer(self.agent);
        Ok(Answer::Yes)
    }
}

pub fn answer(agent: Agent) {
    let payload = read_to_limit(std::io::stdin()).unwrap_or_default();
    if let Ok(Some(answer)) = std::panic::catch_unwind(|| hooks::answer(agent, &payload)) {
        output::print_bytes((answer + "\n").as_bytes()).ok();
    }
}
