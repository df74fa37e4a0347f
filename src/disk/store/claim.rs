//! Who guards a file now. A guard holds one lock for as long as it lives, and names it in each store that it
//! guards, so a thousand files cost it one descriptor.

use std::{
    fs::{File, TryLockError},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use super::{Store, Vault, read_json, write_json};
use crate::{
    pure::error::{Cannot, Result},
    sys::{Folder, Open},
};

const GUARDS: &str = "guards";
/// A folder of its own, so that a guard can watch it and not be woken by its own writes to the store.
const LIVE: &str = "live";
const CLAIM: &str = "guard.json";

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

/// The lock that shows this process to be alive in one vault.
pub struct Presence {
    pub name: String,
    vault: Vault,
    _lock: File,
}

impl Presence {
    pub fn announce(vault: &Vault, runner: Runner) -> Result<Self> {
        let guards = vault.make(GUARDS)?;
        for stale in guards
            .names()
            .into_iter()
            .flatten()
            .filter(|name| !is_held(&guards, &name.to_string_lossy()))
        {
            guards.remove(stale).ok();
        }
        let name = format!(
            "{}{}-{}",
            runner.prefix(),
            std::process::id(),
            jiff::Timestamp::now().as_nanosecond()
        );
        let lock = guards
            .file(&name, Open::New)
            .and_then(|file| file.lock().map(|()| file))
            .cannot("write to", guards.path())?;
        Ok(Self {
            name,
            vault: vault.clone(),
            _lock: lock,
        })
    }

    /// False once somebody has deleted the lock's file.
    pub fn is_visible(&self) -> bool {
        self.vault.path.join(GUARDS).join(&self.name).exists()
    }

    /// The process id of a daemon that is running for this vault.
    pub fn daemon(vault: &Vault) -> Option<u32> {
        let guards = vault.open(GUARDS).ok()?;
        let pid = |name: &str| {
            name.strip_prefix(Runner::Daemon.prefix())
                .filter(|_| is_held(&guards, name))?
                .split('-')
                .next()?
                .parse()
                .ok()
        };
        guards
            .names()
            .ok()?
            .iter()
            .find_map(|name| pid(name.to_str()?))
    }
}

fn is_held(guards: &Folder, name: &str) -> bool {
    guards
        .file(name, Open::Read)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub presence: String,
    pub pid: u32,
    /// Why the guard polls, if it does.
    pub polling: Option<String>,
    /// What keeps it from doing its job just now.
    pub problem: Option<String>,
}

impl Store {
    pub fn claim_folder(vault: &Vault, file: &std::path::Path) -> PathBuf {
        Self::path_for(vault, file).join(LIVE)
    }

    /// The claim of a guard that is alive.
    pub fn claim(&self, vault: &Vault) -> Option<Claim> {
        let claim: Claim = read_json(&self.folder.sub(LIVE).ok()?, CLAIM)?;
        is_held(&vault.open(GUARDS).ok()?, &claim.presence).then_some(claim)
    }

    pub fn set_claim(&self, claim: Option<&Claim>) -> Result<()> {
        let live = self.folder.make_sub(LIVE).cannot("write to", self.path())?;
        claim.map_or_else(
            || live.remove(CLAIM).cannot("write to", live.path()),
            |claim| write_json(&live, CLAIM, claim),
        )
    }
}
