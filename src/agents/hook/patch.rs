//! The `apply_patch` format of Codex and OpenCode.

use super::edit::{ToolEdit, places};

#[derive(Default)]
pub struct Hunk {
    /// The text after `@@`: a line to find first.
    anchor: Option<String>,
    old: Vec<String>,
    new: Vec<String>,
    at_end: bool,
}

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

fn add_line(hunks: &mut Vec<Hunk>, line: &str) -> Option<()> {
    if let Some(anchor) = line.strip_prefix("@@") {
        hunks.push(Hunk {
            anchor: Some(anchor.trim().to_owned()).filter(|anchor| !anchor.is_empty()),
            ..Hunk::default()
        });
        return Some(());
    }
    if hunks.is_empty() {
        hunks.push(Hunk::default());
    }
    let hunk = hunks.last_mut()?;
    match line.split_at_checked(1).unwrap_or((" ", "")) {
        ("-", text) => hunk.old.push(text.into()),
        ("+", text) => hunk.new.push(text.into()),
        (" ", text) => [&mut hunk.old, &mut hunk.new]
            .into_iter()
            .for_each(|lines| lines.push(text.into())),
        _ if line.trim() == "*** End of File" => hunk.at_end = true,
        _ => return None,
    }
    Some(())
}

/// Like the real tool, this takes the first exact match after the previous hunk, and then a looser
/// one.
pub fn apply(text: &str, hunks: &[Hunk]) -> Option<String> {
    let (mut lines, mut from): (Vec<_>, _) = (text.lines().collect(), 0);
    let seek = |lines: &[&str], wanted: &[&str], from: usize| {
        let views: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];
        views
            .into_iter()
            .find_map(|view| places(lines.get(from..)?, wanted, view).next())
            .map(|at| from + at)
    };
    for hunk in hunks {
        if let Some(anchor) = &hunk.anchor {
            from = seek(&lines, &[anchor], from)? + 1;
        }
        let old: Vec<_> = hunk.old.iter().map(String::as_str).collect();
        // Codex and OpenCode put added lines with no context in different places, so a hunk with no
        // old lines has no prediction.
        let start = if hunk.at_end {
            lines.len().checked_sub(old.len())?
        } else {
            from
        };
        let at = seek(&lines, &old, start).filter(|_| !old.is_empty())?;
        lines.splice(at..at + old.len(), hunk.new.iter().map(String::as_str));
        from = at + hunk.new.len();
    }
    Some(lines.join("\n"))
}
