//! Goes through the folders in which a glob's matches can be. Several globs often cover the same ones, and
//! each is read once.

use std::{
    collections::HashMap,
    fs::FileType,
    path::{Path, PathBuf},
    rc::Rc,
};

use super::paths::{follow_links, is_unsearched, join};
use crate::policy::FilePath;

#[derive(Default)]
pub(super) struct Walk {
    /// Sorted by name.
    folders: HashMap<PathBuf, Rc<[(PathBuf, FileType)]>>,
}

pub(super) struct Found<'a> {
    pub path: &'a Path,
    pub is_folder: bool,
    /// Whether it is a link, or is reached through one.
    pub is_linked: bool,
    /// How many more levels below it the glob reaches.
    pub levels_left: usize,
}

impl Walk {
    /// Visits all that is where the glob's matches could be.
    pub fn search(&mut self, root: &Path, glob: &FilePath, visit: &mut dyn FnMut(Found)) {
        let (top, depth) = glob.reach();
        let top = join(root, &top);
        let real = follow_links(&top);
        if real.starts_with(root) {
            self.descend(&top, depth, real != top, visit);
        }
    }

    fn descend(
        &mut self,
        folder: &Path,
        levels: usize,
        is_linked: bool,
        visit: &mut dyn FnMut(Found),
    ) {
        let Some(levels_left) = levels.checked_sub(1) else {
            return;
        };
        let entries = self
            .folders
            .entry(folder.into())
            .or_insert_with(|| read(folder))
            .clone();
        for (path, kind) in entries.iter() {
            visit(Found {
                path,
                is_folder: kind.is_dir(),
                is_linked: is_linked || kind.is_symlink(),
                levels_left,
            });
            if kind.is_dir() {
                self.descend(path, levels_left, is_linked, visit);
            }
        }
    }
}

fn read(folder: &Path) -> Rc<[(PathBuf, FileType)]> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let searched = entries.filter(|entry| !is_unsearched(&entry.file_name()));
    let mut found =
        Vec::from_iter(searched.filter_map(|it| Some((it.path(), it.file_type().ok()?))));
    found.sort_by(|(one, _), (other, _)| one.as_os_str().cmp(other.as_os_str()));
    found.into()
}
