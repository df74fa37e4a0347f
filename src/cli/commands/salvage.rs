//! `stateguard salvage`

use serde_json::json;

use crate::{
    cli::{
        Answer, Context, choice, each_file, output, progress, project, removed_worktrees, writing,
    },
    commands::{self, Recovery, Selection},
    error::Result,
    guard::Guard,
    history::EntryName,
    inspect::{self, has_missing_work},
    report,
    workspace::GuardedFile,
};

/// Bring back missing work, and keep what was done since
///
/// Of a rejected write, it keeps what was added or updated, and says what it left out. After a loss that stood, or
/// work that git discarded, it puts back what went. Work saved since then stays.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard salvage --dry-run            See what the latest loss would give back
  stateguard salvage kxqmb:17             That entry of the log
  stateguard salvage --all                All that `status` lists as missing
  stateguard salvage --dismiss kxqmb:17   That loss was meant")]
pub struct Args {
    /// A loss or a rejected write; the latest by default
    id: Option<EntryName>,
    /// All missing work in every file, oldest first
    #[arg(long, conflicts_with = "id")]
    all: bool,
    /// Let the missing work go, or only that of ID, so that it is no longer reported; no file is changed
    #[arg(long, conflicts_with_all = ["all", "dry_run"])]
    dismiss: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let mut left = removed_worktrees::find(context, self.id)?;
        let has_own =
            || project::files_here(context).is_ok_and(|files| files.iter().any(has_missing_work));
        let goes_on = left.is_empty() || (self.id.is_none() && has_own());
        if goes_on && !self.all && !self.dismiss {
            left.clear();
        }
        for (project, left) in &left {
            match self.dismiss {
                true => removed_worktrees::dismiss(context, left)?,
                false if self.all && left.document.is_none() => output::warn(format!(
                    "the last version of {} was pruned or is damaged",
                    left.audience().file
                )),
                false => removed_worktrees::salvage(context, project, left, self.dry_run)?,
            }
        }
        if !goes_on {
            return Ok(Answer::Yes);
        }
        if self.dismiss {
            dismiss(context, self.id)?;
        } else if self.all {
            salvage_all(context, self.dry_run)?;
        } else if self.id.is_none()
            && let Some(files) = removed_together(context)?
        {
            each_file::run(context, &files, |guarded| {
                writing::recover_file(
                    context,
                    guarded,
                    Recovery::Salvage,
                    Selection::Latest,
                    self.dry_run,
                )
            })?;
        } else {
            return writing::recover(context, Recovery::Salvage, self.id, self.dry_run);
        }
        Ok(Answer::Yes)
    }
}

const NOTHING_MISSING: &str = "No work is missing from any file.\n";

fn those_that(
    files: &[GuardedFile],
    fits: impl Fn(&GuardedFile) -> bool + Sync,
) -> Vec<GuardedFile> {
    let found = progress::map("Checking", files, |guarded| {
        fits(guarded).then(|| guarded.clone())
    });
    found.into_iter().flatten().collect()
}

/// The files with missing work, if there are several and each is gone, as when a folder was removed.
fn removed_together(context: &Context) -> Result<Option<Vec<GuardedFile>>> {
    let files = project::files_here(context)?;
    if files
        .iter()
        .filter(|guarded| !guarded.path.exists())
        .count()
        < 2
    {
        return Ok(None);
    }
    let files = those_that(&files, |guarded| {
        !inspect::is_put_away(guarded) && has_missing_work(guarded)
    });
    let are_gone = files.len() > 1 && files.iter().all(|guarded| !guarded.path.exists());
    Ok(are_gone.then_some(files))
}

fn salvage_all(context: &Context, dry_run: bool) -> Result<()> {
    let mut files = project::files_here(context)?;
    let mut put_away = Vec::new();
    if files.len() > 1 {
        files = those_that(&files, has_missing_work);
        put_away.extend(files.extract_if(.., |guarded| inspect::is_put_away(guarded)));
    }
    for guarded in &put_away {
        let (name, command) = (
            context.audience(guarded).file,
            context.audience(guarded).command,
        );
        output::warn(format!(
            "{name} lacks work, but was taken away; bring it back with `{command} restore`, or run `{command} salvage --dismiss`"
        ));
    }
    if files.is_empty() {
        let mut json = json!({ "changed": false, "left_out": [], "conflicts": [], "lost": [], "renumbered": [] });
        if dry_run {
            json["dry_run"] = true.into();
            json["would_change"] = false.into();
        }
        return context.report(
            &json,
            if put_away.is_empty() {
                NOTHING_MISSING
            } else {
                ""
            },
        );
    }
    each_file::run(context, &files, |guarded| {
        writing::recover_file(context, guarded, Recovery::Salvage, Selection::All, dry_run)
    })
}

fn dismiss(context: &Context, id: Option<EntryName>) -> Result<()> {
    let mut files = match id {
        Some(name) => vec![choice::file_to_dismiss(context, name)?],
        None => project::files_here(context)?,
    };
    if files.len() > 1 {
        files = those_that(&files, |guarded| {
            has_missing_work(guarded)
                || choice::write_to_recover(guarded, Recovery::Salvage).is_some()
        });
    }
    if files.is_empty() {
        return context.report(&json!({ "changed": false }), NOTHING_MISSING);
    }
    each_file::run(context, &files, |guarded| {
        let entry = commands::dismiss(&mut Guard::new(guarded.clone()), id.map(|name| name.id))?;
        let words = report::entry::describe(&entry, &context.audience(guarded), 0);
        context.report(&entry.to_json(&guarded.path), &words)
    })
}
