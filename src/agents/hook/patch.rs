//! The `apply_patch` format of Codex and OpenCode.

use super::{edit::ToolEdit, hunk::add_line};

/// Each file that the patch touches, and how.
pub fn parse(patch: &str) -> Option<Vec<(String, ToolEdit)>> {
    let mut changes: Vec<(String, ToolEdit)> = Vec::new();
    let mut moves = Vec::new();
    let body = patch
        .lines()
        .skip_while(|line| line.trim() != "*** Begin Patch")
        .skip(1);
    for line in body.take_while(|line| line.trim() != "*** End Patch") {
        let header = |name: &str| {
            line.trim()
                .strip_prefix("*** ")?
                .strip_prefix(name)
                .map(|path| path.trim().to_owned())
        };
        if let Some(path) = header("Add File:") {
            changes.push((path, ToolEdit::Write(String::new())));
        } else if let Some(path) = header("Delete File:") {
            changes.push((path, ToolEdit::Delete));
        } else if let Some(path) = header("Update File:") {
            changes.push((path, ToolEdit::Patch(Vec::new())));
        } else if let Some(path) = header("Move to:") {
            moves.push((changes.len().checked_sub(1)?, path));
        } else {
            match &mut changes.last_mut()?.1 {
                ToolEdit::Write(text) => text.extend([line.strip_prefix('+')?, "\n"]),
                ToolEdit::Patch(hunks) => add_line(hunks, line)?,
                _ => {}
            }
        }
    }
    for (at, to) in moves {
        if changes[at].0 != to {
            changes[at].1 = ToolEdit::Delete;
            changes.push((to, ToolEdit::Unknown));
        }
    }
    // A patch may touch a file twice, as with a delete and then an add. The result is certain only
    // if the last change replaces the whole file.
    let mut merged: Vec<(String, ToolEdit)> = Vec::new();
    for (path, change) in changes {
        match merged
            .iter_mut()
            .find(|(known, _)| known.trim_start_matches("./") == path.trim_start_matches("./"))
        {
            Some((_, known)) => {
                *known = if matches!(change, ToolEdit::Patch(_)) {
                    ToolEdit::Unknown
                } else {
                    change
                }
            }
            None => merged.push((path, change)),
        }
    }
    Some(merged)
}
