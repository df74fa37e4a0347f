//! Finds the folders in which a project's agents keep their own memory, plans and task lists.

use std::path::{Path, PathBuf};

use super::Agent;
use crate::{
    error::Result,
    git::{Repository, worktrees},
    policy::outside::Moved,
    workspace::{
        home::Home,
        outside::{OutsideFiles, Place},
        resolve, tools,
    },
};

/// A longer name is cut here, and gets a hash of the whole path.
const LONGEST_NAME: usize = 200;

/// With no claims yet.
pub fn of_project(home: &Home, root: &Path, agents: &[Agent]) -> Result<OutsideFiles> {
    let repository = Repository::holding(root);
    let top = repository
        .as_ref()
        .map(|it| worktrees::main_top(&it.common_folder).unwrap_or(&it.top));
    let top = top.unwrap_or(root);
    let mut files = OutsideFiles::default();
    for tool in home.configs.presets.tools()? {
        let agent = agents
            .iter()
            .find(|agent| tool.agent.as_deref() == Some(agent.name()));
        let Some(hooks) = agent
            .map(|agent| agent.setup())
            .transpose()?
            .and_then(|setup| setup.hooks)
        else {
            continue;
        };
        let own_folder = hooks.personal.folder()?;
        for (preset, described) in tool
            .presets
            .iter()
            .filter_map(|it| Some((it, it.outside.as_ref()?)))
        {
            let moved = described
                .moved
                .as_ref()
                .and_then(|moved| moved_folder(moved, top, &own_folder));
            let usual =
                || own_folder.join(described.folder.replace("$project", &project_name(top)));
            let place = Place {
                preset: preset.name.clone(),
                folder: resolve(&moved.unwrap_or_else(usual)),
                name: None,
            };
            // Several workspaces of one repository have one memory, which the first of them guards.
            let is_anothers = || place.is_of_another(home, root);
            if described.claimed.is_some() {
                files.shared.push(place);
            } else if !is_anothers() && !root.starts_with(&place.folder) {
                files.own.push(place);
            }
        }
    }
    Ok(files)
}

fn moved_folder(moved: &Moved, top: &Path, own_folder: &Path) -> Option<PathBuf> {
    // A file that came with a clone must not choose what is guarded outside the project.
    let file = top.join(&moved.project_file);
    let is_users_own =
        || Repository::at(top).is_none_or(|it| matches!(it.tracks(&file), Ok(false)));
    let in_project = tools::setting(&file, &moved.pointer).filter(|_| is_users_own());
    let written =
        in_project.or_else(|| tools::setting(&own_folder.join(&moved.own_file), &moved.pointer))?;
    let folder = match written.strip_prefix("~/") {
        Some(inside) => Home::of_user().ok()?.join(inside),
        None => written.into(),
    };
    folder.is_absolute().then_some(folder)
}

/// The path as one folder's name, in the way of Claude Code, which counts in UTF-16.
fn project_name(top: &Path) -> String {
    let units = Vec::from_iter(top.to_string_lossy().encode_utf16());
    let letter = |&unit: &u16| {
        u8::try_from(unit)
            .ok()
            .filter(u8::is_ascii_alphanumeric)
            .map_or('-', char::from)
    };
    let name = String::from_iter(units.iter().take(LONGEST_NAME).map(letter));
    if units.len() <= LONGEST_NAME {
        return name;
    }
    let hash = units.iter().fold(0_i32, |hash, &unit| {
        hash.wrapping_mul(31).wrapping_add(unit.into())
    });
    let quotients = std::iter::successors(Some(hash.unsigned_abs()), |&rest| {
        (rest >= 36).then_some(rest / 36)
    });
    let digits = Vec::from_iter(quotients.filter_map(|rest| char::from_digit(rest % 36, 36)));
    format!("{name}-{}", String::from_iter(digits.iter().rev()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_has_the_name_that_claude_code_gives_it() {
        assert_eq!(
            project_name("/srv/my shop.v2/é🏺".as_ref()),
            "-srv-my-shop-v2----"
        );
        let long = format!("/{}", "a".repeat(210));
        assert_eq!(
            project_name(long.as_ref()),
            format!("-{}-djaaup", "a".repeat(199))
        );
    }
}
