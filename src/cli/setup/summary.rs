//! Says what protects the project once `setup` has run.

use super::{Plan, apply::Outcome, service::ServicePlan};
use crate::{
    agents::Agent,
    error::Result,
    os::search_path,
    report::{BAD, GOOD, WARN, paint},
    service::{Program, Supervisor},
    text::{self, count},
};

pub fn describe(plan: &Plan, outcome: &Outcome) -> Result<String> {
    let mut words = String::new();
    if outcome.proof.is_ok() {
        let tested = paint(GOOD, "Tested:");
        words += &format!("{tested} a bad write to a scratch file was undone.\n");
    }
    if outcome.is_guarded {
        let files = count(plan.files.len(), "file");
        words += &format!("The daemon guards {files}, and undoes a bad write at once.\n");
    } else if outcome.daemon.is_none() {
        words += &without_daemon(plan);
    }
    if outcome.stops_at_logout {
        let way_out = match Supervisor::of_platform() {
            Supervisor::Systemd => "run `loginctl enable-linger`",
            _ => "lock the screen instead",
        };
        words += &format!(
            "{} the service stops when you log out. If agents work on after that, {way_out}.\n",
            paint(WARN, "note:")
        );
    }
    for &agent in &plan.agents.found {
        words += &about_agent(plan, agent)?;
    }
    if plan.agents.found.is_empty() {
        words += "No agent was found. Run setup again once you use one here.\n";
    }
    if let Program::Copy(copy) = &plan.program
        && search_path::find_all("stateguard").is_empty()
    {
        words += &format!(
            "{} `stateguard` is not on your PATH. Run it as you did now, or add {} to PATH.\n",
            paint(WARN, "note:"),
            text::path(&copy.folder())
        );
    }
    for problem in outcome.problems(plan) {
        words += &format!("{} {problem}\n", paint(BAD, "problem:"));
    }
    Ok(words
        + "hint: `stateguard status` shows where things stand, and `stateguard setup --undo` goes back\n")
}

fn without_daemon(plan: &Plan) -> String {
    let why = match plan.service {
        ServicePlan::Skip(why) => why,
        _ => "the service did not start",
    };
    let protection = if plan.agents.hooked.is_empty() {
        "Nothing undoes a bad write by itself yet. Only `stateguard apply` and the MCP server refuse one."
    } else {
        "The hooks still check the files each time an agent has used a tool, and undo a bad write then."
    };
    format!(
        "No daemon is running, because {why}.\n  {protection}\n  \
         To have any program's bad write undone at once, keep `stateguard daemon` running.\n"
    )
}

fn about_agent(plan: &Plan, agent: Agent) -> Result<String> {
    let setup = agent.setup()?;
    let is_hooked = plan.agents.hooked.iter().any(|(other, _)| *other == agent);
    if setup.hooks.is_some() && !is_hooked {
        return Ok(format!("{} has no hooks.\n", setup.title));
    }
    let mut words = format!("{}: {}.\n", setup.title, setup.abilities());
    if let Some(note) = setup.hooks.and_then(|hooks| hooks.note) {
        words += &format!("  note: {note}\n");
    }
    Ok(words)
}
