//! `stateguard restart`

use crate::{
    cli::{
        Answer, Context, choice,
        writing::{self, Misfit},
    },
    error::Result,
    history::Event,
    rules,
};

/// Begin a new run, and keep a backup of the last one
///
/// It resets the phase, its lists and the checkpoints.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard restart   It prints the command that undoes it")]
pub struct Args {}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let guarded = choice::main_file_with_phases(context, "restart")?;
        let misfit = Misfit {
            opening: "cannot restart",
            hint: "docs/configuration.md shows how to add one".into(),
        };
        let event = Event::Restarted;
        writing::edit(context, &guarded, event, None, misfit, &rules::restart)
    }
}
