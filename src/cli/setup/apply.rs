//! Carries out a plan.

use super::{
    Plan, proof,
    record::{Approval, Driver, Record},
    service::ServicePlan,
};
use crate::{
    agents::install,
    cli::progress,
    commands::start,
    error::{Error, Result},
    git::merge_driver::MergeDriver,
    guard,
    service::{ProgramCopy, Supervisor},
    store::LivenessLock,
    text::plain,
    workspace::{home::Home, outside::OutsideFiles},
};

pub struct Outcome {
    /// The process id of the daemon, if one is running.
    pub daemon: Option<u32>,
    /// Whether it has picked up every file.
    pub is_guarded: bool,
    /// Whether the service that runs it will stop when the user logs out.
    pub stops_at_logout: bool,
    pub service_error: Option<Error>,
    pub proof: Result<()>,
}

impl Outcome {
    /// All that was left out or went wrong.
    pub fn problems(&self, plan: &Plan) -> Vec<String> {
        let mut problems = plan.problems.clone();
        if let Some(error) = &self.service_error {
            problems.push(format!("the service did not start: {error}"));
        }
        if self.daemon.is_some() && !self.is_guarded {
            problems
                .push("the daemon has not picked up every file; see `stateguard doctor`".into());
        }
        if let Err(error) = &self.proof {
            problems.push(format!("the test failed: {}", plain(&error.message)));
        }
        problems
    }
}

pub fn apply(home: &Home, plan: &Plan) -> Result<Outcome> {
    if plan.has_changes() {
        // The record comes first, so that a run which is cut short can be undone too.
        let root = &plan.workspace.root;
        let mut record = Record::read(home, root)?.unwrap_or_default();
        note(&mut record, plan);
        record.write(home, root)?;
        change_project(home, plan).map_err(|error| Error {
            hint: error.hint + "; then run setup again to finish, or with --undo to go back",
            ..error
        })?;
    }
    // The hooks work with no service, so its failure does not end the run.
    let supervisor = plan.service.supervisor_to_start();
    let service_error = supervisor.and_then(|supervisor| start_service(home, supervisor).err());
    let daemon = LivenessLock::daemon(&home.store_root);
    Ok(Outcome {
        daemon,
        is_guarded: daemon.is_some() && start::wait_for_guard(&plan.files),
        stops_at_logout: daemon.is_some()
            && Supervisor::of_platform()
                .report()
                .is_ok_and(|it| it.stops_at_logout()),
        service_error,
        proof: proof::run(home, plan, daemon.is_some()),
    })
}

/// Adds a run. How things stood before the first run is never replaced.
fn note(record: &mut Record, plan: &Plan) {
    record.changes.extend(plan.file_changes());
    record
        .installations
        .extend(plan.agents.installations.clone());
    if plan.approves() {
        let approval = record.approval.get_or_insert_with(|| Approval {
            before: plan.approved_before.clone(),
            given: Vec::new(),
        });
        approval.given.push(plan.configuration.clone());
    }
    if let Some(planned) = &plan.merge_driver {
        let driver = record.merge_driver.get_or_insert_with(|| Driver {
            before: planned.before.clone(),
            patterns: Vec::new(),
        });
        driver.patterns.extend(planned.patterns.clone());
    }
    record.added_workspace |= plan.adds_workspace;
    record.installed_service |= matches!(plan.service, ServicePlan::Install(_));
}

fn change_project(home: &Home, plan: &Plan) -> Result<()> {
    if let Some(copy) = &plan.copy {
        copy.refresh()?;
    }
    install::apply_all(&plan.file_changes())?;
    let copy = ProgramCopy::of(home);
    for change in &plan.agents.changes {
        copy.keep_for(&change.path, Some(&plan.workspace.root))?;
    }
    if plan.approves() {
        plan.workspace.approve(Some(&plan.configuration))?;
    }
    if let Some(outside) = &plan.outside {
        OutsideFiles::update(&home.store_root, &plan.workspace.root, |record| {
            *record = outside.clone()
        })?;
    }
    if let Some(driver) = &plan.merge_driver {
        let repository = &driver.repository;
        MergeDriver::read(repository)?.install(&plan.program.path(), &driver.patterns)?;
        copy.keep_for(
            &MergeDriver::settings_file(repository),
            Some(&repository.top),
        )?;
    }
    // Not every agent has a hook that runs before its first edit and could take the baseline.
    let back_up =
        |guarded| start::take_first_baseline(guarded).and_then(|()| guard::sync_and_prune(guarded));
    progress::map("Backing up", &plan.files, back_up)
        .into_iter()
        .collect::<Result<()>>()?;
    home.add(&plan.workspace.root)
}

fn start_service(home: &Home, supervisor: Supervisor) -> Result<()> {
    let daemon = || LivenessLock::daemon(&home.store_root);
    let former = daemon();
    supervisor.install(home)?;
    if start::wait_until(|| daemon().is_some_and(|pid| Some(pid) != former)) {
        return Ok(());
    }
    Err(Error::new(
        "no daemon has appeared",
        "`stateguard service status` says where its log is",
    ))
}
