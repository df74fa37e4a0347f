//! Chooses the files for the merge driver, and names them in the way of git's attributes.

use std::path::{Path, PathBuf};

use super::{GuardedFile, Workspace};
use crate::{
    error::Result,
    git::{
        Repository,
        merge_driver::{OtherDriver, literal_pattern, other_drivers},
    },
    policy::FilePath,
    text,
};

pub struct Selection {
    /// Globs from the top of the repository.
    pub patterns: Vec<String>,
    /// A sentence for each file that is left out, because the user has told git how to merge it.
    pub notes: Vec<String>,
}

/// Selects `files`, and the paths in the workspace's configuration, which also cover files that are
/// made later.
pub fn select(
    repository: &Repository,
    workspace: &Workspace,
    files: &[GuardedFile],
) -> Result<Selection> {
    let root = &workspace.root;
    let sections = workspace.config.iter().flat_map(|config| &config.sections);
    let mut paths: Vec<&FilePath> = sections.map(|section| &section.path).collect();
    // Git has no `{a,b}`, so the matches of such a glob are named one by one.
    paths.retain(|path| {
        !path.globs().any(|glob| glob.contains('{')) && root.starts_with(&repository.top)
    });
    let mut files: Vec<PathBuf> = files.iter().map(|guarded| guarded.path.clone()).collect();
    files.retain(|file| file.starts_with(&repository.top));

    // A glob stands in for its later matches: git finds that `runs/*.jsonl` fits `*.jsonl`.
    let mut asked = files.clone();
    asked.extend(paths.iter().map(|path| root.join(path.as_str())));
    asked.sort();
    asked.dedup();
    let others = other_drivers(repository, &asked)?;

    // Our patterns outrank `.gitattributes`, so none may cover a file that has another driver.
    paths.retain(|path| !others.iter().any(|other| covers(root, path, &other.file)));
    files.retain(|file| !others.iter().any(|other| other.file == *file));
    let is_in_a_pattern = |path: &FilePath, file: &Path| {
        // Read as a glob, `app/[slug]/plan.md` does not match the file of that name.
        covers(root, path, file) && !(path.is_glob() && root.join(path.as_str()) == file)
    };
    files.retain(|file| !paths.iter().any(|path| is_in_a_pattern(path, file)));

    let mut patterns = Vec::new();
    let folder = literal_pattern(&repository.name_of(root));
    for path in paths {
        let literal = (!path.is_glob()).then(|| literal_pattern(path.as_str()));
        for pattern in path.globs().chain(literal.as_deref()) {
            let pattern = format!("{folder}/{pattern}");
            patterns.push(pattern.trim_start_matches('/').to_owned());
        }
    }
    for file in files {
        patterns.push(literal_pattern(&repository.name_of(&file)));
    }
    let notes = others.iter().map(|other| note(repository, other)).collect();
    Ok(Selection { patterns, notes })
}

fn covers(root: &Path, path: &FilePath, file: &Path) -> bool {
    file.strip_prefix(root)
        .is_ok_and(|relative| path.matches(relative))
}

fn note(repository: &Repository, other: &OtherDriver) -> String {
    text::plain(&format!(
        "{} keeps its git attribute `{}`, so the merge driver leaves it out",
        repository.name_of(&other.file),
        other.attribute
    ))
}
