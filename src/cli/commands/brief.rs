//! `stateguard brief`

use serde_json::json;

use crate::{
    cli::{Answer, Context, output},
    guard::Guard,
    pure::{decision::BLIND_GRACE, error::Result, report::pause},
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
        let target = context.target()?;
        let (voice, mut guard) = (context.voice(&target), Guard::new(target.clone()));
        let briefing = guard.brief(&voice, BLIND_GRACE)?;
        let mut json = json!(briefing.brief);
        if !self.pause {
            json["text"] = briefing.text.as_str().into();
            return context.report(&json, &briefing.text).map(|()| Answer::Yes);
        }
        let pinned = guard
            .pin(Some("pause"), None)
            .inspect_err(|error| output::aside(&format!("warning: {error}\n")));
        let unsaved = match briefing.unsaved {
            Some(id) => Some(format!("{} show {}", voice.command, id.number())),
            None => (briefing.problem.is_some() || pinned.is_err())
                .then(|| format!("{} status", voice.command)),
        };
        let message = pause::message(
            &*target.policy()?,
            &briefing.document.value,
            &voice.file,
            unsaved.as_deref(),
        );
        (json["text"], json["saved"]) = (message.as_str().into(), unsaved.is_none().into());
        context
            .report(&json, &message)
            .map(|()| unsaved.is_none().into())
    }
}
