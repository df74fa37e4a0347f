//! `stateguard daemon`

use std::path::PathBuf;

use crate::{
    cli::{Answer, Context, logging},
    daemon::{self, Options, Subjects},
    error::Result,
    workspace::home::Home,
};

/// Guard everything that was added; this is what the service runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard daemon   Run it by hand, where there is no service")]
pub struct Args {
    /// Read the files twice a second, where changes send no events
    #[arg(long)]
    poll: bool,
    /// Log to one file a day in this folder, and keep the last seven
    #[arg(long, value_name = "DIR")]
    log_folder: Option<PathBuf>,
    /// Use this folder as STATEGUARD_HOME, where no variable can be set
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let home = match &self.home {
            Some(folder) => Home::in_folder(folder),
            None => context.home()?.clone(),
        };
        let _log = match &self.log_folder {
            Some(folder) => logging::start_in_folder(folder),
            None => logging::start_for_guard(),
        };
        let options = Options {
            poll: self.poll,
            repair: false,
        };
        daemon::run(home, Subjects::Added, options).map(|()| Answer::Yes)
    }
}
