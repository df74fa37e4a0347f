//! Gives a project the plans and task lists that its conversations write in the agent's own folder, and lets
//! go of old ones.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::call::Call;
use crate::{
    agents::{Agent, contract::Moment, own_files},
    error::Result,
    inspect,
    policy::outside::{Claimed, ClaimedBy},
    store::Store,
    workspace::{
        GuardedFile, Workspace,
        home::Home,
        outside::{OutsideFiles, Place},
        resolve,
    },
};

/// How long the backups of a file stay once its agent has deleted it.
const KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Returns the files of what the call has written or is about to.
pub fn claim(home: &Home, call: &Call) -> Result<Vec<GuardedFile>> {
    let is_outside = |path: &&PathBuf| !call.folders.iter().any(|folder| path.starts_with(folder));
    let written = Vec::from_iter(
        call.edits
            .iter()
            .map(|(path, _)| path)
            .filter(is_outside)
            .map(|path| resolve(path)),
    );
    let may_have_list =
        call.writes_task_list || matches!(call.moment, Moment::Start | Moment::Stop);
    if written.is_empty() && !may_have_list {
        return Ok(Vec::new());
    }
    let Some(root) = call
        .folders
        .iter()
        .find_map(|folder| Workspace::find_root(home, &resolve(folder)))
    else {
        return Ok(Vec::new());
    };
    let root = Workspace::unconfigured(home, &root)
        .original_root()
        .map_or(root.clone(), Into::into);
    let record = OutsideFiles::read(&home.store_root, &root);
    if record.shared.is_empty() {
        return Ok(Vec::new());
    }
    if call.moment == Moment::Start {
        follow_move(home, &root, &record)?;
    }
    let project = Workspace::unconfigured(home, &root);
    let mut places = Vec::new();
    for shared in &record.shared {
        match claimed(home, shared) {
            Some(Claimed {
                by: ClaimedBy::Write,
                ..
            }) => {
                let inside = written.iter().filter(|file| {
                    file.parent() == Some(&shared.folder) && project.file_at(shared, file).is_some()
                });
                places.extend(inside.filter_map(|file| {
                    Some(Place {
                        name: Some(file.file_name()?.to_str()?.into()),
                        ..shared.clone()
                    })
                }));
            }
            Some(Claimed { variable, .. }) if may_have_list => {
                let name = variable
                    .as_ref()
                    .and_then(|name| std::env::var(name).ok())
                    .unwrap_or(call.session.clone());
                let folder = shared
                    .folder
                    .join(name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-"));
                places.extend((!name.is_empty() && folder.is_dir()).then(|| Place {
                    folder,
                    ..shared.clone()
                }));
            }
            _ => {}
        }
    }
    places.retain(|place| !place.is_of_another(home, &root));
    let new = Vec::from_iter(
        places
            .iter()
            .filter(|place| !record.claimed.contains(place)),
    );
    if !new.is_empty() || call.moment == Moment::Start {
        let all = Vec::from_iter(record.claimed.iter().chain(new.iter().copied()));
        let lapsed = lapsed(home, &project, &all, &places);
        OutsideFiles::update(&home.store_root, &root, |record| {
            record
                .claimed
                .retain(|place| !lapsed.contains(&place) && !new.contains(&place));
            record.claimed.extend(new.iter().copied().cloned());
        })?;
        for guarded in lapsed.iter().flat_map(|place| project.files_at(place)) {
            Store::delete(&guarded.store_root, &guarded.path)?;
        }
    }
    Ok(places
        .iter()
        .flat_map(|place| project.files_at(place))
        .collect())
}

/// An agent names a project's memory after its path, so a project that has moved gets a new one beside the old.
fn follow_move(home: &Home, root: &Path, record: &OutsideFiles) -> Result<()> {
    let is_beside = |new: &Place, old: &Place| {
        new.preset == old.preset
            && new.folder.ancestors().nth(2) == old.folder.ancestors().nth(2)
            && new.folder.file_name() == old.folder.file_name()
    };
    let mut new = own_files::of_project(home, root, Agent::ALL)?.own;
    new.retain(|new| !record.own.contains(new) && record.own.iter().any(|old| is_beside(new, old)));
    if new.is_empty() {
        return Ok(());
    }
    OutsideFiles::update(&home.store_root, root, |record| {
        record.own.retain(|place| !new.contains(place));
        record.own.extend(new);
    })
}

fn claimed<'a>(home: &'a Home, place: &Place) -> Option<&'a Claimed> {
    home.configs
        .presets
        .named(&place.preset)
        .ok()?
        .outside
        .as_ref()?
        .claimed
        .as_ref()
}

/// Those that went long ago, or have too many newer ones after them. One that lacks work stays.
fn lapsed<'a>(
    home: &Home,
    project: &Workspace,
    all: &[&'a Place],
    in_use: &[Place],
) -> Vec<&'a Place> {
    let went_long_ago = |guarded: &GuardedFile| {
        let last = inspect::journal(guarded).and_then(|journal| journal.newest_first().next());
        !guarded.path.exists() && last.is_none_or(|entry| entry.time < Timestamp::now() - KEPT)
    };
    let has_lapsed = |&(index, place): &(usize, &Place)| {
        let newer = all[index + 1..]
            .iter()
            .filter(|other| other.preset == place.preset)
            .count();
        let files = project.files_at(place);
        let is_old = claimed(home, place).is_none_or(|claimed| newer >= claimed.most);
        !in_use.contains(place)
            && (files.iter().all(went_long_ago)
                || (is_old && !files.iter().any(inspect::has_missing_work)))
    };
    all.iter()
        .copied()
        .enumerate()
        .filter(has_lapsed)
        .map(|(_, place)| place)
        .collect()
}
