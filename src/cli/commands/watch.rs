//! `stateguard watch`

use std::path::PathBuf;

use crate::{
    cli::{Answer, Context, output},
    daemon::{self, Subjects},
    disk::workspace::{Target, Workspace, check_subject, names_a_file},
    guard::{self, Guard, inspect},
    pure::{
        decision::BLIND_GRACE,
        error::Result,
        history::{Entry, Event},
    },
};

/// Guard workspaces or files in the foreground
///
/// It needs no set-up, waits for a file that does not exist yet, and stops on Ctrl-C.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard watch                    Guard this workspace
  stateguard watch ~/shop ~/billing   Guard two
  stateguard watch --once             Check once, restore if need be, and exit")]
pub struct Args {
    /// Workspaces or files; this workspace by default
    paths: Vec<PathBuf>,
    /// Read the files twice a second, where changes send no events
    #[arg(long)]
    poll: bool,
    /// Look once and exit, with 1 if a write was rejected
    #[arg(long, conflicts_with = "poll")]
    once: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (home, subjects) = (context.home()?, context.subjects(&self.paths)?);
        let mut targets = Vec::new();
        for subject in &subjects {
            check_subject(subject)?;
            let (workspace, found) = Workspace::of_subject(home, subject)?;
            targets.extend(if names_a_file(subject) {
                found
            } else {
                context.targets_of(workspace)?.1
            });
        }
        // A store from a newer release is refused now, and not in a line of the log.
        targets
            .iter()
            .try_for_each(|target| target.store().map(drop))?;
        if !self.once {
            drop(targets);
            return daemon::run(home.clone(), Subjects::Given(subjects), self.poll)
                .map(|()| Answer::Yes);
        }
        let entries = targets
            .iter()
            .map(|target| look_once(context, target))
            .collect::<Result<Vec<_>>>()?;
        Ok(entries
            .iter()
            .flatten()
            .all(|entry| entry.event != Event::Rejected)
            .into())
    }
}

fn look_once(context: &Context, target: &Target) -> Result<Vec<Entry>> {
    let mut cursor = inspect::end(target)?;
    let entries = Guard::new(target.clone())
        .settle(BLIND_GRACE)?
        .journal
        .news(&mut cursor);
    guard::tidy(target)?;
    let store = target.history()?;
    for entry in &entries {
        context.report(
            &entry.to_json(&target.file),
            &inspect::explain(target, &store, entry, &context.voice(target), 10),
        )?;
    }
    if entries.is_empty() && !context.json {
        output::print(&format!("Nothing new in {}.\n", context.voice(target).file))?;
    }
    Ok(entries)
}
