//! `stateguard add`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::approve;
use crate::{
    cli::{Answer, Context, arrival, guarding, output, progress, project, setup, time},
    commands::{share, start},
    error::Result,
    policy::config_text,
    report::{
        diff,
        screen::{self, Screen},
    },
    store::LivenessLock,
    text,
    workspace::{CONFIG, ConfigSource, Workspace, check_subject, names_a_file, place},
};

const NO_DAEMON: &str = "No daemon is running, so only an agent's hooks can guard it yet.
hint: run `stateguard service install`, or `stateguard daemon` in a terminal\n";

/// Guard one more file, or one more project
///
/// A file is written into its project's stateguard.toml, and the comments there stay. Adding a project also
/// approves its stateguard.toml, if it has one.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard add TODO.md              This project guards that file too
  stateguard add 'docs/*.md'          And all of these, now and later
  stateguard add                      The daemon guards this project
  stateguard add --shared /srv/shop   Keep one history for the folder's group")]
pub struct Args {
    /// Files or projects; this project by default
    paths: Vec<PathBuf>,
    /// Keep the store in the workspace, for all users in its group
    #[arg(long)]
    shared: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (home, named) = (context.home()?, arrival::subjects(context, &self.paths)?);
        let daemon = LivenessLock::daemon(&home.store_root);
        let (mut words, mut parts) = (String::new(), Vec::<project::Part>::new());
        for path in &self.paths {
            if let Some((workspace, pattern)) = guarding::folder_in_project(context, path)? {
                words += &take_in_folder(&workspace, &pattern)?;
            }
        }
        for path in progress::over("Adding", &named) {
            check_subject(path)?;
            words += &format!("Added {}.\n", text::path(path));
            let mut subject = path.clone();
            if !names_a_file(path) {
                approve_project(context, path)?;
            } else if let Some(workspace) = guarding::project_of(context, path)? {
                words += &put_into_project(context, &workspace, path)?;
                // An earlier release listed such a file by itself.
                home.remove(path)?;
                subject = workspace.configured_by().root.clone();
            }
            self.add(context, &subject, daemon.is_some())?;
            let (workspace, files) = Workspace::of_subject(home, &subject)?;
            if !names_a_file(&subject)
                && let Err(error) = setup::extend_merge_driver(home, &workspace)
            {
                output::warn(format!("the merge driver is as it was: {}", error.message));
            }
            parts.retain(|(other, _)| other.root != subject);
            parts.push((workspace, files));
        }
        // Wait for the daemon to pick the files up, so that they are guarded when this command
        // returns.
        if daemon.is_some() {
            let files = project::files(parts.clone());
            progress::during("Waiting for the daemon", || start::wait_for_guard(&files));
        }
        let workspaces = &project::reports(context, &parts, None)?;
        let screen = Screen {
            workspaces,
            command: Some(context.reader().stateguard).filter(|_| parts.len() == 1),
            since: None,
            clock: time::clock(),
            size: output::screen_size(),
            is_full: false,
        };
        words += &daemon.map_or(NO_DAEMON.into(), |_| screen::describe(&screen));
        let files = workspaces.iter().flat_map(|workspace| &workspace.files);
        let files = Vec::from_iter(files.map(|file| file.status.to_json()));
        let added = Vec::from_iter(named.iter().map(|path| path.to_string_lossy()));
        context.finish(
            &json!({ "added": added, "daemon": daemon, "files": files }),
            &words,
        )
    }

    fn add(&self, context: &Context, subject: &Path, has_daemon: bool) -> Result<()> {
        let home = context.home()?;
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

fn approve_project(context: &Context, root: &Path) -> Result<()> {
    let home = context.home()?;
    if ConfigSource::read(root, &home.configs)?.is_some() {
        let approved = approve::approve(&Workspace::unconfigured(home, root))?;
        output::print_stderr(&approved.unwrap_or_default());
    }
    Ok(())
}

/// Takes back a `remove` of the folder.
fn take_in_folder(workspace: &Workspace, pattern: &str) -> Result<String> {
    let included = |source: &ConfigSource| config_text::without_exclusion(&source.text, pattern);
    let Some(obeyed) = workspace
        .obeyed()?
        .filter(|source| included(source).is_some())
    else {
        let example = text::shell_word(&format!("{pattern}/*.md"));
        return Ok(format!(
            "A folder stands for its project. To guard more of its files, name them, as in `stateguard add {example}`.\n"
        ));
    };
    let (before, after) = guarding::edit(workspace, |source| {
        let source = source.unwrap_or(&obeyed);
        let text = included(source).unwrap_or(source.text.clone());
        Ok(ConfigSource {
            text,
            ..source.clone()
        })
    })?;
    Ok(format!(
        "{CONFIG} has this change:\n{}",
        diff::lines(&before, &after)
    ))
}

/// Returns what that changed in the configuration, in words.
fn put_into_project(context: &Context, workspace: &Workspace, file: &Path) -> Result<String> {
    if workspace.guarded_file(file).is_some() {
        return Ok("Its project guarded it already.\n".into());
    }
    let (before, after) = guarding::edit(workspace, |source| {
        guarding::with_file(context, workspace, source, file)
    })?;
    Ok(match before.is_empty() {
        true => format!("Wrote and approved {CONFIG}, which names it.\n"),
        false => format!(
            "{CONFIG} has this change:\n{}",
            diff::lines(&before, &after)
        ),
    })
}
