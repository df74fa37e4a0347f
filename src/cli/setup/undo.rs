//! Takes back what `setup` did, and keeps what the user has done since.

use std::path::{Path, PathBuf};

use super::{name_in, record::Record};
use crate::{
    agents::install::{self, Change, Plan, Scope},
    commands::start,
    error::Result,
    git::{Repository, merge_driver::MergeDriver},
    service::{ProgramCopy, Supervisor},
    text,
    workspace::{CONFIG, Workspace, home::Home, outside::OutsideFiles, resolve, setup_record},
};

pub struct Undo {
    workspace: Workspace,
    record: Record,
    changes: Vec<Change>,
    /// The files that somebody has edited since `setup` wrote them.
    edited: Vec<PathBuf>,
    withdraws_approval: bool,
    removes_service: bool,
    copy: ProgramCopy,
}

impl Undo {
    /// Nothing if `setup` has changed nothing in this workspace.
    pub fn plan(home: &Home, root: &Path) -> Result<Option<Self>> {
        let Some(record) = Record::read(home, root)? else {
            return Ok(None);
        };
        let workspace = Workspace::unconfigured(home, root);
        let (mut changes, mut edited) = exact_changes(&record)?;
        // The hooks in the user's own settings serve the other projects too.
        if home.added().iter().any(|other| other != root) {
            let is_personal = |file: &PathBuf| {
                !file.starts_with(root) && record.installations.iter().any(|it| it.file == *file)
            };
            changes.retain(|change| !is_personal(&change.path));
            edited.retain(|file| !is_personal(file));
        }
        changes.extend(removals(&record, root, &edited)?);

        // An approval that a person has given since is theirs.
        let withdraws_approval = match (&record.approval, workspace.approved()?) {
            (Some(approval), Some(present)) => approval.given.contains(&present),
            _ => false,
        };
        let stays_added = |path: &PathBuf| path != root || !record.added_workspace;
        let removes_service = record.installed_service && !home.added().iter().any(stays_added);
        Ok(Some(Self {
            workspace,
            record,
            changes,
            edited,
            withdraws_approval,
            removes_service,
            copy: ProgramCopy::of(home),
        }))
    }

    pub fn describe(&self) -> String {
        let mut words = format!(
            "In {}, undoing setup will:\n",
            text::path(&self.workspace.root)
        );
        words.extend(self.steps().iter().map(|step| format!("  {step}\n")));
        words + "\n"
    }

    pub fn steps(&self) -> Vec<String> {
        let name = |file: &Path| name_in(&self.workspace.root, file);
        let mut steps = Vec::new();
        for change in &self.changes {
            let file = name(&change.path);
            steps.push(match change.new {
                None => format!("remove {file}"),
                Some(_) if self.edited.contains(&change.path) => {
                    format!("take stateguard out of {file}, and keep your edits")
                }
                Some(_) => format!("put {file} back as it was"),
            });
        }
        for file in &self.edited {
            if self.changes.iter().all(|change| change.path != *file) {
                steps.push(format!("keep {}, which has been edited since", name(file)));
            }
        }
        if self.withdraws_approval {
            steps.push(format!("withdraw setup's approval of {CONFIG}"));
        }
        if self.workspace.outside_path().exists() {
            steps.push("stop guarding the agents' own files".into());
        }
        if self.record.merge_driver.is_some() {
            steps.push("take back the merge driver".into());
        }
        if self.record.added_workspace {
            steps.push("remove the project from those that the daemon guards".into());
        }
        if self.removes_service {
            steps.push("stop and remove the service".into());
        } else if self.record.installed_service {
            steps.push("keep the service, which guards other projects".into());
        }
        if self.copy.exists() {
            let folder = text::path(&self.copy.folder());
            steps.push(format!(
                "remove the copy of stateguard in {folder}, unless something else runs it"
            ));
        }
        steps
    }

    /// Each step is safe to repeat, and the record goes last. So after a failure, a second run
    /// finishes the work.
    pub fn apply(&self, home: &Home) -> Result<()> {
        let root = &self.workspace.root;
        if self.record.added_workspace && home.remove(root)? {
            // The daemon would restore a guarded file that is put back below.
            start::wait_for_release(&Workspace::at(home, root)?.files());
        }
        install::apply_all(&self.changes)?;
        OutsideFiles::clear(&home.store_root, root)?;
        if let Some(driver) = &self.record.merge_driver
            && let Some(repository) = Repository::holding(root)
        {
            MergeDriver::read(&repository)?.take_back(&driver.patterns, &driver.before)?;
        }
        if self.removes_service {
            Supervisor::of_platform().uninstall()?;
        }
        if let Some(approval) = &self.record.approval
            && self.withdraws_approval
        {
            self.workspace.approve(approval.before.as_ref())?;
        }
        self.copy.remove_if_unused();
        setup_record::remove(home, root)
    }
}

/// The changes that put files back byte for byte, and the files that cannot go back in that way.
fn exact_changes(record: &Record) -> Result<(Vec<Change>, Vec<PathBuf>)> {
    let (mut changes, mut edited) = (Vec::new(), Vec::new());
    // The newest file goes first, so that a folder is empty when its first file is removed.
    for (index, first) in record.changes.iter().enumerate().rev() {
        let is_same_file = |other: &&Change| resolve(&other.path) == resolve(&first.path);
        let mut earlier_runs = record.changes[..index].iter();
        if earlier_runs.any(|other| is_same_file(&other)) {
            continue;
        }
        let present = install::read_file(&first.path)?;
        let mut earlier = &present;
        for change in record.changes.iter().filter(is_same_file).rev() {
            if *earlier == change.new {
                earlier = &change.old;
            }
        }
        // A file that the user deleted stays deleted, even if a later run made it again.
        if *earlier != first.old && earlier.is_some() {
            edited.push(first.path.clone());
        } else if *earlier != present {
            changes.push(Change {
                new: earlier.clone(),
                old: present.clone(),
                ..first.clone()
            });
        }
    }
    Ok((changes, edited))
}

/// The changes that take only what `setup` added out of the edited files.
fn removals(record: &Record, root: &Path, edited: &[PathBuf]) -> Result<Vec<Change>> {
    let as_edited = |file: &Path| edited.iter().find(|other| resolve(other) == resolve(file));
    let mut changes = Vec::new();
    for scope in [Scope::Project(root), Scope::User] {
        let mut plan = Plan::new(scope)?;
        for installed in &record.installations {
            let is_in_scope = installed.file.starts_with(root) != matches!(scope, Scope::User);
            if is_in_scope && as_edited(&installed.file).is_some() {
                plan.remove(installed.agent, installed.part)?;
            }
        }
        changes.extend(plan.into_changes());
    }
    let of_edited_file = |change: Change| {
        let path = as_edited(&change.path)?.clone();
        // If nothing else is in the file, the edit is inside what would go, as in a plugin.
        change.new.is_some().then_some(Change { path, ..change })
    };
    Ok(changes.into_iter().filter_map(of_edited_file).collect())
}
