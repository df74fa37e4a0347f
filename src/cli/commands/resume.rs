//! `stateguard resume`

use crate::{
    cli::{Answer, Context},
    error::Result,
};

/// End a suspension now
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard resume")]
pub struct Args {}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        super::suspend::set(context, None)
    }
}
