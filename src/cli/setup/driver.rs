//! Keeps an installed merge driver up with the files that are guarded.

use super::record::Record;
use crate::{
    error::Result,
    git::{Repository, merge_driver::MergeDriver},
    workspace::{Workspace, git_patterns, home::Home},
};

/// A clone that has no driver gets none. `setup --undo` takes the new files back with the others.
pub fn extend_merge_driver(home: &Home, workspace: &Workspace) -> Result<()> {
    let Some(repository) = Repository::holding(&workspace.root) else {
        return Ok(());
    };
    let driver = MergeDriver::read(&repository)?;
    if driver.command()?.is_none() {
        return Ok(());
    }
    let mut patterns = git_patterns::select(&repository, workspace, &workspace.files())?.patterns;
    patterns.retain(|pattern| !driver.covers(pattern));
    if let Some(mut record) = Record::read(home, &workspace.root)?
        && let Some(installed) = &mut record.merge_driver
    {
        installed.patterns.extend(patterns.clone());
        record.write(home, &workspace.root)?;
    }
    driver.cover(&patterns).map(drop)
}
