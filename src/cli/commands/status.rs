//! `stateguard status`

use crate::{
    cli::{Answer, Context, output},
    error::Result,
    guard::inspect,
    report::{WARN, diff, paint, status::Status},
    workspace::{CONFIG, GuardedFile, Workspace},
};

/// Say whether the file is guarded, and where the run stands
///
/// The exit code is 1 if it is not guarded, or if the guard has a problem.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard status         This workspace
  stateguard status --all   Every workspace, one a line")]
pub struct Args {
    /// Every workspace that was added or is being watched
    #[arg(long)]
    all: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        if self.all {
            return overview(context);
        }
        let (workspace, files) = context.workspace()?;
        let change = workspace
            .unapproved_change()?
            .filter(|_| context.file.is_none() || workspace.config.is_some());
        let mut healthy = true;
        for guarded in &files {
            let status = Status {
                unapproved_configuration: change.is_some(),
                ..inspect::full_status(guarded)
            };
            context.report(
                &status.to_json(),
                &status.describe(&context.audience(guarded)),
            )?;
            healthy &= status.is_healthy();
        }
        if files.is_empty() {
            output::print_stderr(&format!("No file matches {CONFIG} yet.\n"));
        }
        if let Some((approved, present)) = change.filter(|_| !context.json) {
            let warning = paint(
                WARN,
                format!("{CONFIG} has changes that nobody approved, and they are not obeyed:"),
            );
            output::print(&format!(
                "{warning}\n{}hint: if they are yours, run `stateguard approve`\n",
                diff::lines(&approved, &present)
            ))?;
        }
        Ok(healthy.into())
    }
}

fn overview(context: &Context) -> Result<Answer> {
    let home = context.home()?;
    let status = |guarded: &GuardedFile| {
        let change = Workspace::unconfigured(home, &guarded.root).unapproved_change();
        Status {
            unapproved_configuration: !matches!(change, Ok(None)),
            ..inspect::status(guarded)
        }
    };
    let (all, added): (Vec<_>, _) = (
        context.all_files()?.iter().map(status).collect(),
        home.added(),
    );
    // Leave out files that have no running guard and are not added: they were removed, or only ever
    // guarded by `watch`.
    let all: Vec<_> = all
        .into_iter()
        .filter(|status| status.pid.is_some() || status.is_among(&added))
        .collect();
    let words = if all.is_empty() {
        "Nothing is guarded. Run `stateguard add` in a project.\n".into()
    } else {
        all.iter().map(Status::row).collect::<String>()
    };
    context.report(&all.iter().map(Status::to_json).collect::<Vec<_>>(), &words)?;
    Ok(all
        .iter()
        .all(|status| status.pid.is_some() && status.problem.is_none())
        .into())
}
