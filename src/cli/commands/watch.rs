//! `stateguard watch`

use std::path::PathBuf;

use crate::{
    cli::{Answer, Context, arrival, each_file, logging, output, progress},
    daemon::{self, Options, Subjects},
    decide::BLIND_GRACE,
    error::Result,
    guard::{self, Guard},
    history::{Entry, Event},
    inspect,
    report::{HANDFUL, entry::is_plain_baseline},
    text::count,
    workspace::{GuardedFile, Workspace, check_subject, names_a_file},
};

/// Guard workspaces or files in the foreground
///
/// It needs no set-up, waits for a file that does not exist yet, and stops on Ctrl-C.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard watch                    Guard this workspace
  stateguard watch ~/shop ~/billing   Guard two
  stateguard watch --repair           Keep the new work in a bad write, too
  stateguard watch --once             Check once, restore if need be, and exit")]
pub struct Args {
    /// Workspaces or files; this workspace by default
    paths: Vec<PathBuf>,
    /// Read the files twice a second, where changes send no events
    #[arg(long)]
    poll: bool,
    /// Look once and exit, with 1 if a write was rejected
    #[arg(long, conflicts_with = "poll")]
    pub once: bool,
    /// Keep all that a rejected write did, apart from what it lost or skipped
    #[arg(long)]
    repair: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (home, subjects) = (context.home()?, arrival::subjects(context, &self.paths)?);
        let mut files = Vec::new();
        for subject in progress::over("Finding files", &subjects) {
            check_subject(subject)?;
            let (workspace, found) = Workspace::of_subject(home, subject)?;
            files.extend(if names_a_file(subject) {
                found
            } else {
                context.files_of(workspace)?.1
            });
        }
        // Open each store now, so that one from a newer release fails the command and is not just
        // logged.
        files
            .iter()
            .try_for_each(|guarded| guarded.store().map(drop))?;
        if !self.once {
            drop(files);
            let _log = logging::start_for_guard();
            let options = Options {
                poll: self.poll,
                repair: self.repair,
            };
            return daemon::run(home.clone(), Subjects::Given(subjects), options)
                .map(|()| Answer::Yes);
        }
        look_at_all(context, &files, self.repair)
    }
}

/// Of many files, only those where something happened get lines of their own.
fn look_at_all(context: &Context, files: &[GuardedFile], repair: bool) -> Result<Answer> {
    let sums_up = files.len() > HANDFUL && !context.json;
    let (mut baselines, mut unchanged) = (0, 0);
    let mut has_rejected = false;
    let outcome = each_file::run(context, files, |guarded| {
        let entries = look_once(guarded, repair)?;
        let (store, audience) = (guarded.history()?, context.audience(guarded));
        for entry in &entries {
            has_rejected |= entry.event == Event::Rejected;
            if sums_up && is_plain_baseline(entry) {
                baselines += 1;
                continue;
            }
            context.report(
                &entry.to_json(&guarded.path),
                &inspect::explain(guarded, &store, entry, &audience, 10),
            )?;
        }
        if entries.is_empty() && sums_up {
            unchanged += 1;
        } else if entries.is_empty() && !context.json {
            output::print(&format!("Nothing new in {}.\n", audience.file))?;
        }
        Ok(())
    });
    if baselines > 0 {
        output::print(&format!(
            "Took a baseline of {}.\n",
            count(baselines, "file")
        ))?;
    }
    if unchanged > 0 {
        output::print(&format!("Nothing new in {}.\n", count(unchanged, "file")))?;
    }
    outcome.map(|()| Answer::from(!has_rejected))
}

fn look_once(guarded: &GuardedFile, repair: bool) -> Result<Vec<Entry>> {
    let mut cursor = inspect::end(guarded)?;
    let mut guard = Guard::new(guarded.clone());
    guard.observer.repairs = repair.then_some(true);
    let reconciled = guard.settle(BLIND_GRACE)?;
    let entries = reconciled.store().journal()?.unread(&mut cursor);
    guard.release(reconciled);
    guard::sync_and_prune(guarded)?;
    Ok(entries)
}
