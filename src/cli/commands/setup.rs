//! `stateguard setup`

use std::io::{self, IsTerminal};

use serde_json::json;

use crate::{
    cli::{
        Answer, Context, output,
        setup::{Plan, Undo, apply, preview, summary},
    },
    error::{Error, IoContext, Result},
};

/// Guard this project's progress files, for every agent that it uses
///
/// It finds the progress files and the agents, writes and approves stateguard.toml, starts the
/// service, and installs hooks, the MCP server and the merge driver. It shows all that first, and
/// asks once. Run it again to add what is new, or to bring back what `git clean` took.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard setup
  stateguard setup --dry-run            Only show what would change
  stateguard setup --yes --no-service   In a script or a container
  stateguard setup --file plan.md       Also guard that file; --file can be repeated
  stateguard setup --undo               Put the project back as it was")]
pub struct Args {
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask; this also approves a stateguard.toml that came with the project
    #[arg(long, short)]
    yes: bool,
    /// Do not install or start the service
    #[arg(long, conflicts_with = "undo")]
    no_service: bool,
    /// Leave out the memory, plans and task lists that an agent keeps in your home folder
    #[arg(long, conflicts_with = "undo")]
    no_memory: bool,
    /// Take back what setup did; your own edits and the backups stay
    #[arg(long)]
    undo: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        if self.undo {
            self.undo(context)
        } else {
            self.set_up(context)
        }
    }

    fn set_up(&self, context: &Context) -> Result<Answer> {
        let home = context.home()?;
        let plan = Plan::make(context, !self.no_service, !self.no_memory)?;
        show(context, &preview::describe(&plan))?;
        let mut report = preview::to_json(&plan);
        if self.dry_run || (plan.has_changes() && !self.is_confirmed()?) {
            context.report(&report, "Nothing was changed.\n")?;
            return Ok(self.dry_run.into());
        }
        let outcome = apply(home, &plan)?;
        report["changed"] = plan.has_changes().into();
        report["daemon"] = outcome.daemon.into();
        report["stops_at_logout"] = outcome.stops_at_logout.into();
        report["proved"] = outcome.proof.is_ok().into();
        report["problems"] = outcome.problems(&plan).into();
        context.report(&report, &summary::describe(&plan, &outcome)?)?;
        Ok(outcome.problems(&plan).is_empty().into())
    }

    fn undo(&self, context: &Context) -> Result<Answer> {
        let (home, root) = (context.home()?, context.root()?);
        let Some(undo) = Undo::plan(home, &root)? else {
            let words = "There is nothing to undo: setup has changed nothing here.\n";
            return context.finish(&json!({ "changed": false, "steps": [] }), words);
        };
        show(context, &undo.describe())?;
        let report = |changed: bool| json!({ "changed": changed, "steps": undo.steps() });
        if self.dry_run || !self.is_confirmed()? {
            context.report(&report(false), "Nothing was changed.\n")?;
            return Ok(self.dry_run.into());
        }
        undo.apply(home)?;
        context.finish(&report(true), "Setup is undone. The backups are kept.\n")
    }

    fn is_confirmed(&self) -> Result<bool> {
        if self.yes {
            return Ok(true);
        }
        if !io::stdin().is_terminal() {
            return Err(Error::new(
                "there is no terminal in which to ask, so nothing was changed",
                "read what would change, then run this again with --yes",
            ));
        }
        output::print_stderr("Go ahead? [y/N] ");
        let mut answer = String::new();
        io::stdin()
            .read_line(&mut answer)
            .cannot("read", "standard input".as_ref())?;
        Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
    }
}

/// A person must see the plan before it is carried out, even when standard output is for JSON.
fn show(context: &Context, words: &str) -> Result<()> {
    if context.json {
        output::print_stderr(words);
        return Ok(());
    }
    output::print(words)
}
