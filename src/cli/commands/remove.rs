//! `stateguard remove`

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::{
    cli::{Answer, Context, arrival, guarding},
    commands::start,
    error::Result,
    report::diff,
    text,
    workspace::{CONFIG, Workspace, resolve},
};

/// Stop guarding a file or a project; its backups stay
///
/// A file is taken out of its project's stateguard.toml, and the comments there stay.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard remove TODO.md   This project no longer guards that file
  stateguard remove specs/9   Nor any file in that folder
  stateguard remove           The daemon no longer guards this project
  stateguard remove ~/shop    The same for another, even one that is gone")]
pub struct Args {
    /// Files, folders or projects; this project by default
    paths: Vec<PathBuf>,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (mut removed, mut words) = (Vec::new(), String::new());
        let mut subjects = Vec::new();
        for path in &self.paths {
            match guarding::folder_in_project(context, path)? {
                Some((workspace, pattern)) => {
                    words += &leave_out_folder(&workspace, &pattern)?;
                    removed.push(resolve(path).to_string_lossy().into_owned());
                }
                None => subjects.push(path.clone()),
            }
        }
        if removed.is_empty() || !subjects.is_empty() {
            subjects = arrival::subjects(context, &subjects)?;
        }
        for subject in subjects {
            let path = text::path(&subject);
            let changes = take_out_of_project(context, &subject)?;
            if context.home()?.remove(&subject)? || changes.is_some() {
                words += &format!("Removed {path}. Its backups are kept.\n");
                words
                    .extend(changes.map(|changes| format!("{CONFIG} has this change:\n{changes}")));
                removed.push(subject.to_string_lossy().into_owned());
            } else {
                words += &format!("{path} was not added.\n");
            }
        }
        context.finish(&json!({ "removed": removed }), &words)
    }
}

fn leave_out_folder(workspace: &Workspace, pattern: &str) -> Result<String> {
    let (before, after) = guarding::edit(workspace, |source| {
        source
            .ok_or_else(|| guarding::no_configuration(workspace))
            .and_then(|source| guarding::excluding(source, pattern))
    })?;
    Ok(format!(
        "Removed {}. The backups are kept.\n{CONFIG} has this change:\n{}",
        text::plain(pattern),
        diff::lines(&before, &after)
    ))
}

/// The change to the configuration, if one names the file.
fn take_out_of_project(context: &Context, subject: &Path) -> Result<Option<String>> {
    let Ok((workspace, guarded)) = Workspace::of_file(context.home()?, subject) else {
        return Ok(None);
    };
    let Some(obeyed) = workspace
        .obeyed()?
        .filter(|_| !subject.is_dir() && workspace.section_of(&guarded).is_some())
    else {
        return Ok(None);
    };
    let (before, after) = guarding::edit(&workspace, |source| {
        guarding::without_file(&workspace, source.unwrap_or(&obeyed), &guarded)
    })?;
    context.home()?.remove(subject)?;
    start::wait_for_release(&[guarded]);
    Ok(Some(diff::lines(&before, &after)))
}
