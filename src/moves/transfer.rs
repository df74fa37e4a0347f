//! Gives what belongs to a workspace to another path: its stores, its approval, the record of its
//! setup, and its entries in the list of added paths.
//!
//! A transfer first writes down where it is going, and each later step can be repeated. So one
//! that is cut short is finished by the next.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use jiff::Timestamp;

use crate::{
    error::{Error, IoContext, Result},
    history::{Entry, Event, Mode},
    os::{Folder, optional},
    store::{Lock, Store, path_aside},
    text,
    workspace::{
        approval,
        home::Home,
        outside::OutsideFiles,
        place::{Destination, PLACES, Place, Reason},
        renames, setup_record,
    },
};

const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// The right to make transfers, which one process has at a time.
pub(super) struct Transfers<'a> {
    home: &'a Home,
    _lock: Lock,
}

impl<'a> Transfers<'a> {
    /// Waits for any other process, and finishes the transfers of one that died.
    pub fn begin(home: &'a Home) -> Result<Self> {
        let busy = || "is still moving a workspace's history".into();
        let transfers = Self {
            home,
            _lock: Lock::take(&home.store_root.make(PLACES)?, LOCK_TIMEOUT, busy)?,
        };
        Store::finish_relocations(&home.store_root)?;
        for place in Place::all(&home.store_root) {
            // One that cannot be finished must not hold up the others. `carry_out` reports it.
            if let Some(destination) = &place.moving {
                transfers.finish(&place, destination).ok();
            }
        }
        Ok(transfers)
    }

    pub fn carry_out(&self, mut place: Place, to: &Path, reason: Reason) -> Result<()> {
        let store_root = &self.home.store_root;
        if let Some(destination) = &place.moving {
            return self.finish(&place, destination);
        }
        if to.to_str().is_none() {
            let to = text::path(to);
            let message = format!("history cannot move to {to}, which is not valid UTF-8");
            return Err(Error::new(message, "rename the folder"));
        }
        // What an earlier workspace left at the new path must not mix with this one's.
        if reason == Reason::Recognised
            && let Some(earlier) = Place::read(store_root, to)
        {
            self.carry_out(earlier, &path_aside(to), Reason::SetAside)?;
        }
        let destination = Destination {
            to: to.to_owned(),
            reason,
        };
        place.moving = Some(destination.clone());
        place.write(store_root)?;
        place.sync(store_root)?;
        self.finish(&place, &destination)
    }

    fn finish(&self, place: &Place, destination: &Destination) -> Result<()> {
        let (home, store_root) = (self.home, &self.home.store_root);
        let (from, to, reason) = (&place.root, &destination.to, destination.reason);
        let others = self.roots_inside(from, to);
        let with_new_path = |old: PathBuf| {
            let is_anothers = others.iter().any(|root| old.starts_with(root));
            let new = rebase(&old, from, to).filter(|_| !is_anothers)?;
            Some((old, new))
        };

        // The daemon's list goes first, so that it lets go of the old stores before they vanish.
        // At the new path it waits for this transfer.
        let added: Vec<_> = home.added().into_iter().filter_map(with_new_path).collect();
        let mut was_added = Vec::new();
        for (old, new) in added {
            if reason == Reason::SetAside {
                // The path stays guarded, since another workspace is there now.
                was_added.extend(old.strip_prefix(from).map(Path::to_owned));
            } else {
                home.add(&new)?;
                home.remove(&old)?;
            }
        }
        for inside in &place.was_added {
            home.add(&join(to, inside))?;
        }

        let files = store_root.known_files().into_iter();
        for (old, new) in files.filter_map(with_new_path) {
            if reason == Reason::Recognised {
                self.end_dormancy(&old, &new)?;
            }
            Store::relocate(store_root, &old, &new)?;
        }
        self.move_approval(from, destination)?;
        let [old, new] = [from, to].map(|root| renames::path(store_root, root));
        optional(fs::rename(&old, new)).cannot("move", &old)?;
        setup_record::relocate(home, from, to)?;
        OutsideFiles::relocate(store_root, from, to)?;

        let observed = Place::observe(store_root, to);
        let arrived = Place {
            root: to.clone(),
            fingerprint: match reason {
                Reason::Named => observed.fingerprint,
                Reason::Recognised | Reason::SetAside => place.fingerprint.clone(),
            },
            mount_point: observed.mount_point.or(place.mount_point.clone()),
            original: observed.original,
            is_made_anew: place.is_made_anew,
            is_settled: false,
            moving: None,
            was_added,
        };
        arrived.write(store_root)?;
        arrived.sync(store_root)?;
        place.remove(store_root)
    }

    /// The other workspaces under `from`. Each has a transfer of its own, if it has moved at all.
    fn roots_inside(&self, from: &Path, to: &Path) -> Vec<PathBuf> {
        let recorded = Place::all(&self.home.store_root).into_iter();
        recorded
            .map(|place| place.root)
            .chain([to.to_owned()])
            .filter(|root| root != from && root.starts_with(from))
            .collect()
    }

    fn move_approval(&self, from: &Path, destination: &Destination) -> Result<()> {
        let old = approval::path(&self.home.store_root, from);
        let new = approval::path(&self.home.store_root, &destination.to);
        let done = match destination.reason {
            Reason::Named => fs::remove_file(&old),
            Reason::Recognised | Reason::SetAside => fs::rename(&old, new),
        };
        optional(done).cannot("move", &old)?;
        Ok(())
    }

    /// A guard that saw the file's folder vanish would take the next version unjudged. If that very
    /// folder is at the new path, the file was never taken away, so its baseline holds again.
    fn end_dormancy(&self, old: &Path, new: &Path) -> Result<()> {
        let store = Store::lock(&self.home.store_root, old, LOCK_TIMEOUT)?;
        let mut journal = store.journal()?;
        let (Some(last), _) = journal.latest()? else {
            return Ok(());
        };
        if last.state.mode != Mode::Dormant {
            return Ok(());
        }
        let dormant = journal
            .newest_first()
            .find(|entry| entry.event == Event::Dormant);
        let Some(dormant) = dormant.filter(|entry| entry.folder_gone) else {
            return Ok(());
        };
        let folder = new.parent().and_then(|folder| Folder::open(folder).ok());
        let identity = folder.and_then(|folder| folder.identity(&last.state.identity.folder).ok());
        if !identity.is_some_and(|identity| identity.is_known) {
            return Ok(());
        }
        let mut entry = Entry::new(last.id.next(), Timestamp::now(), Event::Moved, last.state);
        let before = journal.before(dormant.id).next();
        entry.state.mode = before.map_or(Mode::Guarding, |before| before.state.mode);
        entry.remark(format!("it was {}", text::path(old)));
        journal.append(&entry)
    }
}

/// Where `path` is once `from` has become `to`, if it is at or under `from`.
pub(super) fn rebase(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(join(to, path.strip_prefix(from).ok()?))
}

/// `Path::join` leaves a separator at the end if `inside` is empty, which would change the key.
fn join(root: &Path, inside: &Path) -> PathBuf {
    root.components().chain(inside.components()).collect()
}
