//! Says what a plan will change, before anything is changed.

use std::path::Path;

use serde_json::{Value, json};

use super::{Plan, name_in, service::ServicePlan};
use crate::{
    agents::{Agent, install::Change},
    inspect,
    report::{BOLD, HANDFUL, WARN, diff, paint},
    text::{self, count},
    workspace::{CONFIG, GuardedFile, home::Home, outside::Place, resolve},
};

pub fn describe(plan: &Plan) -> String {
    let files: Vec<_> = plan.files.iter().map(GuardedFile::name).collect();
    let agents: Vec<_> = plan
        .agents
        .found
        .iter()
        .map(|agent| agent.title())
        .collect();
    let listed = |names: &[String], most| match names {
        [] => "none yet".to_owned(),
        _ => text::some_of(names, most),
    };
    let mut words = format!(
        "{}  {}\n{}    {}\n{}   {}\n\n",
        paint(BOLD, "Project"),
        text::path(&plan.workspace.root),
        paint(BOLD, "Files"),
        listed(&files, HANDFUL),
        paint(BOLD, "Agents"),
        listed(&agents, agents.len()),
    );
    words += &configuration_to_read(plan);
    if plan.has_changes() {
        words += "Setup will:\n";
        words.extend(steps(plan).iter().map(|step| format!("  {step}\n")));
    } else {
        words += "There is nothing to change.\n";
    }
    for note in &plan.notes {
        words += &format!("note: {note}\n");
    }
    for warning in plan.problems.iter().chain(&files_out_of_order(plan)) {
        words += &format!("{} {warning}\n", paint(WARN, "warning:"));
    }
    words + "\n"
}

pub fn to_json(plan: &Plan) -> Value {
    let files = plan.files.iter();
    json!({
        "workspace": plan.workspace.root.to_string_lossy(),
        "files": files.map(|guarded| guarded.path.to_string_lossy()).collect::<Vec<_>>(),
        "agents": plan.agents.found,
        "steps": steps(plan),
        "problems": plan.problems,
        "notes": plan.notes,
        "changed": false,
    })
}

/// Somebody else may have written the configuration, so it is shown whole, and as inert text.
fn configuration_to_read(plan: &Plan) -> String {
    if !plan.approves() {
        return String::new();
    }
    let listing = plan.configuration.listing();
    let mut words = String::new();
    if plan.has_unread_configuration {
        words += &format!("You have not approved this {CONFIG}. Read it first:\n");
        for line in text::plain_lines(&listing).lines() {
            words += format!("  | {line}").trim_end();
            words += "\n";
        }
        words += "\n";
    }
    if let Some(before) = &plan.approved_before {
        let changes = diff::lines(&before.listing(), &listing);
        words += &format!("{CONFIG} will differ from the one that you approved:\n{changes}\n");
    }
    words
}

fn steps(plan: &Plan) -> Vec<String> {
    let mut steps = Vec::new();
    let is_edited = plan
        .configuration_changes
        .last()
        .map(|change| change.old.is_some());
    if is_edited == Some(true) {
        steps.push(format!("add to {CONFIG}, and approve it"));
    } else if is_edited == Some(false) && plan.approved_before.is_some() {
        steps.push(format!(
            "write {CONFIG} again, from the copy that you approved"
        ));
    } else if is_edited == Some(false) {
        steps.push(format!(
            "create and approve {CONFIG}, set to repair a bad write"
        ));
    } else if plan.approves() {
        steps.push(format!("approve {CONFIG}"));
    }
    if !plan.offered.is_empty() {
        steps.push(format!(
            "guard these for their open tasks: {}",
            plan.offered.join(", ")
        ));
    }
    steps.extend(outside_steps(plan));
    if let Some(copy) = &plan.copy {
        let folder = from_home(&copy.folder());
        steps.push(if copy.exists() {
            format!("bring the copy of stateguard in {folder} up to date")
        } else {
            format!("copy stateguard to {folder}, for the hooks and the service to run")
        });
    }
    let changes = plan.agents.changes.iter();
    steps.extend(changes.map(|change| file_step(plan, change)));
    if plan.merge_driver.is_some() {
        steps.push("install the merge driver in this clone's git settings".into());
    }
    if plan.missing_baselines > 0 {
        steps.push(format!("back up {}", count(plan.missing_baselines, "file")));
    }
    if plan.adds_workspace {
        steps.push("add the project to those that the daemon guards".into());
    }
    match plan.service {
        ServicePlan::Install(_) => {
            steps.push("install the service, to run now and at each login".into())
        }
        ServicePlan::Start(_) => steps.push("start the service".into()),
        ServicePlan::Restart(_) => steps.push("restart the service".into()),
        ServicePlan::Running | ServicePlan::Skip(_) => {}
    }
    steps
}

fn outside_steps(plan: &Plan) -> Vec<String> {
    let Some(outside) = &plan.outside else {
        return Vec::new();
    };
    let step = |place: &Place| {
        let presets = &plan.workspace.configs.presets;
        let preset = presets.named(&place.preset).ok()?;
        let tool = presets
            .tools()
            .ok()?
            .into_iter()
            .find(|tool| Some(tool.name) == preset.policy.tool)?;
        let (agent, described) = (
            Agent::named(tool.agent.as_ref()?)?.title(),
            preset.outside.as_ref()?,
        );
        let (title, folder) = (&described.title, from_home(&place.folder));
        Some(match described.claimed {
            None => format!("guard {agent}'s {title} of this project, in {folder}"),
            Some(_) => format!("guard the {title} that {agent} writes for it, in {folder}"),
        })
    };
    let mut steps = Vec::from_iter(outside.own.iter().chain(&outside.shared).filter_map(step));
    if steps.is_empty() {
        steps.push("stop guarding the agents' own files".into());
    }
    steps
}

fn from_home(folder: &Path) -> String {
    let home = Home::of_user().ok().map(|user| resolve(&user));
    let inside = home.and_then(|home| folder.strip_prefix(home).ok());
    text::path(&inside.map_or(folder.into(), |inside| Path::new("~").join(inside)))
}

fn file_step(plan: &Plan, change: &Change) -> String {
    let root = &plan.workspace.root;
    let verb = if change.old.is_some() {
        "edit"
    } else {
        "create"
    };
    let mut step = format!("{verb} {}", name_in(root, &change.path));
    let target = resolve(&change.path);
    if target != change.path {
        step += &format!(" (which leads to {})", name_in(root, &target));
    }
    let installations = plan.agents.installations.iter();
    let parts: Vec<_> = installations
        .filter(|installed| resolve(&installed.file) == target)
        .map(|installed| format!("{} for {}", installed.part.label(), installed.agent))
        .collect();
    if !parts.is_empty() {
        step += &format!(": {}", parts.join(", "));
    } else if change.path.ends_with("info/exclude") || change.path.ends_with(".gitignore") {
        step += ": so that git commits no path of this machine";
    }
    step
}

/// A file with an earlier history is judged against it, which can surprise after a long pause.
fn files_out_of_order(plan: &Plan) -> Vec<String> {
    let warning = |guarded: &GuardedFile| {
        let status = inspect::status(guarded);
        let is_at_risk =
            status.pid.is_none() && status.baseline.is_some() && status.problem.is_some();
        is_at_risk.then(|| {
            format!(
                "{} breaks a rule when compared with its last backup, so the guard will undo that; \
                 `stateguard accept` keeps it as it is",
                guarded.name()
            )
        })
    };
    plan.files.iter().filter_map(warning).collect()
}
