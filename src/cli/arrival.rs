//! Before a command works in a folder, follows any move that brought a workspace there.

use std::path::Path;

use super::{Context, output};
use crate::{
    error::Result,
    report::{HANDFUL, WARN, paint},
    text,
    workspace::{Workspace, gone, home::Home, moves, names_a_file, resolve},
};

/// `path` is a folder or a file that the command is about. A failure only warns, since the command
/// may not need the history at all.
pub fn arrive(context: &Context, path: &Path) {
    let Ok(home) = context.home() else { return };
    if let Err(error) = follow(home, path) {
        let label = paint(WARN, "warning:");
        output::print_stderr(&format!("{label} a move was not followed: {error}\n"));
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
