//! `stateguard remove`

use std::path::PathBuf;

use serde_json::json;

use crate::{
    cli::{Answer, Context, arrival},
    error::Result,
    text,
};

/// Stop the background daemon from guarding a workspace; its backups stay
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard remove          Remove this workspace
  stateguard remove ~/shop   Remove another, even one that is gone")]
pub struct Args {
    /// Workspaces or files; this workspace by default
    paths: Vec<PathBuf>,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (mut removed, mut words) = (Vec::new(), String::new());
        for subject in arrival::subjects(context, &self.paths)? {
            let path = text::path(&subject);
            if context.home()?.remove(&subject)? {
                words += &format!("Removed {path}. Its backups are kept.\n");
                removed.push(subject.to_string_lossy().into_owned());
            } else {
                words += &format!("{path} was not added.\n");
            }
        }
        context.finish(&json!({ "removed": removed }), &words)
    }
}
