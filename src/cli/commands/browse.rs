//! `stateguard browse`

use crate::{
    cli::{Answer, Context, browse},
    error::Result,
};

/// Browse the project's history full-screen, with the losses first
///
/// It follows new entries as they come. The last line lists the keys.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard browse")]
pub struct Args {}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        browse::run(context).map(|()| Answer::Yes)
    }
}
