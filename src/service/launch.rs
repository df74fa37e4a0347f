//! What the service runs.

use std::path::{Path, PathBuf};

use crate::{
    os::{process, search_path::is_lasting},
    workspace::home::{CHOSEN_HOME, Home},
};

pub struct Launch {
    pub program: String,
    /// The variables that say where the store and git are. A service does not inherit the shell's
    /// environment, so they are written into its definition.
    pub environment: Vec<(&'static str, String)>,
}

impl Launch {
    pub fn of(program: &Path) -> Self {
        let chosen = Home::chosen().map(|home| (CHOSEN_HOME, home.to_string_lossy().into_owned()));
        let standard = ["XDG_STATE_HOME", "XDG_CONFIG_HOME"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var(name).ok()?)));
        let mut environment = chosen.map_or_else(|| standard.collect(), |home| vec![home]);
        environment.extend(search_path().map(|path| ("PATH", path)));
        Self {
            program: program.to_string_lossy().into(),
            environment,
        }
    }
}

/// The user's `PATH`, without its relative folders. The daemon runs git inside workspaces, where
/// such a folder would let a repository supply the program. A folder that does not last is left out
/// too, unless the user's git is there, as it may be with conda.
fn search_path() -> Option<String> {
    let path = std::env::var_os("PATH")?;
    let git = process::on_path("git");
    let is_usable = |folder: &PathBuf| {
        let has_git = git.as_deref().and_then(Path::parent) == Some(folder);
        let text = folder.to_str();
        folder.is_absolute()
            && (is_lasting(folder) || has_git)
            && text.is_some_and(|text| !text.contains(char::is_control))
    };
    let usable = std::env::join_paths(std::env::split_paths(&path).filter(is_usable)).ok()?;
    usable.into_string().ok().filter(|path| !path.is_empty())
}
