//! Works out all that `setup` would change. Nothing here writes.

use std::path::Path;

use super::{agents::AgentsPlan, service::ServicePlan};
use crate::{
    agents::install::{self, Change},
    cli::{Context, draft, guarding},
    commands::start,
    error::{Error, Result},
    git::{
        Repository,
        merge_driver::{MergeDriver, Registration},
    },
    os::process,
    policy::OnViolation,
    text,
    workspace::{
        CONFIG, ConfigSource, GuardedFile, Workspace,
        git_patterns::{self, Selection},
    },
};

pub struct Plan {
    /// With the configuration that it will have.
    pub workspace: Workspace,
    pub files: Vec<GuardedFile>,
    /// It is read only once, so that the text shown is the text approved.
    pub configuration: ConfigSource,
    pub approved_before: Option<ConfigSource>,
    /// The writing of `stateguard.toml`, or the adding of files to it.
    pub new_configuration: Option<Change>,
    /// Whether the project has one that nobody approved as it is.
    pub has_unread_configuration: bool,
    pub adds_workspace: bool,
    pub missing_baselines: usize,
    pub service: ServicePlan,
    pub agents: AgentsPlan,
    /// Nothing outside git, or if the driver is in order.
    pub merge_driver: Option<DriverPlan>,
    /// What must be left out, and why.
    pub problems: Vec<String>,
    /// The user's own settings that stay in place of stateguard's.
    pub notes: Vec<String>,
}

pub struct DriverPlan {
    pub repository: Repository,
    /// Those that git does not have yet.
    pub patterns: Vec<String>,
    pub before: Registration,
}

impl Plan {
    pub fn make(context: &Context, wants_service: bool) -> Result<Self> {
        let (home, root) = (context.home()?, context.root()?);
        let (configuration, new_configuration) = configuration(context, &root)?;
        let mut workspace = Workspace::unconfigured(home, &root);
        draft::check_files(&workspace, &configuration)?;
        workspace.config = Some(configuration.parse(&workspace.root, &workspace.configs)?);

        let files = workspace.files();
        let mut missing_baselines = 0;
        for guarded in &files {
            // This refuses a folder that links out of the workspace, before anything is changed.
            guarded.handle(&guarded.path)?;
            missing_baselines += usize::from(start::lacks_baseline(guarded)?);
        }
        let agents = AgentsPlan::make(&root)?;
        let mut problems = agents.problems.clone();
        let (merge_driver, notes) = merge_driver(&workspace, &files).unwrap_or_else(|error| {
            problems.push(format!("no merge driver: {}", text::plain(&error.message)));
            (None, Vec::new())
        });
        Ok(Self {
            has_unread_configuration: ConfigSource::read(&root, &home.configs)?
                .is_some_and(|it| workspace.approved() != Ok(Some(it))),
            approved_before: workspace.approved()?,
            adds_workspace: !home.added().contains(&root),
            service: ServicePlan::make(home, wants_service),
            workspace,
            files,
            configuration,
            new_configuration,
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
        let changes = self.new_configuration.iter().chain(&self.agents.changes);
        changes.cloned().collect()
    }

    pub fn has_changes(&self) -> bool {
        self.approves()
            || !self.file_changes().is_empty()
            || self.adds_workspace
            || self.missing_baselines > 0
            || self.service.supervisor_to_start().is_some()
            || self.merge_driver.is_some()
    }
}

/// The project's own configuration with the files that `--file` names, or else a new one. It comes with the
/// change that writes it.
fn configuration(context: &Context, root: &Path) -> Result<(ConfigSource, Option<Change>)> {
    let (home, path) = (context.home()?, root.join(CONFIG));
    let change = |source: &ConfigSource| -> Result<Change> {
        Ok(Change {
            path: path.clone(),
            old: install::read_file(&path)?,
            new: Some(source.text.clone().into_bytes()),
            kept_folder: root.to_owned(),
        })
    };
    if let Some(present) = ConfigSource::read(root, &home.configs)? {
        let (workspace, mut source) = (Workspace::unconfigured(home, root), present.clone());
        for file in &context.named_files {
            source = guarding::with_file(context, &workspace, Some(&source), file)?;
        }
        let change = (source != present).then(|| change(&source)).transpose()?;
        return Ok((source, change));
    }
    if path.symlink_metadata().is_ok() {
        return Err(Error::new(
            format!("{} is a folder or a broken link", text::path(&path)),
            "move it out of the way",
        ));
    }
    let tables = draft::tables_for_setup(context, root)?;
    if tables.is_empty() {
        return Err(Error::new(
            format!("found no progress file in {}", text::path(root)),
            "run this in the project's top folder, or name a file with --file",
        ));
    }
    let drafted = draft::configuration(&tables, OnViolation::Repair);
    let change = change(&drafted)?;
    Ok((drafted, Some(change)))
}

/// The driver's plan, if there is anything to do, and a note for each file that it leaves alone.
fn merge_driver(
    workspace: &Workspace,
    files: &[GuardedFile],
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
    if patterns.is_empty() && driver.runs(&process::this_program()?)? {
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
