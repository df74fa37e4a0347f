//! The user's own folders: where stores live, which workspaces were added, and the user's settings.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{
    document::text_of,
    error::{Error, Hint, IoContext, Result},
    os::{Folder, optional},
    policy::{Configs, parse_toml},
    store::{StoreRoot, key},
    text,
};

/// The variable that names one folder for all of the user's stores and settings.
pub const CHOSEN_HOME: &str = "STATEGUARD_HOME";
const ADDED: &str = "added";

#[derive(Debug, Clone)]
pub struct Home {
    pub store_root: StoreRoot,
    settings_folder: PathBuf,
    pub configs: Configs,
}

/// `settings.toml`. A workspace cannot set these, so a cloned repository cannot make the guard run
/// a command.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    pub desktop_notifications: bool,
    /// A program and its arguments. It gets each rejection as JSON on its standard input.
    pub on_rejection: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            desktop_notifications: true,
            on_rejection: Vec::new(),
        }
    }
}

impl Home {
    pub fn find() -> Result<Self> {
        if let Some(folder) = Self::chosen() {
            return Ok(Self::in_folder(&folder));
        }
        let folders = directories::ProjectDirs::from("", "", "stateguard").ok_or_else(no_home)?;
        let state = folders.state_dir().unwrap_or(folders.data_local_dir());
        Ok(Self {
            settings_folder: folders.config_dir().to_owned(),
            ..Self::in_folder(state)
        })
    }

    /// With the stores and the settings in one folder.
    pub fn in_folder(folder: &Path) -> Self {
        Self {
            store_root: StoreRoot::personal(super::resolve(folder)),
            settings_folder: folder.to_owned(),
            configs: Configs::default(),
        }
    }

    /// The folder that `STATEGUARD_HOME` names.
    pub fn chosen() -> Option<PathBuf> {
        std::path::absolute(std::env::var_os(CHOSEN_HOME)?).ok()
    }

    /// The user's home folder, which holds other programs' settings. Like the agents, this goes by
    /// `HOME`, or on Windows by `USERPROFILE`.
    pub fn of_user() -> Result<PathBuf> {
        std::env::home_dir().ok_or_else(no_home)
    }

    pub fn settings(&self) -> Result<Settings> {
        let file = self.settings_folder.join("settings.toml");
        let bytes = optional(fs::read(&file))
            .cannot("read", &file)?
            .unwrap_or_default();
        parse_toml(&text_of(&bytes)).map_err(|error| error.in_file(&file))
    }

    /// The folder of added paths. Each path is in its own file, so adding and removing need no
    /// lock.
    pub fn registry(&self) -> PathBuf {
        self.store_root.path.join(ADDED)
    }

    pub fn make_registry(&self) -> Result<Folder> {
        self.store_root.make(ADDED)
    }

    pub fn added(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.registry()).into_iter().flatten();
        let files = entries.flatten().map(|entry| entry.path());
        let mut paths: Vec<_> = files
            .filter(|file| file.extension().is_none())
            .filter_map(|file| fs::read_to_string(file).ok())
            .map(PathBuf::from)
            .collect();
        paths.retain(|path| path.is_absolute());
        paths.sort();
        paths
    }

    pub fn is_added(&self, path: &Path) -> bool {
        self.registry().join(key(path)).exists()
    }

    pub fn add(&self, path: &Path) -> Result<()> {
        let not_text = || {
            Error::new(
                format!("the path {} is not valid UTF-8", text::path(path)),
                "rename the folder, or use " + Hint::stateguard("watch"),
            )
        };
        let written = path.to_str().ok_or_else(not_text)?;
        let registry = self.make_registry()?;
        registry
            .write(&key(path), written.as_bytes())
            .and_then(|()| registry.sync_file(&key(path)))
            .cannot("write to", registry.path())
    }

    /// Returns whether it had been added.
    pub fn remove(&self, path: &Path) -> Result<bool> {
        let file = self.registry().join(key(path));
        Ok(optional(fs::remove_file(&file))
            .cannot("remove", &file)?
            .is_some())
    }
}

fn no_home() -> Error {
    let variable = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
    Error::new(
        "cannot find this user's home folder",
        format!("set {variable}, or {CHOSEN_HOME}"),
    )
}
