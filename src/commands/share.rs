//! Moves a workspace's history into a store root that its group shares.

use crate::{
    error::{Error, IoContext, Result},
    git::Repository,
    os::{self, stat},
    store::{LOCK_TIMEOUT, Store, StoreRoot},
    workspace::{GuardedFile, Workspace, resolve, shared_store_roots},
};

/// Safe to repeat, and for each user to run: only the first has anything to set up.
pub fn share(workspace: &Workspace, files: &[GuardedFile]) -> Result<StoreRoot> {
    if workspace.store_root.is_shared() {
        return Ok(workspace.store_root.clone());
    }
    // An agent's own files are this user's alone.
    let files = Vec::from_iter(
        files
            .iter()
            .filter(|guarded| guarded.owner.is_none())
            .cloned(),
    );
    let root = workspace.root.metadata().cannot("read", &workspace.root)?;
    let unsupported = || {
        Error::new(
            "shared workspaces need Unix groups",
            "on Windows, each user keeps a store of their own",
        )
    };
    let group = stat::attributes(&root).ok_or_else(unsupported)?.group;
    let inside = |path: &&std::path::Path| path.exists() && resolve(path) == *path;
    for path in files
        .iter()
        .flat_map(|guarded| [guarded.folder(), &guarded.path])
        .filter(inside)
    {
        os::share(path, group)
            .cannot("let the group write to", path)
            .map_err(|error| error.with_hint("have its owner run this"))?;
    }

    let repository = Repository::holding(&workspace.root);
    let store_root = shared_store_roots(&workspace.root, repository.as_ref()).remove(0);
    let approved = workspace.approved()?;
    // Guards wait at these locks while the history moves.
    let locked = |guarded: &GuardedFile| {
        guarded
            .store()?
            .map(|_| Store::lock(&guarded.store_root, &guarded.path, LOCK_TIMEOUT))
            .transpose()
    };
    let personal = files.iter().map(locked).collect::<Result<Vec<_>>>()?;
    store_root.establish(group)?;
    workspace
        .with_store_root(store_root.clone())
        .approve(approved.as_ref())?;
    for (guarded, store) in files.iter().zip(&personal) {
        let Some(store) = store else { continue };
        Store::lock(&store_root, &guarded.path, LOCK_TIMEOUT)?.inherit(store)?;
        // A running guard sees its claim go, and looks for the store again.
        store.set_owner(None)?;
    }
    Ok(store_root)
}
