//! `stateguard advance`

use crate::{
    cli::{Answer, Context, writing},
    error::{Error, Result},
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
        let guarded = context.guarded_file()?;
        let refusal = |why| {
            Error::new(
                format!("cannot advance {}: {why}", guarded.name()),
                "`stateguard status` shows where it stands",
            )
        };
        writing::edit(context, &guarded, Event::Advanced, &|policy, value| {
            rules::advance(policy, value).map_err(refusal)
        })
    }
}
