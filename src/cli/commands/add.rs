//! `stateguard add`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::approve;
use crate::{
    cli::{Answer, Context, arrival, output, progress},
    commands::{share, start},
    error::Result,
    inspect,
    report::overview,
    store::LivenessLock,
    text,
    workspace::{ConfigSource, Workspace, check_subject, names_a_file, place},
};

const NO_DAEMON: &str = "No daemon is running, so nothing is guarded yet.
hint: run `stateguard service install`, or `stateguard daemon` in a terminal\n";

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
        let (home, subjects) = (context.home()?, arrival::subjects(context, &self.paths)?);
        let daemon = LivenessLock::daemon(&home.store_root);
        for subject in progress::over("Adding", &subjects) {
            self.add(context, subject, daemon.is_some())?;
        }
        // Wait for the daemon to pick the files up, so that they are guarded when this command
        // returns.
        let mut added_files = Vec::new();
        for subject in progress::over("Finding files", &subjects) {
            added_files.extend(Workspace::of_subject(home, subject)?.1);
        }
        if daemon.is_some() {
            progress::during("Waiting for the daemon", || {
                start::wait_for_guard(&added_files)
            });
        }
        let rows: Vec<_> = progress::over("Checking", &added_files)
            .map(inspect::status)
            .collect();
        let files: Vec<_> = rows.iter().map(|status| status.to_json()).collect();
        let added: Vec<_> = subjects.iter().map(|path| path.to_string_lossy()).collect();
        let mut words = String::new();
        for path in &subjects {
            words += &format!("Added {}.\n", text::path(path));
        }
        match daemon {
            Some(_) => words += &overview::rows(&rows),
            None => words += NO_DAEMON,
        }
        let json = json!({ "added": added, "daemon": daemon, "files": files });
        context.finish(&json, &words)
    }

    fn add(&self, context: &Context, subject: &Path, has_daemon: bool) -> Result<()> {
        let home = context.home()?;
        check_subject(subject)?;
        if !names_a_file(subject) && ConfigSource::read(subject, &home.configs)?.is_some() {
            output::print_stderr(
                &approve::approve(&Workspace::unconfigured(home, subject))?.unwrap_or_default(),
            );
        }
        if self.shared {
            let (workspace, guarded_files) = Workspace::of_subject(home, subject)?;
            let store_root = share::share(&workspace, &guarded_files)?;
            output::print_stderr(&format!(
                "The store is shared, in {}.\n",
                text::path(&store_root.path)
            ));
        }
        home.add(subject)?;
        let (workspace, files) = Workspace::of_subject(home, subject)?;
        place::remember(&home.store_root, &workspace.root);
        // With no daemon running, take the first baseline here.
        if !has_daemon {
            files.iter().try_for_each(start::take_first_baseline)?;
        }
        Ok(())
    }
}
