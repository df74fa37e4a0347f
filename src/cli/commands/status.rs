//! `stateguard status`

use std::cmp::Reverse;

use crate::{
    cli::{Answer, Context, output, progress},
    error::Result,
    inspect,
    report::{HANDFUL, WARN, diff, overview, paint, status::Status},
    text::{count, plain, some_of},
    workspace::{CONFIG, GuardedFile, Workspace, main_file},
};

/// Say whether the file is guarded, and where the run stands
///
/// The exit code is 1 if any file is not guarded, or if the guard has a problem.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard status          This workspace
  stateguard status --full   Each of its files in full, however many there are
  stateguard status --all    Every workspace, one a line")]
pub struct Args {
    /// Every workspace that was added or is being watched
    #[arg(long)]
    all: bool,
    /// List every file and every loss, where many would be summed up
    #[arg(long)]
    full: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        if self.all {
            return all_workspaces(context, self.full);
        }
        let (workspace, files) = context.workspace()?;
        let change = workspace
            .unapproved_change()?
            .filter(|_| context.file.is_none() || workspace.config.is_some());
        let status_of = |guarded| Status {
            unapproved_configuration: change.is_some(),
            ..inspect::full_status(guarded)
        };
        let statuses: Vec<_> = progress::over("Checking", &files).map(status_of).collect();
        if context.json || self.full || files.len() <= HANDFUL {
            for (guarded, status) in files.iter().zip(&statuses) {
                context.report(
                    &status.to_json(),
                    &describe(context, guarded, status, self.full),
                )?;
            }
        } else {
            output::print(&describe_many(context, &files, &statuses))?;
        }
        let healthy = files.iter().zip(&statuses).all(|(guarded, status)| {
            status.is_healthy() || (context.file.is_none() && may_be_absent(guarded))
        });
        if files.is_empty() {
            output::print_stderr(&format!("No file matches {CONFIG} yet.\n"));
        }
        if let Some((approved, present)) = change.filter(|_| !context.json) {
            let warning = paint(
                WARN,
                format!("{CONFIG} has changes that nobody approved, and they are not obeyed:"),
            );
            output::print(&format!(
                "{warning}\n{}hint: if they are yours, run `{} approve`\n",
                diff::lines(&approved, &present),
                context.command_in(&workspace.root)
            ))?;
        }
        Ok(healthy.into())
    }
}

/// An optional file that was put away is no more a fault than one that never came.
fn may_be_absent(guarded: &GuardedFile) -> bool {
    guarded
        .policy(None)
        .is_ok_and(|policy| policy.is_optional())
        && inspect::is_put_away(guarded)
}

fn describe(context: &Context, guarded: &GuardedFile, status: &Status, is_full: bool) -> String {
    status.describe(&context.audience(guarded), &context.reader(), is_full)
}

/// The main files and the first few that need attention, in full, and a count of the rest.
fn describe_many(context: &Context, files: &[GuardedFile], statuses: &[Status]) -> String {
    let main_files = main_file::to_report(files);
    let (mut shown, mut troubled, mut rest) = (Vec::new(), Vec::new(), Vec::new());
    for (guarded, status) in files.iter().zip(statuses) {
        if main_files.iter().any(|main| main.path == guarded.path) {
            shown.push((guarded, status));
        } else if status.lacks_work()
            || (status.needs_attention() && !inspect::is_put_away(guarded))
        {
            troubled.push((guarded, status));
        } else {
            rest.push(status);
        }
    }
    // The newest loss is the likeliest to be news.
    let newest_loss = |status: &Status| Some(status.missing.as_ref()?.newest()?.time);
    troubled.sort_by_key(|(_, status)| (status.problem.is_none(), Reverse(newest_loss(status))));
    let unlisted = troubled.split_off(troubled.len().min(HANDFUL));
    shown.extend(troubled);

    let mut text: String = shown
        .iter()
        .map(|(guarded, status)| describe(context, guarded, status, false))
        .collect();
    if !unlisted.is_empty() {
        let names: Vec<_> = unlisted.iter().map(|(guarded, _)| guarded.name()).collect();
        text += &format!("Also in need of attention: {}\n", some_of(&names, 3));
    }
    if !rest.is_empty() {
        let noun = if shown.is_empty() {
            "file"
        } else {
            "other file"
        };
        text += &format!("{}: {}\n", count(rest.len(), noun), overview::tally(&rest));
    }
    let command = context.reader().stateguard;
    // These two hold for the whole workspace, so any file that is shown in full has said them.
    if shown.is_empty() {
        if let Some(problem) = rest.iter().find_map(|status| status.git_problem.as_ref()) {
            let warning = format!("A checkout may be undone, because {}.", plain(problem));
            text += &format!("{}\n", paint(WARN, warning));
        }
        if rest.iter().all(|status| status.pid.is_none()) {
            text += &format!("hint: no guard is running; `{command} watch` starts one\n");
        }
    }
    text + &format!("hint: `{command} status --full` lists every file\n")
}

fn all_workspaces(context: &Context, full: bool) -> Result<Answer> {
    let home = context.home()?;
    let status = |guarded: &GuardedFile| {
        let change = Workspace::unconfigured(home, &guarded.root).unapproved_change();
        Status {
            unapproved_configuration: !matches!(change, Ok(None)),
            ..inspect::status(guarded)
        }
    };
    let files = context.all_files()?;
    let all: Vec<_> = progress::over("Checking", &files).map(status).collect();
    let added = home.added();
    // Leave out files that have no running guard and are not added: they were removed, or only ever
    // guarded by `watch`.
    let all: Vec<_> = all
        .into_iter()
        .filter(|status| status.pid.is_some() || status.is_among(&added))
        .collect();
    let words = if all.is_empty() {
        "Nothing is guarded. Run `stateguard add` in a project.\n".into()
    } else if full {
        all.iter().map(Status::row).collect()
    } else {
        overview::rows(&all)
    };
    context.report(&all.iter().map(Status::to_json).collect::<Vec<_>>(), &words)?;
    Ok(all
        .iter()
        .all(|status| status.pid.is_some() && status.problem.is_none())
        .into())
}
