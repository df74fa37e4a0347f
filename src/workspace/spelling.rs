//! Gives a guarded file one spelling where the file system allows several, so that it has one store.

use std::path::{Path, PathBuf};

use super::{Workspace, paths::join};
use crate::{os::names, policy::preset, store::Store};

impl Workspace {
    pub(super) fn ignores_case(&self) -> bool {
        let find_out = || names::ignores_case(&self.root);
        *self.ignores_case.get_or_init(find_out)
    }

    /// The spelling that has a history, or else the configuration's, or else the disk's.
    pub(super) fn own_spelling(&self, file: &Path) -> PathBuf {
        let has_one_spelling = file.as_os_str().is_ascii() && !self.ignores_case();
        if has_one_spelling || Store::path_for(&self.store_root, file).exists() {
            return file.into();
        }
        let known = self.known_spellings.get_or_init(|| {
            let files = self.store_root.known_files_in(&self.root).into_iter();
            files.map(|it| (names::fold_path(&it), it)).collect()
        });
        let is_same = |other: &&PathBuf| names::are_same(other, file);
        if let Some(known) = known.get(&names::fold_path(file)).filter(is_same) {
            return known.clone();
        }
        let sections = self.config.iter().flat_map(|config| &config.sections);
        let named = sections.filter(|section| !section.path.is_glob());
        let named = named.map(|section| section.path.as_str());
        let named = Vec::from_iter(
            named
                .chain([preset::DEFAULT_PATH])
                .map(|it| join(&self.root, it)),
        );
        // The presets name many files that a project lacks, and comparing spellings reads folders.
        if named.iter().any(|other| other == file) && file.symlink_metadata().is_err() {
            return file.into();
        }
        // A preset may list both `TODO.md` and `todo.md`.
        let listed = names::as_listed_below(&self.root, file);
        if named.contains(&listed) {
            return listed;
        }
        named.iter().find(is_same).cloned().unwrap_or(listed)
    }
}
