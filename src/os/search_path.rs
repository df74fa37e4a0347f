//! The part of `PATH` that lasts. uvx, npx and an activated environment add folders for one run or
//! one shell, which an agent or a service that starts later does not have.

use std::{
    env,
    ffi::OsString,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

/// False for a folder of a Python, conda or npm environment, and for a relative one.
pub fn is_lasting(folder: &Path) -> bool {
    let is_environment = |top: &Path| {
        top.ends_with("node_modules")
            || top.join("pyvenv.cfg").exists()
            || top.join("conda-meta").exists()
    };
    // An environment has its programs in its top folder, or one below that.
    folder.is_absolute() && !folder.ancestors().take(2).any(is_environment)
}

/// `PATH`, with only the folders that last.
pub fn lasting() -> OsString {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|folder| is_lasting(folder));
    env::join_paths(folders).unwrap_or_default()
}

/// Each program of this name in the folders that last, in their order.
pub fn find_all(name: &str) -> Vec<PathBuf> {
    let found = which::which_in_global(name, Some(lasting()));
    found.into_iter().flatten().collect()
}

/// Whether an interpreter runs it, as with the launchers of npm and pyenv.
pub fn is_script(program: &Path) -> bool {
    let mut start = [0; 2];
    let read = File::open(program).and_then(|mut file| file.read_exact(&mut start));
    let is_batch_file = |ending: &str| {
        let extension = program.extension().unwrap_or_default();
        extension.eq_ignore_ascii_case(ending)
    };
    (read.is_ok() && start == *b"#!") || is_batch_file("cmd") || is_batch_file("bat")
}
