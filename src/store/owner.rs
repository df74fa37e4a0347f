//! Records which process guards a file now. A guard holds one liveness lock while it runs and names
//! that lock in each store that it owns, so a thousand files need only one descriptor.

use std::{
    fs::{File, TryLockError},
    path::PathBuf,
    time::SystemTime,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Store, StoreRoot, layout::overwrite_json, read_json, write_json};
use crate::{
    error::{Error, Hint, IoContext, Result},
    os::{Folder, Open},
};

const GUARDS: &str = "guards";
/// The owner record has its own folder, so that a guard can watch it without being woken by its
/// other writes to the store.
const LIVE: &str = "live";
const OWNER: &str = "guard.json";
const LONGEST_RECORD: usize = 1 << 16;

/// The command that a guard runs as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    Watch,
    Daemon,
}

impl Runner {
    /// How the name of its lock starts.
    fn prefix(self) -> &'static str {
        match self {
            Self::Watch => "watch-",
            Self::Daemon => "daemon-",
        }
    }
}

/// A locked file in a store root, which shows that this process is alive.
pub struct LivenessLock {
    pub name: String,
    store_root: StoreRoot,
    _lock: File,
}

impl LivenessLock {
    pub fn acquire(store_root: &StoreRoot, runner: Runner) -> Result<Self> {
        let guards = store_root.make(GUARDS)?;
        for name in guards.names().unwrap_or_default() {
            if !is_held(&guards, &name.to_string_lossy()) {
                guards.remove(name).ok();
            }
        }
        let (pid, now) = (std::process::id(), Timestamp::now().as_nanosecond());
        let name = format!("{}{pid}-{now}", runner.prefix());
        let lock = guards
            .file(&name, Open::New)
            .and_then(|file| file.lock().map(|()| file))
            .cannot("write to", guards.path())?;
        Ok(Self {
            name,
            store_root: store_root.clone(),
            _lock: lock,
        })
    }

    /// False once somebody has deleted the lock's file.
    pub fn is_visible(&self) -> bool {
        self.store_root.path.join(GUARDS).join(&self.name).exists()
    }

    /// The process id of a daemon that is running for this store root.
    pub fn daemon(store_root: &StoreRoot) -> Option<u32> {
        let guards = store_root.open(GUARDS).ok()?;
        let names = guards.names().ok()?;
        names.iter().find_map(|name| {
            let name = name.to_str()?;
            let (pid, _) = name
                .strip_prefix(Runner::Daemon.prefix())?
                .split_once('-')?;
            pid.parse().ok().filter(|_| is_held(&guards, name))
        })
    }
}

fn is_held(guards: &Folder, name: &str) -> bool {
    guards
        .file(name, Open::Read)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    #[serde(rename = "presence")]
    pub liveness_lock: String,
    pub pid: u32,
    /// Why the guard polls, if it does.
    pub polling: Option<String>,
    /// The message of the error that currently keeps the guard from working, if any.
    pub problem: Option<String>,
    /// What to do about that error.
    #[serde(default, skip_serializing_if = "Hint::is_empty")]
    pub hint: Hint,
    /// Whether it was started with `--repair`. Hooks and commands then repair too.
    #[serde(default)]
    pub repairs: bool,
}

impl Owner {
    pub fn problem(&self) -> Option<Error> {
        Some(Error::new(self.problem.as_ref()?, self.hint.clone()))
    }

    pub fn with_problem(self, problem: Option<&Error>) -> Self {
        Self {
            problem: problem.map(|error| error.message.clone()),
            hint: problem.map(|error| error.hint.clone()).unwrap_or_default(),
            ..self
        }
    }
}

impl Store {
    pub fn owner_folder(store_root: &StoreRoot, file: &std::path::Path) -> PathBuf {
        Self::path_for(store_root, file).join(LIVE)
    }

    /// The file's owner, if that process is still alive.
    pub fn owner(&self, store_root: &StoreRoot) -> Option<Owner> {
        let owner: Owner = read_json(&self.folder.sub(LIVE).ok()?, OWNER)?;
        is_held(&store_root.open(GUARDS).ok()?, &owner.liveness_lock).then_some(owner)
    }

    pub fn set_owner(&self, owner: Option<&Owner>) -> Result<()> {
        let live = self.folder.make_sub(LIVE).cannot("write to", self.path())?;
        let Some(owner) = owner else {
            return live.remove(OWNER).cannot("write to", live.path());
        };
        // A full disk has no room for a new record, and that is just when there is a problem to
        // report. The old record's block has room.
        write_json(&live, OWNER, owner).or_else(|error| {
            overwrite_json(&live, OWNER, Open::Update, owner, LONGEST_RECORD).map_err(|_| error)
        })
    }

    /// Takes the place of an owner that is gone. Writing over its record is far quicker than making
    /// a file, and whoever reads half of each finds no owner, as they would have a moment earlier.
    pub fn succeed_owner(&self, owner: &Owner) -> Result<()> {
        let live = self.folder.sub(LIVE);
        let overwritten =
            live.and_then(|live| overwrite_json(&live, OWNER, Open::Update, owner, LONGEST_RECORD));
        overwritten.or_else(|_| self.set_owner(Some(owner)))
    }

    /// Shows that the owner is still at work on a write, by the time of its record. That takes no
    /// space. If it fails, the owner may be taken for hung, which harms no file.
    pub fn send_heartbeat(&self) {
        let live = self.folder.sub(LIVE);
        if let Ok(record) = live.and_then(|live| live.file(OWNER, Open::Update)) {
            record.set_modified(SystemTime::now()).ok();
        }
    }

    pub fn last_heartbeat(&self) -> Option<Timestamp> {
        let record = self.folder.sub(LIVE).ok()?.look(OWNER).ok()??;
        record.modified().ok()?.try_into().ok()
    }
}
