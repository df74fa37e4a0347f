//! The hunks of an `apply_patch`, and where in a file they fit.

#[derive(Default)]
pub struct Hunk {
    /// The text after `@@`: a line to find first.
    anchor: Option<String>,
    old: Vec<String>,
    new: Vec<String>,
    at_end: bool,
}

pub fn add_line(hunks: &mut Vec<Hunk>, line: &str) -> Option<()> {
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

/// Each index at which `wanted` occurs in `lines`, comparing lines after applying `view`. `wanted`
/// must not be empty.
pub fn places(
    lines: &[&str],
    wanted: &[&str],
    view: fn(&str) -> &str,
) -> impl Iterator<Item = usize> {
    let matches = move |window: &[&str]| {
        window
            .iter()
            .zip(wanted)
            .all(|(line, wanted)| view(line) == view(wanted))
    };
    lines
        .windows(wanted.len().max(1))
        .enumerate()
        .filter(move |(_, window)| matches(window))
        .map(|(at, _)| at)
}
