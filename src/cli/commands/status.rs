//! `stateguard status`

use jiff::Timestamp;

use crate::{
    cli::{
        Answer, Context, output, project, removed_worktrees,
        time::{self, parse_moment},
    },
    error::Result,
    report::screen::{self, FileReport, Screen, WorkspaceReport},
    workspace::GuardedFile,
};

/// See where the work stands, and what is missing
///
/// It covers the project and its worktrees, and fits one screen. The exit code is 1 if any file is not
/// guarded, or if the guard has a problem.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard status
  stateguard status --since 8h   With the tasks that were done, added and lost
  stateguard status --all        Every project
  stateguard status --full       Every file and every loss, however long that is")]
pub struct Args {
    /// Sum up what happened since a time, as in 8h, 23:00 or 2026-04-26
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    since: Option<Timestamp>,
    /// Every project that was added or is being watched
    #[arg(long)]
    all: bool,
    /// Leave nothing out
    #[arg(long)]
    full: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        if self.all {
            return self.all_projects(context);
        }
        let parts = project::here(context)?;
        if parts.len() > 1 {
            context.name_among(&project::roots(&parts), false);
        }
        let mut reports = project::reports(context, &parts, self.since)?;
        if context.file.is_none() {
            reports.extend(removed_worktrees::reports(context, &parts[0].0)?);
        }
        let has_lost_files = reports.iter().any(|report| report.is_removed);
        if context.json {
            files(&reports).try_for_each(|file| output::print_json(&file.status.to_json()))?;
        } else {
            let command = match context.file {
                Some(_) => context.reader().stateguard,
                None => context.command_in(&parts[0].0.root),
            };
            output::print(&self.describe(&reports, Some(command)))?;
        }
        let is_healthy = |(guarded, file): (&GuardedFile, &FileReport)| {
            // An optional file that was put away is no more a fault than one that never came.
            let is_optional = || {
                guarded
                    .policy(None)
                    .is_ok_and(|policy| policy.is_optional())
            };
            file.status.is_healthy()
                || (context.file.is_none() && file.status.put_away && is_optional())
        };
        let are_healthy = project::files(parts)
            .iter()
            .zip(files(&reports))
            .all(is_healthy);
        Ok((are_healthy && !has_lost_files).into())
    }

    fn all_projects(&self, context: &Context) -> Result<Answer> {
        let mut parts = project::all(context)?;
        parts.retain(|(workspace, _)| !workspace.is_removed_worktree());
        context.name_among(&project::roots(&parts), self.full);
        let mut reports = project::reports(context, &parts, self.since)?;
        for (project, _) in &parts {
            reports.extend(removed_worktrees::reports(context, project)?);
        }
        // Leave out files that have no running guard and are not added: they were removed, or only ever
        // guarded by `watch`.
        let added = context.home()?.added();
        for report in &mut reports {
            let is_added = report
                .original
                .as_ref()
                .is_some_and(|original| added.contains(original));
            report.files.retain(|file| {
                is_added || file.status.pid.is_some() || file.status.is_among(&added)
            });
        }
        reports.retain(|report| !report.files.is_empty());
        let words = if reports.is_empty() {
            "Nothing is guarded. Run `stateguard setup` in a project.\n".into()
        } else {
            self.describe(&reports, None)
        };
        let statuses = || files(&reports).map(|file| &file.status);
        context.report(&Vec::from_iter(statuses().map(|it| it.to_json())), &words)?;
        Ok(statuses()
            .all(|it| it.problem.is_none() && (it.pid.is_some() || it.put_away))
            .into())
    }

    fn describe(&self, workspaces: &[WorkspaceReport], command: Option<String>) -> String {
        let screen = Screen {
            workspaces,
            command,
            since: self.since,
            clock: time::clock(),
            size: output::screen_size(),
            is_full: self.full,
        };
        screen::describe(&screen)
    }
}

fn files(reports: &[WorkspaceReport]) -> impl Iterator<Item = &FileReport> {
    reports.iter().flat_map(|report| &report.files)
}
