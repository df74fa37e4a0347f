//! Before a command works in a folder, follows any move that brought a workspace there.

use std::path::{Path, PathBuf};

use super::{Context, output, progress};
use crate::{
    error::Result,
    moves::{self, gone},
    policy::preset,
    report::HANDFUL,
    text,
    workspace::{Workspace, home::Home, names_a_file, resolve},
};

/// `path` is a folder or a file that the command is about. A failure only warns, since the command
/// may not need the history at all.
pub fn arrive(context: &Context, path: &Path) {
    let Ok(home) = context.home() else { return };
    if let Err(error) = follow(home, path) {
        output::warn(format!("a move was not followed: {error}"));
    }
    // The command itself reports a workspace that cannot be opened.
    let (workspace, named_file) = if names_a_file(path) {
        let Ok((workspace, guarded)) = Workspace::of_file(home, path) else {
            return;
        };
        (workspace, Some(vec![guarded]))
    } else {
        let Ok(workspace) = Workspace::find(home, &resolve(path)) else {
            return;
        };
        (workspace, None)
    };
    let root = &workspace.root;
    if !root.is_dir() || moves::is_on_record(home, root) {
        return;
    }
    moves::keep_on_record(home, root, &named_file.unwrap_or_else(|| workspace.files()));
    if !moves::is_on_record(home, root) {
        offer_history(context, home, root);
    }
}

/// Follows the moves at or above `path`, and says so.
pub fn follow(home: &Home, path: &Path) -> Result<()> {
    let moves = moves::follow(home, &resolve(path))?;
    for moved in moves.iter().take(HANDFUL) {
        output::print_stderr(&format!("{}\n", moved.describe()));
    }
    if moves.len() > HANDFUL {
        let more = text::count(moves.len() - HANDFUL, "more workspace");
        output::print_stderr(&format!("The same goes for {more}.\n"));
    }
    Ok(())
}

/// A move to another disk makes a new folder, which only its content links to the old one.
fn offer_history(context: &Context, home: &Home, root: &Path) {
    let gone = gone::list(home);
    let alike = gone.iter().filter(|gone| gone.resembles(home, root));
    for gone in alike.take(HANDFUL) {
        let old = text::path(&gone.root);
        output::print_stderr(&format!(
            "This looks like {old}, which is gone.\n\
             hint: if it was moved here, `{} stores move {}` brings its history along\n",
            context.command_in(root),
            text::shell_word(&old)
        ));
    }
}

/// What the paths given to `watch`, `add` or `remove` stand for: each a workspace's root, or
/// one file.
pub fn subjects(context: &Context, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let subject = |path: &PathBuf| {
        arrive(context, path);
        if names_a_file(path) {
            let (_, guarded) = Workspace::of_file(context.home()?, path)?;
            return Ok(if guarded.is_default() {
                guarded.root
            } else {
                guarded.path
            });
        }
        let is_preset_folder = path
            .file_name()
            .is_some_and(|name| Path::new(preset::DEFAULT_PATH).starts_with(name));
        let folder = resolve(&if is_preset_folder {
            path.with_file_name(".")
        } else {
            path.clone()
        });
        let root = Workspace::find_root(context.home()?, &folder).filter(|_| folder.is_dir());
        Ok(root.unwrap_or(folder))
    };
    let named: Vec<_> = paths.iter().chain(&context.named_files).cloned().collect();
    let mut subjects = progress::over("Finding workspaces", &named)
        .map(subject)
        .collect::<Result<Vec<_>>>()?;
    if subjects.is_empty() {
        arrive(context, &context.here);
        subjects.push(context.root()?);
    }
    subjects.sort();
    subjects.dedup();
    Ok(subjects)
}
