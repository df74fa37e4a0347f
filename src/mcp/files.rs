//! Finds the workspace, and the file in it that a tool is about. This is done at each call, since a
//! configuration may be approved, or a file created, while the server runs.

use std::path::PathBuf;

use super::failure::Failure;
use crate::{
    report::Audience,
    text::{self, clip, count, json, some_of},
    workspace::{
        CONFIG, GuardedFile, Workspace,
        home::Home,
        main_file::{self, prefer},
        resolve,
    },
};

/// The most files that an error offers.
const MOST_CHOICES: usize = 20;

/// What the command line says about where the files are.
pub struct Start {
    pub home: Home,
    pub folder: PathBuf,
    /// The file to serve, in place of a workspace's.
    pub only_file: Option<PathBuf>,
}

/// The files that the tools may touch. There is at least one.
pub struct Files {
    root: PathBuf,
    pub all: Vec<GuardedFile>,
    /// Nothing if only one file is served.
    pub project: Option<(Home, Workspace)>,
}

/// Whether the workspace can be found without asking the client for its roots.
pub fn is_workspace_known(start: &Start) -> bool {
    start.only_file.is_some() || find_root(start, &[]).is_some()
}

/// The root of the first workspace around the server's folder, the project's folder that Claude
/// Code names, or one of the client's roots.
fn find_root(start: &Start, client_roots: &[PathBuf]) -> Option<PathBuf> {
    let project = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    let mut folders = [&start.folder]
        .into_iter()
        .chain(&project)
        .chain(client_roots);
    folders.find_map(|folder| Workspace::find_root(&start.home, &resolve(folder)))
}

impl Files {
    pub fn find(start: &Start, client_roots: &[PathBuf]) -> Result<Self, Failure> {
        if let Some(file) = &start.only_file {
            let (workspace, guarded) = Workspace::of_file(&start.home, file)?;
            return Ok(Self {
                root: workspace.root,
                all: vec![guarded],
                project: None,
            });
        }
        let root = find_root(start, client_roots).ok_or_else(|| no_workspace(start))?;
        let workspace = Workspace::at(&start.home, &root)?;
        let mut all = workspace.approved_files()?;
        // One agent's memory is not for another to read.
        all.retain(|guarded| guarded.owner.is_none());
        if all.is_empty() {
            let root = text::path(&root);
            return Err(Failure(format!("No file in {root} matches {CONFIG} yet.")));
        }
        Ok(Self {
            root,
            all,
            project: Some((start.home.clone(), workspace)),
        })
    }

    /// The file of this name, or with no name the main file.
    pub fn choose(&self, name: Option<&str>) -> Result<GuardedFile, Failure> {
        self.choose_among(name, self.all.clone())
    }

    /// The file of this name, or with no name the main file among those with phases.
    pub fn choose_with_phases(&self, name: Option<&str>) -> Result<GuardedFile, Failure> {
        self.choose_among(name, prefer(self.all.clone(), main_file::has_phases))
    }

    fn choose_among(
        &self,
        name: Option<&str>,
        files: Vec<GuardedFile>,
    ) -> Result<GuardedFile, Failure> {
        // Some models fill in every argument, with an empty string for one that they do not need.
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            return self.named(name);
        }
        let mut candidates = main_file::candidates(files);
        if candidates.len() == 1 {
            return Ok(candidates.remove(0));
        }
        Err(Failure(format!(
            "{} could be the main one. Name one with `file`: {}",
            count(candidates.len(), "guarded file"),
            names(&candidates)
        )))
    }

    /// `name` is absolute, or starts at the workspace's root. It is only ever compared with the
    /// workspace's own list, so no name can lead to another file.
    fn named(&self, name: &str) -> Result<GuardedFile, Failure> {
        let path = self.root.join(name);
        let real_path = resolve(&path);
        let as_named = self.all.iter().find(|guarded| guarded.path == path);
        let through_links = || {
            let mut files = self.all.iter();
            files.find(|guarded| resolve(&guarded.path) == real_path)
        };
        as_named.or_else(through_links).cloned().ok_or_else(|| {
            Failure(format!(
                "{} is not guarded here. The guarded files are: {}",
                json(&clip(name, 200)),
                names(&self.all)
            ))
        })
    }
}

/// Names the file as the tools take it, and gives commands that work from any folder.
pub fn audience(guarded: &GuardedFile) -> Audience {
    let mut audience = guarded.audience();
    audience.file = guarded.name();
    if guarded.is_default() {
        audience.take_as_default();
    }
    audience
}

fn names(files: &[GuardedFile]) -> String {
    let names: Vec<_> = files.iter().map(|file| json(&file.name())).collect();
    some_of(&names, MOST_CHOICES)
}

fn no_workspace(start: &Start) -> Failure {
    Failure(format!(
        "stateguard guards no workspace in {} or above it, and the client named none. If this project should have \
         one, ask the user to run `stateguard setup` in it, or to register the server as `stateguard -C PROJECT mcp`.",
        text::path(&start.folder)
    ))
}
