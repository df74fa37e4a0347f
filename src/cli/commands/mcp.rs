//! `stateguard mcp`

use crate::{
    cli::{Answer, Context},
    error::Result,
    mcp,
};

/// Serve tools that read and safely change the guarded files, over the Model Context Protocol
///
/// An agent starts it, and speaks to it on standard input and output. It ends when its input closes.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard mcp             The command to register, as with `claude mcp add stateguard -- stateguard mcp`
  stateguard -C ~/shop mcp   For an agent that starts its servers in another folder")]
pub struct Args {}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        mcp::serve(mcp::Start {
            home: context.home()?.clone(),
            folder: context.here.clone(),
            only_file: context.file.clone(),
        })?;
        Ok(Answer::Yes)
    }
}
