//! The work that is missing, by its tasks' words.

use std::cmp::Reverse;

use unicode_width::UnicodeWidthStr;

use super::{
    FileReport, Screen, WorkspaceReport,
    layout::{Section, cut, in_turns, item, note},
};
use crate::{
    history::{Cause, Verb},
    report::{BAD, WARN, changes, missing::MissingWork, paint, status::State},
    text::{count, json, plain},
};

pub fn section<'a>(screen: &'a Screen, lines_of_names: usize) -> Section<'a> {
    let names = Names {
        width: screen.size.text_width(),
        lines: lines_of_names,
    };
    let mut workspaces = Vec::from_iter(screen.workspaces);
    workspaces.sort_by_key(|workspace| Reverse(workspace.files.iter().map(newest).max()));
    let items = in_turns(workspaces.iter().map(|it| in_workspace(screen, it, names)));
    let losses = items.len();
    let ending = move |left_out| {
        let can_be_salvaged = screen
            .files()
            .any(|file| !file.status.missing.work.is_empty());
        let advice = screen.command.as_ref().map(|command| match losses {
            2.. if can_be_salvaged => format!("`{command} salvage --all` brings back all of it"),
            _ => String::new(),
        });
        let dismiss = screen.command.as_ref().map(|command| match losses {
            2.. => {
                format!("`{command} salvage --dismiss` lets all {losses} go, if they were meant")
            }
            _ => format!("`{command} salvage --dismiss` lets it go, if it was meant"),
        });
        let lines = advice
            .into_iter()
            .chain(dismiss)
            .filter(|line| !line.is_empty());
        screen.more(left_out, "loss") + &String::from_iter(lines.map(note))
    };
    Section {
        items,
        least: 3,
        ending: Box::new(ending),
    }
}

fn newest(file: &FileReport) -> Option<jiff::Timestamp> {
    Some(file.status.missing.newest()?.time)
}

/// Each file's newest loss comes before any file's second.
fn in_workspace(screen: &Screen, workspace: &WorkspaceReport, names: Names) -> Vec<String> {
    let mut files = Vec::from_iter(workspace.files.iter().filter(|it| it.status.lacks_work()));
    files.sort_by_key(|file| Reverse(newest(file)));
    let folder_of = |file: &FileReport| Some(file.gone_folder.as_ref()?.name.clone());
    let mut groups = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let mut items = Vec::new();
        let is_beside =
            |other: &&&FileReport| folder_of(other) == folder_of(file) && deletion(other).is_some();
        for work in file.status.missing.work.iter().rev() {
            if workspace.is_removed {
                items.push(of_removed_worktree(file, work, names));
            } else if deletion(file).is_none_or(|deletion| deletion.entry != work.entry) {
                items.push(of_write(screen, file, work, names));
            } else if file.gone_folder.is_none() {
                items.push(of_deletion(screen, &[file], names));
            } else if files[..index].iter().find(is_beside).is_none() {
                items.push(of_deletion(
                    screen,
                    &Vec::from_iter(files.iter().filter(is_beside).copied()),
                    names,
                ));
            }
        }
        items.extend(pruned(file));
        groups.push(items);
    }
    in_turns(groups)
}

/// The loss of the whole file, if it is still gone.
fn deletion(file: &FileReport) -> Option<&MissingWork> {
    let last = file.status.missing.work.last();
    last.filter(|work| work.cause == Cause::Deleted && work.lacks.is_empty())
}

fn when(screen: &Screen, work: &MissingWork) -> String {
    let agent = work
        .agent
        .as_ref()
        .map(|agent| format!(" by {}", plain(agent)));
    format!(
        "at {}{}",
        screen.clock.say(work.happened),
        agent.unwrap_or_default()
    )
}

/// One file, or those of one folder.
fn of_deletion(screen: &Screen, files: &[&FileReport], names: Names) -> String {
    let works = Vec::from_iter(files.iter().filter_map(|file| deletion(file)));
    let (file, work) = (files[0], works[0]);
    let tasks = works
        .iter()
        .flat_map(|work| &work.items)
        .filter_map(|item| item.task.as_ref());
    let open = works
        .iter()
        .map(|work| work.items.len() + work.unlisted)
        .sum();
    let (name, command) = match &file.gone_folder {
        Some(folder) => (format!("{}/", folder.name), folder.command.clone()),
        None => (
            file.audience.file.clone(),
            work.salvage_command(&file.audience),
        ),
    };
    let with = (open > 0).then(|| format!(", with {}", count(open, "open task")));
    let mut lines = vec![format!(
        "{name} deleted {}{}",
        when(screen, work),
        with.unwrap_or_default()
    )];
    lines.extend(names.fill("", tasks.map(json).collect(), open));
    lines.push(match file.audience.is_workspace_gone {
        true => file.audience.how_to_bring_back(work.entry),
        false => format!("`{command}` brings it back"),
    });
    item(WARN, "missing", &lines)
}

