//! `stateguard hook`

use crate::{
    agents::{self, Agent},
    cli::{Answer, Context, output},
    error::Result,
    file::read_to_limit,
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
    if let Ok(Some(answer)) = std::panic::catch_unwind(|| agents::answer(agent, &payload)) {
        output::print_bytes((answer + "\n").as_bytes()).ok();
    }
}
