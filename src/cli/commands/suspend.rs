//! `stateguard suspend`

use jiff::SignedDuration;

use crate::{
    cli::{Answer, Context, time::parse_duration},
    error::Result,
    guard::Guard,
    report,
};

/// Record writes but restore none, for a while
///
/// What a write replaces meanwhile is kept, and the suspension ends by itself.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard suspend            For ten minutes
  stateguard suspend --for 1h   For an hour")]
pub struct Args {
    /// How long, as in 30s, 10m or 2h
    #[arg(long = "for", value_name = "DURATION", default_value = "10m", value_parser = parse_duration)]
    duration: SignedDuration,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        set(context, Some(self.duration))
    }
}

/// With no duration, resumes.
pub(super) fn set(context: &Context, duration: Option<SignedDuration>) -> Result<Answer> {
    for guarded in context.workspace()?.1 {
        let audience = context.audience(&guarded);
        match Guard::new(guarded.clone()).suspend(duration)? {
            Some(entry) => context.report(
                &entry.to_json(&guarded.path),
                &report::entry::describe(&entry, &audience, 0),
            )?,
            None => context.report(
                &serde_json::json!({ "changed": false }),
                &format!("{} is not suspended.\n", audience.file),
            )?,
        }
    }
    Ok(Answer::Yes)
}
