//! `stateguard daemon`

use crate::{
    cli::{Answer, Context, logging},
    daemon::{self, Options, Subjects},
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
        let _log = logging::start_for_guard();
        let options = Options {
            poll: self.poll,
            repair: false,
        };
        daemon::run(context.home()?.clone(), Subjects::Added, options).map(|()| Answer::Yes)
    }
}
