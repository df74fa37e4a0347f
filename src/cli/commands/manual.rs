//! `stateguard manual`

use std::path::PathBuf;

use crate::{
    cli::Answer,
    error::{IoContext, Result},
};

/// Write the man pages, one for each command
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard manual ~/.local/share/man/man1")]
pub struct Args {
    /// Where to put them
    #[arg(value_name = "DIR")]
    destination: PathBuf,
}

impl Args {
    pub(super) fn run(self, parser: clap::Command) -> Result<Answer> {
        let written = std::fs::create_dir_all(&self.destination)
            .and_then(|()| clap_mangen::generate_to(parser, &self.destination));
        written
            .cannot("write to", &self.destination)
            .map(|()| Answer::Yes)
    }
}
