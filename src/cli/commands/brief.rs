//! `stateguard brief`

use serde_json::json;

use crate::{
    cli::{Answer, Context, output},
    decide::BLIND_GRACE,
    error::Result,
    guard::Guard,
    report::pause,
};

/// Say where the run stands, for an agent that starts with no context
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard brief
  stateguard brief --pause   When the context is nearly full")]
pub struct Args {
    /// Pin a backup and print the message for the user; the exit code is 1 if some work is not saved
    #[arg(long)]
    pause: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let guarded = context.guarded_file()?;
        let (audience, mut guard) = (context.audience(&guarded), Guard::new(guarded.clone()));
        let briefing = guard.brief(&audience, BLIND_GRACE)?;
        let mut json = json!(briefing.brief);
        if !self.pause {
            json["text"] = briefing.text.as_str().into();
            return context.report(&json, &briefing.text).map(|()| Answer::Yes);
        }
        let pinned = guard
            .pin(Some("pause"), None)
            .inspect_err(|error| output::print_stderr(&format!("warning: {error}\n")));
        let unsaved = match briefing.unsaved {
            Some(id) => Some(format!("{} show {}", audience.command, id.number())),
            None => (briefing.problem.is_some() || pinned.is_err())
                .then(|| format!("{} status", audience.command)),
        };
        let message = pause::message(
            &briefing.policy,
            briefing.document.root(),
            &audience.file,
            unsaved.as_deref(),
        );
        json["text"] = message.as_str().into();
        json["saved"] = unsaved.is_none().into();
        context
            .report(&json, &message)
            .map(|()| unsaved.is_none().into())
    }
}
