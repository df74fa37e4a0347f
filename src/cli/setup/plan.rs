//! Works out all that `setup` would change. Nothing here writes.

use super::{
    agents::AgentsPlan,
    configuration::{self, Proposal},
    record::Record,
    service::ServicePlan,
};
use crate::{
    agents::{Agent, install::Change, own_files},
    cli::{Context, draft},
    commands::start,
    error::Result,
    git::{
        Repository,
        merge_driver::{MergeDriver, Registration},
    },
    service::{Program, ProgramCopy},
    text,
    workspace::{
        ConfigSource, GuardedFile, Workspace,
        git_patterns::{self, Selection},
        home::Home,
        outside::{OutsideFiles, Place},
    },
};

pub struct Plan {
    /// With the configuration that it will have.
    pub workspace: Workspace,
    pub files: Vec<GuardedFile>,
    pub configuration: ConfigSource,
    pub approved_before: Option<ConfigSource>,
    /// The writing of `stateguard.toml`, or the adding of files to it.
    pub configuration_changes: Vec<Change>,
    /// The files that it adds for their open tasks.
    pub offered: Vec<String>,
    /// The agents' own files, if that is not what is on record.
    pub outside: Option<OutsideFiles>,
    /// Whether the project has one that nobody approved as it is.
    pub has_unread_configuration: bool,
    pub adds_workspace: bool,
    pub missing_baselines: usize,
    /// What the hooks, the MCP server and the merge driver run.
    pub program: Program,
    /// The copy of the program, if it must be made or brought up to date.
    pub copy: Option<ProgramCopy>,
    pub service: ServicePlan,
    pub agents: AgentsPlan,
    /// Nothing outside git, or if the driver is in order.
    pub merge_driver: Option<DriverPlan>,
    /// What must be left out, and why.
    pub problems: Vec<String>,
    /// What is worth knowing, though nothing is wrong.
    pub notes: Vec<String>,
}

pub struct DriverPlan {
    pub repository: Repository,
    /// Those that git does not have yet.
    pub patterns: Vec<String>,
    pub before: Registration,
}

impl Plan {
    pub fn make(context: &Context, wants_service: bool, wants_memory: bool) -> Result<Self> {
        let (home, root) = (context.home()?, context.root()?);
        let record = Record::read(home, &root)?;
        let agents = AgentsPlan::make(
            &root,
            &record.as_ref().map(Record::hooked).unwrap_or_default(),
        )?;
        let workspace =
            Workspace::at(home, &root).unwrap_or_else(|_| Workspace::unconfigured(home, &root));
        let has_agent = |agent: &Agent| agent.setup().is_ok_and(|setup| setup.is_in(&root));
        let is_project = record.is_some() || agents.found.iter().any(has_agent);
        let Proposal {
            source: configuration,
            changes,
            offered,
            mut notes,
        } = configuration::propose(context, &workspace, is_project)?;
        let on_record = OutsideFiles::read(&home.store_root, &root);
        let mut outside = OutsideFiles::default();
        if wants_memory {
            outside = OutsideFiles {
                claimed: on_record.claimed.clone(),
                ..own_files::of_project(home, &root, &agents.found)?
            };
        }
        // The memory that the project had before a move keeps its history.
        let is_former = |place: &&Place| {
            wants_memory && !outside.own.contains(place) && !workspace.files_at(place).is_empty()
        };
        let former = Vec::from_iter(on_record.own.iter().filter(is_former).cloned());
        outside.own.splice(..0, former);
        let mut workspace = workspace.with_outside(outside.clone());
        draft::check_files(&workspace, &configuration)?;
        workspace.config = Some(configuration.parse(&workspace.root, &workspace.configs)?);

        let files = workspace.files();
        let mut missing_baselines = 0;
        for guarded in &files {
            // This refuses a folder that links out of the workspace, before anything is changed.
            guarded.handle(&guarded.path)?;
            missing_baselines += usize::from(start::lacks_baseline(guarded)?);
        }
        let mut problems = agents.problems.clone();
        let (program, service) = (
            Program::choose(home),
            ServicePlan::make(home, wants_service),
        );
        let (merge_driver, driver_notes) = merge_driver(&workspace, &files, &program)
            .unwrap_or_else(|error| {
                problems.push(format!("no merge driver: {}", text::plain(&error.message)));
                (None, Vec::new())
            });
        notes.extend(agents.notes.iter().cloned().chain(driver_notes));
        Ok(Self {
            has_unread_configuration: ConfigSource::read(&root, &home.configs)?
                .is_some_and(|it| workspace.approved() != Ok(Some(it))),
            approved_before: workspace.approved()?,
            adds_workspace: !home.added().contains(&root),
            copy: copy_to_make(home, &program, service),
            program,
            service,
            workspace,
            files,
            configuration,
            configuration_changes: changes,
            offered,
            outside: Some(outside).filter(|outside| *outside != on_record),
            missing_baselines,
            agents,
            merge_driver,
            problems,
            notes,
        })
    }

    pub fn approves(&self) -> bool {
        self.approved_before.as_ref() != Some(&self.configuration)
    }

    pub fn file_changes(&self) -> Vec<Change> {
        let changes = self
            .configuration_changes
            .iter()
            .chain(&self.agents.changes);
        changes.cloned().collect()
    }

    pub fn has_changes(&self) -> bool {
        self.approves()
            || !self.file_changes().is_empty()
            || self.copy.is_some()
            || self.adds_workspace
            || self.outside.is_some()
            || self.missing_baselines > 0
            || self.service.supervisor_to_start().is_some()
            || self.merge_driver.is_some()
    }
}

/// A copy that is there already is kept up to date too, for the other projects that run it.
fn copy_to_make(home: &Home, program: &Program, service: ServicePlan) -> Option<ProgramCopy> {
    let copy = ProgramCopy::of(home);
    let of_service = service.supervisor_to_start().map(|it| it.program(home));
    let is_needed = matches!(program, Program::Copy(_))
        || matches!(of_service, Some(Program::Copy(_)))
        || copy.exists();
    (is_needed && !copy.is_current()).then_some(copy)
}

/// The driver's plan, if there is anything to do, and a note for each file that it leaves alone.
fn merge_driver(
    workspace: &Workspace,
    files: &[GuardedFile],
    program: &Program,
) -> Result<(Option<DriverPlan>, Vec<String>)> {
    let Some(repository) = Repository::holding(&workspace.root) else {
        return Ok((None, Vec::new()));
    };
    let Selection {
        mut patterns,
        notes,
    } = git_patterns::select(&repository, workspace, files)?;
    if patterns.is_empty() {
        return Ok((None, notes));
    }
    let driver = MergeDriver::read(&repository)?;
    patterns.retain(|pattern| !driver.covers(pattern));
    if patterns.is_empty() && driver.runs(&program.path())? {
        return Ok((None, notes));
    }
    let before = driver.registration()?;
    let plan = DriverPlan {
        repository,
        patterns,
        before,
    };
    Ok((Some(plan), notes))
}
