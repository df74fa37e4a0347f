//! Moves a workspace's history into a vault that its group shares.

use super::PATIENCE;
use crate::{
    disk::{
        store::{Store, Vault},
        workspace::{Target, Workspace, resolve, shared_vaults},
    },
    pure::error::{Cannot, Error, Result},
    sys::{self, stat},
};

/// Safe to repeat, and for each user to run: only the first has anything to set up.
pub fn share(workspace: &Workspace, targets: &[Target]) -> Result<Vault> {
    if workspace.vault.is_shared() {
        return Ok(workspace.vault.clone());
    }
    let root = workspace.root.metadata().cannot("read", &workspace.root)?;
    let unsupported = || {
        Error::new(
            "shared workspaces need Unix groups",
            "on Windows, each user keeps a store of their own",
        )
    };
    let group = stat::attributes(&root).ok_or_else(unsupported)?.group;
    let inside = |path: &&std::path::Path| path.exists() && resolve(path) == *path;
    for path in targets
        .iter()
        .flat_map(|target| [target.folder(), &target.file])
        .filter(inside)
    {
        sys::share(path, group)
            .cannot("let the group write to", path)
            .map_err(|error| Error {
                hint: "have its owner run this".into(),
                ..error
            })?;
    }

    let vault = shared_vaults(&workspace.root).remove(0);
    let approved = workspace.approved()?;
    // Guards wait at these locks while the history moves.
    let locked = |target: &Target| {
        target
            .store()?
            .map(|_| Store::lock(&target.vault, &target.file, PATIENCE))
            .transpose()
    };
    let personal = targets.iter().map(locked).collect::<Result<Vec<_>>>()?;
    vault.establish(group)?;
    Workspace {
        vault: vault.clone(),
        ..workspace.clone()
    }
    .approve(approved.as_ref())?;
    for (target, store) in targets.iter().zip(&personal) {
        let Some(store) = store else { continue };
        Store::lock(&vault, &target.file, PATIENCE)?.inherit(store)?;
        // A running guard sees its claim go, and looks for the store again.
        store.set_claim(None)?;
    }
    Ok(vault)
}
