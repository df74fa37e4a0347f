//! A workspace that has moved or is gone. This file notices a move, `transfer` brings the
//! workspace's belongings along, and `gone` lists what is left behind. `search` finds
//! where it went, and `renamed` follows one file.

pub mod gone;
mod renamed;
pub mod search;
mod transfer;

use std::path::{Path, PathBuf};

pub use self::renamed::follow_rename;
use self::transfer::{Transfers, rebase};
use crate::{
    error::Result,
    os::disk,
    store::Store,
    text,
    workspace::{
        GuardedFile, Workspace, approval,
        home::Home,
        place::{self, Place, Reason},
        resolve,
    },
};

pub struct Moved {
    pub from: PathBuf,
    pub to: PathBuf,
}

impl Moved {
    pub fn describe(&self) -> String {
        let (from, to) = (text::path(&self.from), text::path(&self.to));
        format!("{from} has moved to {to}, and its history has followed it.")
    }
}

/// Follows the move of any workspace that is now at or above this resolved path.
pub fn follow(home: &Home, path: &Path) -> Result<Vec<Moved>> {
    let mut moves = Vec::new();
    // Outermost first, since a workspace brings along those inside it.
    let folders: Vec<_> = path.ancestors().collect();
    for folder in folders.into_iter().rev() {
        if former_place(home, folder).is_none() {
            continue;
        }
        let transfers = Transfers::begin(home)?;
        // Another process may have done it meanwhile, or `begin` may have finished it.
        let Some(place) = former_place(home, folder) else {
            continue;
        };
        let moved = Moved {
            from: place.root.clone(),
            to: folder.to_owned(),
        };
        transfers.carry_out(place, folder, Reason::Recognised)?;
        let companions = follow_companions(home, &transfers, &moved)?;
        moves.push(moved);
        moves.extend(companions);
    }
    Ok(moves)
}

/// The place that this folder has left, if it has. One that is also still there is the same folder
/// under two paths, as with a bind mount.
fn former_place(home: &Home, folder: &Path) -> Option<Place> {
    let place = Place::of_folder(&home.store_root, folder)?;
    let has_left = place.root != folder && !place.is_in_place() && resolve(folder) == folder;
    (has_left || place.moving.is_some()).then_some(place)
}

/// Follows the other workspaces that the same rename moved: those inside this one, and those
/// beside it if a folder above was renamed.
fn follow_companions(home: &Home, transfers: &Transfers, moved: &Moved) -> Result<Vec<Moved>> {
    let mut renames = vec![(moved.from.as_path(), moved.to.as_path())];
    while let Some(&(from, to)) = renames.last()
        && from.file_name() == to.file_name()
        && let Some(parents) = from.parent().zip(to.parent())
    {
        renames.push(parents);
    }
    let mut moves = Vec::new();
    for place in Place::all(&home.store_root) {
        let guess = renames
            .iter()
            .find_map(|(from, to)| rebase(&place.root, from, to));
        if let Some(to) = guess
            && let Some(place) = former_place(home, &to)
        {
            let from = place.root.clone();
            transfers.carry_out(place, &to, Reason::Recognised)?;
            moves.push(Moved { from, to });
        }
    }
    Ok(moves)
}

/// For a move that cannot be recognised, as to another disk. Nothing shows that the folder is the
/// same, so no approval follows.
pub fn follow_by_name(home: &Home, from: &Path, to: &Path) -> Result<()> {
    let transfers = Transfers::begin(home)?;
    let outermost = Place::read(&home.store_root, from).unwrap_or(Place {
        root: from.to_owned(),
        ..Place::default()
    });
    transfers.carry_out(outermost, to, Reason::Named)?;
    for inner in Place::all(&home.store_root) {
        if let Some(new_root) = rebase(&inner.root, from, to).filter(|root| root.is_dir()) {
            transfers.carry_out(inner, &new_root, Reason::Named)?;
        }
    }
    Ok(())
}

/// Whether the folder at `root` is the one on record for that path, so that nothing has moved.
pub fn is_on_record(home: &Home, root: &Path) -> bool {
    Place::read(&home.store_root, root)
        .is_some_and(|place| place.moving.is_none() && place.fingerprint == disk::fingerprint(root))
}

/// Puts the workspace on record, if it has anything that should follow it. Call `follow` first.
///
/// A new folder at a known path, such as a fresh clone, takes over that path's history. But it
/// does so only once it holds a guarded file. Until then the former folder can claim it elsewhere.
pub fn keep_on_record<'a>(
    home: &Home,
    root: &Path,
    files: impl IntoIterator<Item = &'a GuardedFile>,
) {
    if is_on_record(home, root) {
        return;
    }
    let mut files = files.into_iter();
    let is_due = if Place::read(&home.store_root, root).is_some() {
        files.any(|guarded| guarded.path.exists())
    } else {
        approval::path(&home.store_root, root).exists()
            || home.is_added(root)
            || files.any(|guarded| Store::path_for(&guarded.store_root, &guarded.path).exists())
    };
    if is_due {
        place::record(&home.store_root, root);
    }
}

/// Like `Workspace::find`, but first follows any move of the workspace.
pub fn find_and_follow(home: &Home, start: &Path) -> Result<Workspace> {
    let root = Workspace::root_at_or_above(home, start)?;
    if is_on_record(home, &root) {
        return Workspace::at(home, &root);
    }
    // The files must be guarded even if their history cannot follow. A command reports why.
    follow(home, &root).ok();
    let workspace = Workspace::at(home, &root)?;
    keep_on_record(home, &root, &workspace.files());
    Ok(workspace)
}
