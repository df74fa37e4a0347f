//! `stateguard advance`

use crate::{
    cli::{
        Answer, Context, choice,
        writing::{self, Misfit},
    },
    error::{Hint, Result},
    history::Event,
    rules,
};

/// Finish the current phase and start the next
///
/// It moves the phase and both lists together, in the spelling that the file uses.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard advance")]
pub struct Args {}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let guarded = choice::main_file_with_phases(context, "advance")?;
        let misfit = Misfit {
            opening: "cannot advance",
            hint: Hint::stateguard("status")
                + " shows where it stands; after a finished run, "
                + Hint::stateguard("restart")
                + " begins a new one",
        };
        let event = Event::Advanced;
        writing::edit(context, &guarded, event, None, misfit, &rules::advance)
    }
}
