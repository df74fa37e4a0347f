//! One file for each command, with its arguments and help at the top.

mod accept;
mod add;
mod advance;
mod apply;
mod approve;
mod audit;
mod backups;
mod brief;
mod browse;
mod check;
mod completions;
mod daemon;
mod doctor;
pub mod help;
pub mod hook;
mod hooks;
mod init;
mod log;
mod manual;
mod mcp;
mod merge_driver;
mod remove;
mod restart;
mod restore;
mod resume;
mod salvage;
mod service;
mod setup;
mod show;
mod snapshot;
mod status;
mod stores;
mod suspend;
mod watch;

use super::{Answer, Context, arrival::arrive};
use crate::error::{Error, Result};

// A hook runs at every tool call, so only the chosen command's arguments are built.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    Setup(setup::Args),
    Watch(watch::Args),
    Add(add::Args),
    Remove(remove::Args),
    Daemon(daemon::Args),
    Service(service::Args),
    Suspend(suspend::Args),
    Resume(resume::Args),
    Status(status::Args),
    Log(log::Args),
    Show(show::Args),
    Backups(backups::Args),
    Browse(browse::Args),
    Doctor(doctor::Args),
    Stores(stores::Args),
    Restore(restore::Args),
    Accept(accept::Args),
    Salvage(salvage::Args),
    Restart(restart::Args),
    Apply(apply::Args),
    Advance(advance::Args),
    Snapshot(snapshot::Args),
    Brief(brief::Args),
    Hooks(hooks::Args),
    Hook(hook::Args),
    Mcp(mcp::Args),
    Check(check::Args),
    Audit(audit::Args),
    MergeDriver(merge_driver::Args),
    Init(init::Args),
    Approve(approve::Args),
    Completions(completions::Args),
    Manual(manual::Args),
    Help(help::Args),
}

impl Command {
    /// Whether the command runs a long-lived guard, which sets up its own logging.
    pub(super) fn keeps_running(&self) -> bool {
        matches!(
            self,
            Self::Daemon(_) | Self::Watch(watch::Args { once: false, .. })
        )
    }

    /// Whether the command works on the workspace around it. `arrival::subjects` sees to those
    /// that take paths.
    fn works_here(&self) -> bool {
        !matches!(
            self,
            Self::Watch(_)
                | Self::Add(_)
                | Self::Remove(_)
                | Self::Daemon(_)
                | Self::Service(_)
                | Self::Stores(_)
                | Self::Hook(_)
                | Self::Completions(_)
                | Self::Manual(_)
                | Self::Help(_)
        )
    }

    /// `parser` gives the whole command line, for the commands that describe it.
    pub(super) fn run(self, context: &Context, parser: fn() -> clap::Command) -> Result<Answer> {
        let takes_several = matches!(
            self,
            Self::Setup(_) | Self::Init(_) | Self::Watch(_) | Self::Add(_) | Self::Remove(_)
        );
        if context.named_files.len() > 1 && !takes_several {
            return Err(Error::new(
                "this command takes --file only once",
                "run it once for each file",
            ));
        }
        if self.works_here() {
            arrive(context, context.file.as_ref().unwrap_or(&context.here));
        }
        match self {
            Self::Setup(args) => args.run(context),
            Self::Watch(args) => args.run(context),
            Self::Add(args) => args.run(context),
            Self::Remove(args) => args.run(context),
            Self::Daemon(args) => args.run(context),
            Self::Service(args) => args.run(context),
            Self::Suspend(args) => args.run(context),
            Self::Resume(args) => args.run(context),
            Self::Status(args) => args.run(context),
            Self::Log(args) => args.run(context),
            Self::Show(args) => args.run(context),
            Self::Backups(args) => args.run(context),
            Self::Browse(args) => args.run(context),
            Self::Doctor(args) => args.run(context),
            Self::Stores(args) => args.run(context),
            Self::Restore(args) => args.run(context),
            Self::Accept(args) => args.run(context),
            Self::Salvage(args) => args.run(context),
            Self::Restart(args) => args.run(context),
            Self::Apply(args) => args.run(context),
            Self::Advance(args) => args.run(context),
            Self::Snapshot(args) => args.run(context),
            Self::Brief(args) => args.run(context),
            Self::Hooks(args) => args.run(context),
            // `cli::run` has answered it, since a hook has exit codes of its own.
            Self::Hook(_) => Ok(Answer::Yes),
            Self::Mcp(args) => args.run(context),
            Self::Check(args) => args.run(context),
            Self::Audit(args) => args.run(context),
            Self::MergeDriver(args) => args.run(context),
            Self::Init(args) => args.run(context),
            Self::Approve(args) => args.run(context),
            Self::Completions(args) => args.run(parser()),
            Self::Manual(args) => args.run(parser()),
            Self::Help(args) => args.run(parser()),
        }
    }
}
