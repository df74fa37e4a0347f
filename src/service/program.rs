//! Chooses the program that hooks, the MCP server, the merge driver and the service run.
//!
//! It is this program if its name will still lead to it in another shell on another day. Anything
//! else may be gone by then, as uvx's and npx's caches are, so they run a copy.

use std::path::PathBuf;

use super::ProgramCopy;
use crate::{
    error::Result,
    os::search_path,
    workspace::{home::Home, resolve},
};

pub enum Program {
    /// The path is the one on `PATH`. It may be a link, which a package manager keeps across
    /// upgrades.
    OnPath(PathBuf),
    Copy(ProgramCopy),
}

impl Program {
    pub fn choose(home: &Home) -> Self {
        let copy = ProgramCopy::of(home);
        match on_lasting_path() {
            // The copy may be on `PATH` too, but it is kept only for files that have its path.
            Some(path) if resolve(&path) != copy.path() => Self::OnPath(path),
            _ => Self::Copy(copy),
        }
    }

    pub fn path(&self) -> PathBuf {
        match self {
            Self::OnPath(path) => path.clone(),
            Self::Copy(copy) => copy.path(),
        }
    }

    /// Call this before writing its path anywhere.
    pub fn provide(&self) -> Result<()> {
        match self {
            Self::OnPath(_) => Ok(()),
            Self::Copy(copy) => copy.refresh(),
        }
    }
}

fn on_lasting_path() -> Option<PathBuf> {
    let this = std::env::current_exe().ok()?.canonicalize().ok()?;
    let found = search_path::find_all("stateguard");
    // A launcher such as pyenv's puts the real folder before its own, but only for this run.
    if found.iter().any(|other| search_path::is_script(other)) {
        return None;
    }
    let first = found.into_iter().next()?;
    (first.canonicalize().ok()? == this).then_some(first)
}
