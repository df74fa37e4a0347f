//! `stateguard add`

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use serde_json::json;

use super::approve;
use crate::{
    cli::{Answer, Context, output},
    disk::{
        store::Presence,
        workspace::{Draft, Workspace, check_subject, names_a_file},
    },
    guard::{Guard, inspect, share},
    pure::{error::Result, text},
};

/// Have the background daemon guard a workspace
///
/// This also approves the workspace's stateguard.toml, if it has one.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard add                      Add this workspace
  stateguard add --shared /srv/shop   Keep one history for the folder's group")]
pub struct Args {
    /// Workspaces or files; this workspace by default
    paths: Vec<PathBuf>,
    /// Keep the store in the workspace, for all users in its group
    #[arg(long)]
    shared: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (home, subjects) = (context.home()?, context.subjects(&self.paths)?);
        let daemon = Presence::daemon(&home.vault);
        for subject in &subjects {
            self.add(context, subject, daemon.is_some())?;
        }
        // So that "added" means "guarded" by the time that this returns.
        let deadline = Instant::now() + Duration::from_secs(5);
        let mut rows = Vec::new();
        for subject in &subjects {
            for target in Workspace::of_subject(home, subject)?.1 {
                while daemon.is_some()
                    && Instant::now() < deadline
                    && inspect::status(&target).pid.is_none()
                {
                    std::thread::sleep(Duration::from_millis(5));
                }
                rows.push(inspect::status(&target));
            }
        }
        let files: Vec<_> = rows.iter().map(|status| status.to_json()).collect();
        let added: Vec<_> = subjects.iter().map(|path| path.to_string_lossy()).collect();
        let mut words: String = added
            .iter()
            .map(|path| format!("Added {}.\n", text::plain(path)))
            .collect();
        match daemon {
            Some(_) => words.extend(rows.iter().map(|status| status.row())),
            None => {
                words += "No daemon is running, so nothing is guarded yet.\nhint: run `stateguard service install`, or `stateguard daemon` in a terminal\n"
            }
        }
        context
            .report(
                &json!({ "added": added, "daemon": daemon, "files": files }),
                &words,
            )
            .map(|()| Answer::Yes)
    }

    fn add(&self, context: &Context, subject: &Path, has_daemon: bool) -> Result<()> {
        let home = context.home()?;
        check_subject(subject)?;
        if !names_a_file(subject) && Draft::read(subject)?.is_some() {
            output::aside(
                &approve::approve(&Workspace::unconfigured(home, subject))?.unwrap_or_default(),
            );
        }
        if self.shared {
            let (workspace, targets) = Workspace::of_subject(home, subject)?;
            let vault = share::share(&workspace, &targets)?;
            output::aside(&format!(
                "The store is shared, in {}.\n",
                text::path(&vault.path)
            ));
        }
        home.add(subject)?;
        // With no daemon, at least the first baseline is taken now.
        for target in Workspace::of_subject(home, subject)?
            .1
            .into_iter()
            .filter(|target| !has_daemon && target.file.exists())
        {
            if inspect::end(&target)? == Default::default() {
                Guard::new(target).reconcile()?;
            }
        }
        Ok(())
    }
}
