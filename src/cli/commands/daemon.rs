//! `stateguard daemon`

use crate::{
    cli::{Answer, Context},
    daemon::{self, Subjects},
    error::Result,
};

/// Guard everything that was added; this is what the service runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard daemon   Run it by hand, where there is no service")]
pub struct Args {
    /// Read the files twice a second, where changes send no events
    #[arg(long)]
    poll: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        daemon::run(context.home()?.clone(), Subjects::Added, self.poll).map(|()| Answer::Yes)
    }
}
