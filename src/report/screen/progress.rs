//! How far the work has come, and what was done in a length of time.

use std::cmp::Reverse;

use super::{
    FileReport, Screen, WorkspaceReport,
    layout::{Section, in_turns, item, note},
};
use crate::{
    report::{
        DIM, HANDFUL, paint,
        status::{Activity, State},
    },
    text::count,
};

pub fn total_since<'a>(screen: &Screen) -> Section<'a> {
    let Some(since) = screen.since else {
        return Section::whole(Vec::new());
    };
    let total = |of: fn(&Activity) -> usize| -> usize {
        screen
            .files()
            .filter_map(|file| file.status.since.as_ref().map(of))
            .sum()
    };
    let mut line = format!(
        "{}: {} done, {} added, {} lost",
        screen.clock.say(since),
        count(total(|it| it.done), "task"),
        total(|it| it.added),
        total(|it| it.lost)
    );
    let writes = [
        (total(|it| it.undone), "write", "undone"),
        (total(|it| it.denied), "edit", "denied"),
    ];
    for (number, noun, fate) in writes.into_iter().filter(|(number, ..)| *number > 0) {
        line += &format!("; {} {fate}", count(number, noun));
    }
    Section::whole(vec![item(DIM, "since", &[line])])
}

pub fn section<'a>(screen: &'a Screen) -> Section<'a> {
    let mut workspaces = Vec::from_iter(screen.workspaces.iter().map(|it| notable(screen, it)));
    // Where there is no room for all, the workspaces that were worked in last come first.
    let last_edit = |files: &Vec<&FileReport>| {
        let edited = files
            .iter()
            .map(|file| &file.status.work)
            .filter(|work| work.is_edited);
        edited.map(|work| work.written).max()
    };
    let files = if screen.is_full {
        workspaces.concat()
    } else {
        workspaces.sort_by_key(|files| Reverse(last_edit(files)));
        in_turns(workspaces)
    };
    let items = files.iter().enumerate().map(|(index, file)| {
        item(
            DIM,
            if index == 0 { "progress" } else { "" },
            &describe(screen, file),
        )
    });
    let mut items = Vec::from_iter(items);
    let ending = move |left_out: usize| {
        let is_shown = |file: &FileReport| {
            files[..files.len().saturating_sub(left_out)]
                .iter()
                .any(|shown| std::ptr::eq(*shown, file))
        };
        let is_quiet = |file: &&FileReport| {
            let status = &file.status;
            !is_shown(file)
                && !status.lacks_work()
                && status.problem.is_none()
                && status.refused.is_empty()
        };
        match screen.files().filter(is_quiet).count() {
            0 if left_out == 0 => String::new(),
            _ if screen.only_file().is_some() => String::new(),
            0 => note(format!("{} lists the rest", screen.full_command())),
            quiet => item(
                DIM,
                "quiet",
                &[format!(
                    "{}; {} lists all",
                    count(quiet, "file"),
                    screen.full_command()
                )],
            ),
        }
    };
    // The count of quiet files is wanted even if no file has any progress to show.
    if items.is_empty() {
        items.push(ending(0));
        return Section::whole(items);
    }
    Section {
        items,
        least: HANDFUL,
        ending: Box::new(ending),
    }
}

fn has_activity(file: &FileReport) -> bool {
    file.status
        .since
        .is_some_and(|it| it.done + it.added + it.lost > 0)
}

/// The files whose progress is worth a line, the most telling first.
fn notable<'a>(screen: &Screen, workspace: &'a WorkspaceReport) -> Vec<&'a FileReport> {
    let mut files = Vec::from_iter(&workspace.files);
    if screen.is_full {
        return files;
    }
    let has_progress =
        |file: &FileReport| file.status.progress().is_some() && !file.status.put_away;
    files.retain(|file| has_progress(file) || has_activity(file));
    files.sort_by_key(|file| {
        let (status, work) = (&file.status, &file.status.work);
        let edited = work.written.filter(|_| work.is_edited);
        Reverse((
            has_activity(file),
            status.main,
            edited,
            work.current,
            work.has_open_tasks(),
        ))
    });
    let is_alone = screen.workspaces.len() == 1;
    let mut index = 0;
    files.retain(|file| {
        index += 1;
        let is_at_work = file.status.work.current && file.status.work.is_edited;
        index == 1
            || has_activity(file)
            || file.status.main
            || is_at_work
            || (is_alone && index <= HANDFUL)
    });
    // A project with no tasks still has a line among many projects.
    if files.is_empty() && screen.command.is_none() {
        files.extend(workspace.files.first());
    }
    files
}

fn describe(
    screen: &Screen,
    FileReport {
        status, audience, ..
    }: &FileReport,
) -> Vec<String> {
    let progress = status.progress().filter(|_| status.state != State::Dormant);
    let (style, state) = status.state_word();
    let mut parts = Vec::from_iter(progress);
    if parts.is_empty() || (screen.is_full && screen.only_file().is_none()) {
        parts.push(paint(style, state));
    }
    if let Some(since) = status.since {
        let counts = [
            (since.done, "done"),
            (since.added, "added"),
            (since.lost, "lost"),
        ];
        let counts = counts
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, word)| format!("{n} {word}"));
        parts.push(Vec::from_iter(counts).join(", "));
    }
    parts.retain(|part| !part.is_empty());
    let mut lines = vec![match screen.only_file() {
        Some(_) => parts.join("; "),
        None => format!("{}  {}", audience.file, parts.join("; ")),
    }];
    if !status.steps.is_empty() && screen.workspaces.len() == 1 && status.state != State::Dormant {
        lines.push(status.phases());
    }
    lines
}
