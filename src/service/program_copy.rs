//! The user's own copy of the program, and the list of the files that name it.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    error::{IoContext, Result},
    os::{make_folder, optional},
    store::{StoreRoot, key, read_json, write_json},
    workspace::home::Home,
};

/// Each format escapes a path in its own way, but none changes this word. So a file that has the
/// word names the copy.
const FOLDER: &str = "program-copy";
const USERS: &str = "users";
/// How the name of a copy ends once it has been replaced.
const RETIRED: &str = "old";

pub struct ProgramCopy {
    store_root: StoreRoot,
}

/// A file that named the copy when it was written.
#[derive(Serialize, Deserialize)]
struct User {
    file: PathBuf,
    /// The project that holds it.
    project: Option<PathBuf>,
}

impl ProgramCopy {
    pub fn of(home: &Home) -> Self {
        Self {
            store_root: home.store_root.clone(),
        }
    }

    pub fn folder(&self) -> PathBuf {
        self.store_root.path.join(FOLDER)
    }

    pub fn path(&self) -> PathBuf {
        let name = format!("stateguard{}", env::consts::EXE_SUFFIX);
        self.folder().join(name)
    }

    pub fn exists(&self) -> bool {
        self.path().exists()
    }

    /// Whether it has the bytes of the program that is running.
    pub fn is_current(&self) -> bool {
        let Ok(copy) = fs::read(self.path()) else {
            return false;
        };
        let this = env::current_exe().and_then(fs::read);
        this.is_ok_and(|this| this == copy)
    }

    /// Makes it, or brings it up to date. What runs the old copy goes on undisturbed.
    pub fn refresh(&self) -> Result<()> {
        if !self.is_current() {
            self.replace().cannot("write", &self.path())?;
        }
        self.remove_retired();
        Ok(())
    }

    fn replace(&self) -> io::Result<()> {
        make_folder(&self.folder())?;
        let mut draft = tempfile::NamedTempFile::new_in(self.folder())?;
        io::copy(&mut fs::File::open(env::current_exe()?)?, &mut draft)?;
        #[cfg(unix)]
        fs::set_permissions(&draft, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        draft.as_file().sync_all()?;
        let Err(refused) = draft.into_temp_path().persist(self.path()) else {
            return Ok(());
        };
        // Windows lets a running program be renamed, but not replaced or deleted.
        let now = jiff::Timestamp::now().as_nanosecond();
        let retired = self.folder().join(format!("stateguard-{now}.{RETIRED}"));
        fs::rename(self.path(), &retired).map_err(|_| refused.error)?;
        refused.path.persist(self.path()).map_err(|failure| {
            fs::rename(&retired, self.path()).ok();
            failure.error
        })
    }

    /// One that still runs stays until the next time.
    fn remove_retired(&self) {
        for file in files_in(&self.folder()) {
            if file.extension().is_some_and(|ending| ending == RETIRED) {
                fs::remove_file(file).ok();
            }
        }
    }

    /// Call this after writing a file. If that names the copy, the copy stays for as long as it does.
    pub fn keep_for(&self, file: &Path, project: Option<&Path>) -> Result<()> {
        if !self.exists() || !names_copy(file) {
            return Ok(());
        }
        let folder = self.store_root.make(FOLDER)?;
        let users = folder.make_sub(USERS).cannot("write to", folder.path())?;
        let user = User {
            file: file.to_owned(),
            project: project
                .filter(|root| file.starts_with(root))
                .map(Path::to_owned),
        };
        write_json(&users, &key(file), &user)
    }

    pub fn is_kept_for(&self, file: &Path) -> bool {
        self.folder().join(USERS).join(key(file)).exists() && names_copy(file)
    }

    /// A failure costs only disk space, so it is no error.
    pub fn remove_if_unused(&self) {
        // A project that is not in its place may have been moved, along with its hooks.
        let is_away = |user: &User| user.project.as_ref().is_some_and(|root| !root.exists());
        let needs_it = |user: &User| names_copy(&user.file) || is_away(user);
        if self.users().iter().any(needs_it) {
            return;
        }
        // Windows takes a moment to let go of a service that has just been ended.
        for _ in 0..20 {
            if optional(fs::remove_dir_all(self.folder())).is_ok() {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
    }

    fn users(&self) -> Vec<User> {
        let Ok(users) = self.store_root.open(FOLDER).and_then(|it| it.sub(USERS)) else {
            return Vec::new();
        };
        let names = users.names().unwrap_or_default();
        let read = |name: &std::ffi::OsString| read_json(&users, name.to_str()?);
        names.iter().filter_map(read).collect()
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}

fn names_copy(file: &Path) -> bool {
    let mut bytes = fs::read(file).unwrap_or_default();
    // A task's definition is in UTF-16.
    bytes.retain(|&byte| byte != 0);
    memchr::memmem::find(&bytes, FOLDER.as_bytes()).is_some()
}
