//! Puts the screen together.

use std::path::PathBuf;

use super::{
    FileReport, Screen, WorkspaceReport,
    layout::{Section, fit, item},
    missing, problems, progress, refused,
};
use crate::{
    report::{BOLD, DIM, WARN, command_in, paint},
    text::{self, count, plain},
};

pub fn describe(screen: &Screen) -> String {
    // Lost tasks get several lines of names if all else still fits.
    let roomy = fit(&sections(screen, 3), None);
    if screen.is_full || screen.size.rows_of(&roomy) <= screen.size.rows {
        return roomy;
    }
    fit(&sections(screen, 1), Some(screen.size))
}

fn sections<'a>(screen: &'a Screen, lines_of_names: usize) -> [Section<'a>; 7] {
    let lines_of_names = if screen.is_full {
        usize::MAX
    } else {
        lines_of_names
    };
    [
        Section::whole(vec![headline(screen) + "\n"]),
        problems::section(screen),
        missing::section(screen, lines_of_names),
        refused::section(screen),
        progress::total_since(screen),
        progress::section(screen),
        Section::whole(closing(screen)),
    ]
}

/// What is covered, whether it is guarded, and whether work is missing.
pub fn headline(screen: &Screen) -> String {
    let mut states = Vec::from_iter(screen.files().map(|file| file.status.state_word()));
    states.sort_by_key(|(_, word)| *word);
    let mut counts = Vec::from_iter(states.chunk_by(|a, b| a == b));
    counts.sort_by_key(|same| std::cmp::Reverse(same.len()));
    let tally = counts.iter().enumerate().map(|(index, same)| {
        let (style, word) = same[0];
        paint(
            style.bold(),
            match index {
                _ if screen.only_file().is_some() => word.into(),
                0 => format!("{} {word}", count(same.len(), "file")),
                _ => format!("{} {word}", same.len()),
            },
        )
    });
    let mut tally = Vec::from_iter(tally);
    if screen.files().any(|file| file.status.lacks_work()) {
        tally.push(paint(WARN.bold(), "and work is missing"));
    } else if tally.is_empty() {
        tally.push("no file to guard yet".into());
    }
    format!("{}  {}", paint(BOLD, title(screen)), tally.join(", "))
}

fn title(screen: &Screen) -> String {
    if let Some(only) = screen.only_file() {
        return only.audience.file.clone();
    }
    let is_listed = |root: &PathBuf| screen.workspaces.iter().any(|other| other.root == *root);
    let is_worktree = |it: &&WorkspaceReport| it.original.as_ref().is_some_and(is_listed);
    let present = || screen.workspaces.iter().filter(|it| !it.is_removed);
    let worktrees = present().filter(is_worktree).count();
    let projects = match present().count() - worktrees {
        1 if screen.command.is_some() => text::folder_name(&screen.workspaces[0].root),
        many => count(many, "project"),
    };
    match worktrees {
        0 => projects,
        _ => format!("{projects} and {}", count(worktrees, "worktree")),
    }
}

/// The guard, and what the screen has left out.
fn closing(screen: &Screen) -> Vec<String> {
    let mut items = Vec::new();
    if let Some(FileReport {
        status, audience, ..
    }) = screen.only_file()
    {
        let backup = match (status.baseline, status.last_backup) {
            (Some(id), Some(time)) => {
                format!("{} at {}", audience.name(id), audience.time(time))
            }
            (Some(id), None) => audience.name(id).to_string(),
            (None, _) => "none yet".into(),
        };
        items.push(item(DIM, "backup", &[backup]));
    }
    let guard = |file: &FileReport| {
        let pid = file.status.pid?;
        Some(match &file.status.polling {
            Some(why) => format!("pid {pid}, polling because {}", plain(why)),
            None => format!("pid {pid}"),
        })
    };
    let mut guards = Vec::from_iter(screen.files().filter_map(guard));
    guards.sort();
    guards.dedup();
    if !guards.is_empty() {
        items.push(item(DIM, "guard", &[text::some_of(&guards, 3)]));
    }
    if let [
        WorkspaceReport {
            original: Some(original),
            ..
        },
    ] = screen.workspaces
        && screen.command.is_some()
    {
        let all = format!(
            "`{} status` shows the project and all its worktrees",
            command_in(original)
        );
        items.push(item(DIM, "worktree", &[all]));
    }
    items
}
