//! `stateguard approve`

use std::sync::Arc;

use serde_json::json;

use crate::{
    cli::{Answer, Context, output},
    error::Result,
    guard::check_guardable,
    report::{WARN, diff, paint},
    workspace::{CONFIG, ConfigSource, Workspace},
};

/// Have the guard obey stateguard.toml as it is now
///
/// An agent can edit that file too, so a change counts only once a person has run this. `status` shows the change first.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard approve")]
pub struct Args {}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let approved = approve(&Workspace::unconfigured(context.home()?, &context.root()?))?;
        context.report(
            &json!({ "changed": approved.is_some() }),
            approved
                .as_deref()
                .unwrap_or("There is nothing new to approve.\n"),
        )?;
        Ok(Answer::Yes)
    }
}

/// Returns what changed, in words, if anything did.
pub(super) fn approve(workspace: &Workspace) -> Result<Option<String>> {
    // Read the file only once, so that the text shown is the text approved.
    let draft = ConfigSource::read(&workspace.root)?;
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
            format!(
                "Approved these changes to {CONFIG}:\n{}",
                diff::lines(&former.listing(), &draft.listing())
            )
        }
        (None, Some(_)) => format!("Approved {CONFIG}.\n"),
        (_, None) => format!("There is no {CONFIG} now, so the default rules apply.\n"),
    }))
}

/// Refuses a configuration that names a file which cannot be guarded. One such match of a glob must
/// not keep the other files unguarded, so that only warns.
pub(super) fn check_files(workspace: &Workspace, draft: &ConfigSource) -> Result<()> {
    let config = Arc::new(draft.parse(&workspace.root)?);
    let mut workspace = workspace.clone();
    workspace.config = Some(config.clone());
    for guarded in workspace.files() {
        let Err(error) = check_guardable(&guarded) else {
            continue;
        };
        let is_named = config.sections.iter().any(|section| {
            !section.policy.is_optional()
                && workspace.root.join(section.path.as_str()) == guarded.path
        });
        if is_named {
            return Err(error);
        }
        output::print_stderr(&format!("{} {error}\n", paint(WARN, "warning:")));
    }
    Ok(())
}
