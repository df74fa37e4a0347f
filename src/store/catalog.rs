//! Lists the files that have a store. Only a store's label says whose it is, so that takes a look
//! into every store.

use std::{
    collections::{BTreeMap, HashSet},
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::layout::{LABEL, Label, read_json};
use crate::os::{Folder, stat};

/// The labels that this process has read under one root. Every workspace with a glob asks for its
/// own, and a daemon that read them all each time would take minutes to start with thousands.
#[derive(Debug, Default)]
pub(super) struct Catalog {
    /// Each file with the name of its store. That name is a hash of the path, so the pair holds for
    /// as long as the store is there.
    files: BTreeMap<OsString, OsString>,
    /// The stores that are read each time: their label is missing, or does not go with their name.
    others: HashSet<OsString>,
    /// The time of the folder's last change when it was listed, unless that was too recent to show
    /// the next one.
    listed: Option<Timestamp>,
}

impl Catalog {
    /// `key` gives the name of a file's store.
    pub fn files_in(
        &mut self,
        stores: &Folder,
        key: impl Fn(&Path) -> String,
        folder: &Path,
        now: Timestamp,
    ) -> Vec<PathBuf> {
        self.list(stores, now);
        let mut found = Vec::new();
        for name in std::mem::take(&mut self.others) {
            match file_of(stores, &name) {
                Some(file) if name == *key(&file) => _ = self.files.insert(file.into(), name),
                file => {
                    found.extend(file.filter(|file| file.starts_with(folder)));
                    self.others.insert(name);
                }
            }
        }
        // The keys are text, since comparing paths part by part would take most of the time.
        let start = folder.as_os_str();
        let from_folder = self.files.range(start.to_owned()..).map(|(file, _)| file);
        let alike = from_folder.take_while(|file| {
            file.as_encoded_bytes()
                .starts_with(start.as_encoded_bytes())
        });
        found.extend(
            alike
                .map(PathBuf::from)
                .filter(|file| file.starts_with(folder)),
        );
        found.sort();
        found
    }

    /// Takes in files that may have a store, each after the name that this would have.
    pub fn recognise<'a>(
        &mut self,
        stores: &Folder,
        named: impl Iterator<Item = (OsString, &'a Path)>,
        now: Timestamp,
    ) {
        self.list(stores, now);
        let stored = named.filter(|(name, _)| self.others.remove(name));
        self.files
            .extend(stored.map(|(name, file)| (file.into(), name)));
    }

    /// Forgets the stores that have gone, and puts the new ones among `others`.
    fn list(&mut self, stores: &Folder, now: Timestamp) {
        let metadata = stores.path().metadata().ok();
        let changed = metadata.as_ref().map(stat::changed);
        if changed.is_some() && changed == self.listed {
            return;
        }
        let Ok(names) = stores.names() else {
            return;
        };
        let mut names = HashSet::<_>::from_iter(names);
        self.files.retain(|_, name| names.remove(name));
        self.others = names;
        self.listed = changed.filter(|&changed| stat::is_settled(changed, now));
    }
}

pub(super) fn file_of(stores: &Folder, name: &OsStr) -> Option<PathBuf> {
    let label: Label = read_json(&stores.sub(name).ok()?, LABEL)?;
    Some(label.file.into())
}

#[cfg(test)]
mod tests {
    use std::{fs, time::Duration};

    use super::*;
    use crate::store::{Store, StoreRoot, layout::STORES};

    fn root_with(files: &[&str]) -> (tempfile::TempDir, StoreRoot) {
        let home = tempfile::tempdir().unwrap();
        let root = StoreRoot::personal(home.path().into());
        files.iter().for_each(|file| make(&root, file));
        (home, root)
    }

    fn make(root: &StoreRoot, file: &str) {
        Store::lock(root, file.as_ref(), Duration::ZERO).unwrap();
    }

    fn label(root: &StoreRoot, file: &str) -> PathBuf {
        Store::path_for(root, file.as_ref()).join(LABEL)
    }

    fn in_shop(root: &StoreRoot) -> Vec<PathBuf> {
        root.known_files_in("/shop".as_ref())
    }

    #[test]
    fn it_follows_the_stores_of_one_folder_as_they_come_and_go() {
        let (_home, root) = root_with(&["/a.md", "/shop/b/c.md", "/shop-2/d.md", "/shop/a.md"]);
        assert_eq!(
            in_shop(&root),
            ["/shop/a.md", "/shop/b/c.md"].map(Path::new)
        );
        make(&root, "/shop/e.md");
        Store::delete(&root, "/shop/a.md".as_ref()).unwrap();
        assert_eq!(
            in_shop(&root),
            ["/shop/b/c.md", "/shop/e.md"].map(Path::new)
        );
    }

    #[test]
    fn a_label_is_read_once() {
        let (_home, root) = root_with(&["/shop/a.md"]);
        assert_eq!(in_shop(&root), ["/shop/a.md"].map(Path::new));
        fs::remove_file(label(&root, "/shop/a.md")).unwrap();
        assert_eq!(in_shop(&root.clone()), ["/shop/a.md"].map(Path::new));
    }

    #[test]
    fn a_label_that_is_late_or_is_another_stores_is_read_again() {
        let (_home, root) = root_with(&["/shop/a.md", "/shop/b.md"]);
        let (a, b) = (label(&root, "/shop/a.md"), label(&root, "/shop/b.md"));
        let label_of_a = fs::read(&a).unwrap();
        fs::rename(&b, &a).unwrap();
        let (mut catalog, later) = (
            Catalog::default(),
            Timestamp::now() + jiff::SignedDuration::from_secs(2),
        );
        let stores = root.open(STORES).unwrap();
        let mut in_shop =
            || catalog.files_in(&stores, |file| root.key(file), "/shop".as_ref(), later);
        assert_eq!(in_shop(), ["/shop/b.md"].map(Path::new));
        fs::rename(&a, &b).unwrap();
        fs::write(&a, label_of_a).unwrap();
        assert_eq!(in_shop(), ["/shop/a.md", "/shop/b.md"].map(Path::new));
    }
}
