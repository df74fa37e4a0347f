//! Decides what to do about the service.

use crate::{
    service::{ProgramCopy, Supervisor},
    store::LivenessLock,
    workspace::home::Home,
};

#[derive(Clone, Copy, PartialEq)]
pub enum ServicePlan {
    /// A daemon is running already, as a service or not.
    Running,
    Install(Supervisor),
    /// It is installed, but stopped.
    Start(Supervisor),
    /// It runs a copy of the program that is out of date.
    Restart(Supervisor),
    /// There will be no daemon, for this reason.
    Skip(&'static str),
}

impl ServicePlan {
    pub fn make(home: &Home, is_wanted: bool) -> Self {
        let supervisor = Supervisor::of_platform();
        if LivenessLock::daemon(&home.store_root).is_some() {
            let copy = ProgramCopy::of(home);
            if is_wanted && supervisor.runs(&copy) && !copy.is_current() {
                return Self::Restart(supervisor);
            }
            return Self::Running;
        }
        if !is_wanted {
            return Self::Skip("you gave --no-service");
        }
        let available = supervisor.check_available();
        match available.and_then(|()| supervisor.report()) {
            Err(_) => Self::Skip("there is no service manager here"),
            // Installing would take it away from the projects that it guards now.
            Ok(report) if report.running => Self::Skip("the service runs for another store"),
            Ok(report) if report.installed => Self::Start(report.supervisor),
            Ok(report) => Self::Install(report.supervisor),
        }
    }

    pub fn supervisor_to_start(self) -> Option<Supervisor> {
        match self {
            Self::Install(supervisor) | Self::Start(supervisor) | Self::Restart(supervisor) => {
                Some(supervisor)
            }
            Self::Running | Self::Skip(_) => None,
        }
    }
}
