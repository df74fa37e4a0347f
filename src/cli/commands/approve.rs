//! `stateguard approve`

use serde_json::json;

use crate::{
    cli::{Answer, Context, draft::check_files},
    error::Result,
    report::diff,
    workspace::{CONFIG, ConfigSource, Workspace},
};

/// Make your changes to stateguard.toml count
///
/// An agent can edit that file too, so a change counts only once a person has run this. `status` shows the change first.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard approve")]
pub struct Args {}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let approved = approve(&Workspace::unconfigured(context.home()?, &context.root()?))?;
        let json = json!({ "changed": approved.is_some() });
        let words = approved.unwrap_or("There is nothing new to approve.\n".into());
        context.finish(&json, &words)
    }
}

/// Returns what changed, in words, if anything did.
pub(super) fn approve(workspace: &Workspace) -> Result<Option<String>> {
    // Read the file only once, so that the text shown is the text approved.
    let draft = ConfigSource::read(&workspace.root, &workspace.configs)?;
    let former = workspace.approved();
    if former.as_ref() == Ok(&draft) {
        return Ok(None);
    }
    if let Some(draft) = &draft {
        check_files(workspace, draft)?;
    }
    workspace.approve(draft.as_ref())?;
    Ok(Some(match (former.ok().flatten(), draft) {
        (Some(former), Some(draft)) => {
            let changes = diff::lines(&former.listing(), &draft.listing());
            format!("Approved these changes to {CONFIG}:\n{changes}")
        }
        (None, Some(_)) => format!("Approved {CONFIG}.\n"),
        (_, None) => format!("There is no {CONFIG} now, so the default rules apply.\n"),
    }))
}
