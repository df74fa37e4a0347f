//! `stateguard service`

use std::path::PathBuf;

use crate::{
    cli::{Answer, Context, output},
    error::Result,
    os::process,
    service::{Launch, ProgramCopy, Report, Supervisor, launchd, systemd, task_scheduler},
    text,
};

/// Run the daemon as a service, under systemd, launchd or Task Scheduler
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard service install                  Start it now, and at each login
  stateguard service print --format launchd   Only print the definition")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        if let Action::Print { format, program } = self.action {
            let launch = match program {
                Some(program) => Launch {
                    program: program.to_string_lossy().into(),
                    environment: Vec::new(),
                },
                None => Launch::of(&process::this_program()?),
            };
            let usual = match Supervisor::of_platform() {
                Supervisor::Systemd => Format::Systemd,
                Supervisor::Launchd => Format::Launchd,
                Supervisor::TaskScheduler => Format::TaskScheduler,
            };
            let text = match format.unwrap_or(usual) {
                Format::Systemd => systemd::user_unit(&launch),
                Format::SystemdTemplate => systemd::template_unit(&launch),
                Format::Launchd => launchd::agent(&launch)?,
                Format::TaskScheduler => task_scheduler::task(&launch)?,
            };
            return output::print_bytes(text.as_bytes()).map(|()| Answer::Yes);
        }
        let supervisor = Supervisor::of_platform();
        let closing = match self.action {
            Action::Install => supervisor
                .install(context.home()?)
                .map(|()| "Run `stateguard add` in each project.\n")?,
            Action::Uninstall if supervisor.uninstall()? => {
                ProgramCopy::of(context.home()?).remove_if_unused();
                "It was removed. Backups, and the list of added workspaces, are kept.\n"
            }
            _ => "",
        };
        let report = supervisor.report()?;
        context.report(&report, &(describe(&report) + closing))?;
        Ok((report.running || !matches!(self.action, Action::Status)).into())
    }
}

#[derive(clap::Subcommand)]
enum Action {
    /// Install and start it; run this again after an upgrade
    #[command(after_help = "Examples:\n  stateguard service install")]
    Install,
    /// Stop and remove it
    #[command(after_help = "Examples:\n  stateguard service uninstall")]
    Uninstall,
    /// Say whether it is running, with exit code 1 if not
    #[command(after_help = "Examples:\n  stateguard service status --json")]
    Status,
    /// Print its definition, and change nothing
    #[command(
        after_help = "Examples:\n  stateguard service print --format systemd-template --program /usr/bin/stateguard"
    )]
    Print {
        /// This platform's by default
        #[arg(long)]
        format: Option<Format>,
        /// Print it for this program, with nothing from the present environment
        #[arg(long, value_name = "PATH")]
        program: Option<PathBuf>,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Systemd,
    SystemdTemplate,
    Launchd,
    TaskScheduler,
}

fn describe(report: &Report) -> String {
    if !report.installed && !report.running {
        return "The service is not installed.\n".into();
    }
    let state = if report.running {
        "running"
    } else {
        "installed, but not running"
    };
    let mut text = format!(
        "The service is {state}.\n  definition  {}\n  log         {}\n",
        text::plain(&report.definition),
        report.logs
    );
    if report.lingering == Some(false) {
        text += "It stops when you log out. If agents work on after that, turn lingering on: loginctl enable-linger\n";
    }
    text
}
