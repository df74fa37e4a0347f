//! Turns the record of a project's files in an agent's own folder into guarded files.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{
    GuardedFile, Workspace,
    approval::APPROVED,
    exists_or_has_history,
    gains::Gains,
    guarded_file::{Owner, Rules},
    listing::Listing,
    outside::{Place, path},
    paths::is_temporary,
    search::matches_in,
};

impl Workspace {
    pub(super) fn files_outside(&self) -> Vec<GuardedFile> {
        self.outside
            .places()
            .flat_map(|place| self.files_at(place))
            .collect()
    }

    /// Those that are there, or once were.
    pub fn files_at(&self, place: &Place) -> Vec<GuardedFile> {
        let mut paths = vec![place.path()];
        let outside = self
            .configs
            .presets
            .named(&place.preset)
            .ok()
            .and_then(|preset| preset.outside.as_ref());
        if let Some(outside) = outside.filter(|_| place.name.is_none()) {
            paths = self.personal.known_files_in(&place.folder);
            paths.extend(matches_in(&place.folder, &outside.names).filter(|path| path.is_file()));
            paths.sort();
            paths.dedup();
        }
        let files = paths.iter().filter_map(|path| self.file_at(place, path));
        files.filter(exists_or_has_history).collect()
    }

    pub(super) fn file_outside(&self, file: &Path) -> Option<GuardedFile> {
        self.outside
            .places()
            .find_map(|place| self.file_at(place, file))
    }

    pub fn file_at(&self, place: &Place, file: &Path) -> Option<GuardedFile> {
        let inside = file
            .strip_prefix(&place.folder)
            .ok()
            .filter(|_| file.starts_with(place.path()))?;
        let presets = &self.configs.presets;
        let preset = presets.named(&place.preset).ok()?;
        let is_named = preset.outside.as_ref()?.names.matches(inside);
        if !is_named || is_temporary(file) || file.is_symlink() {
            return None;
        }
        Some(GuardedFile {
            path: file.to_owned(),
            root: place.folder.parent()?.to_owned(),
            store_root: self.personal.clone(),
            owner: Some(
                Owner {
                    project: self.root.clone(),
                    tool: preset.policy.tool?,
                }
                .into(),
            ),
            ignores_case: self.ignores_case(),
            rules: Rules::Configured(preset.policy.clone()),
            presets: presets.clone(),
            config: None,
            listing: Listing::default(),
            gains: Gains::default(),
            sighting: self.sighting.clone(),
            git: self.git.clone(),
        })
    }

    /// The folders in which such a file could appear, and the one with the record of them.
    pub(super) fn folders_outside(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for place in self.outside.places() {
            folders.extend([place.folder.clone(), self.personal.path.join(APPROVED)]);
        }
        for place in &self.outside.own {
            let below = WalkDir::new(&place.folder)
                .min_depth(1)
                .into_iter()
                .flatten();
            folders.extend(
                below
                    .filter(|entry| entry.file_type().is_dir())
                    .map(|entry| entry.into_path()),
            );
        }
        folders
    }

    pub fn outside_path(&self) -> PathBuf {
        path(&self.personal, &self.root)
    }
}