fn of_removed_worktree(file: &FileReport, work: &MissingWork, names: Names) -> String {
    let lines = [
        format!("{} went with its worktree, uncommitted", file.audience.file),
        cut(&changes::summary(&work.lacks), names.width),
        format!(
            "`{}` brings that into the project",
            work.salvage_command(&file.audience)
        ),
    ];
    item(
        WARN,
        "missing",
        &Vec::from_iter(lines.into_iter().filter(|line| !line.is_empty())),
    )
}

fn of_write(screen: &Screen, file: &FileReport, work: &MissingWork, names: Names) -> String {
    let (mut amounts, mut lines) = (Vec::new(), Vec::new());
    let open = if work.cause == Cause::Rejected {
        "still open: "
    } else {
        "open again: "
    };
    let kinds = [
        (Verb::Added, "", "task", ""),
        (Verb::Finished, "", "tick", open),
        (Verb::Changed, "part of ", "task", "part of: "),
    ];
    for (verb, part, noun, opening) in kinds {
        if let Some(listed) = work.lacks.get(verb) {
            amounts.push(format!("{part}{}", count(listed.count, noun)));
            let words = listed.items.iter().map(|item| json(&item.text));
            lines.extend(names.fill(opening, words.collect(), listed.count));
        }
    }
    if amounts.is_empty() {
        let (places, total) = work.places();
        amounts.push(match work.lacks.get(Verb::Wrote) {
            Some(text) if text.items.iter().all(|item| item.id.is_none()) => {
                count(text.count, "line")
            }
            _ => count(total.max(1), "value"),
        });
        lines.extend(names.fill("", places, total));
    }
    let (what, when) = (amounts.join(" and "), when(screen, work));
    let name = if screen.only_file().is_some() {
        "it"
    } else {
        &file.audience.file
    };
    lines.insert(
        0,
        match work.cause {
            Cause::Git => format!("{name} lost {what} to git {when}"),
            Cause::Rejected => format!("{name} lacks {what} of a write undone {when}"),
            _ => format!("{name} lost {what} {when}"),
        },
    );
    let salvage = work.salvage_command(&file.audience);
    lines.push(match (file.status.state, file.status.baseline) {
        (State::Dormant, Some(id)) => {
            format!("the file is gone; {}", file.audience.how_to_bring_back(id))
        }
        _ => format!("`{salvage}` brings that back"),
    });
    item(WARN, "missing", &lines)
}

fn pruned(
    FileReport {
        status, audience, ..
    }: &FileReport,
) -> Option<String> {
    status.missing.pruned.first()?;
    let lines = [
        format!(
            "{} lacks {}",
            audience.file,
            paint(BAD, status.missing.pruned_paths())
        ),
        "the store could not keep that work; `keep` sets its limits".into(),
    ];
    Some(item(BAD, "pruned", &lines))
}

/// The room for the names of what one loss took.
#[derive(Clone, Copy)]
struct Names {
    width: usize,
    lines: usize,
}

impl Names {
    /// As many of the names as fit, and a count of the rest of `total`.
    fn fill(self, opening: &str, names: Vec<String>, total: usize) -> Vec<String> {
        let (mut lines, mut shown) = (Vec::<String>::new(), 0);
        for name in &names {
            let rest = format!(" and {} more", total.saturating_sub(shown + 1));
            let room = self.width - if shown + 1 < total { rest.len() } else { 0 };
            let has_spare_line = lines.len() < self.lines;
            match lines.last_mut() {
                Some(line) if line.width() + name.width() + 2 <= room => {
                    *line += &format!(", {name}")
                }
                Some(line) if has_spare_line => {
                    line.push(',');
                    lines.push(cut(name, room));
                }
                Some(_) => break,
                None => lines.push(cut(&format!("{opening}{name}"), room)),
            }
            shown += 1;
        }
        if let Some(last) = lines.last_mut().filter(|_| shown < total) {
            *last += &format!(" and {} more", total - shown);
        }
        lines
    }
}
