//! What keeps files from being guarded.

use super::{
    FileReport, Screen, WorkspaceReport,
    layout::{Section, cut, item},
};
use crate::{
    report::{BAD, WARN, diff, paint, status::State, unpainted},
    text::{self, count, plain},
};

const MOST_DIFF_LINES: usize = 6;

pub fn section<'a>(screen: &'a Screen) -> Section<'a> {
    let mut items = Vec::new();
    for workspace in screen.workspaces {
        items.extend(unfinished_restore(workspace));
        items.extend(unapproved(screen, workspace));
        items.extend(lost_setup(screen, workspace));
    }
    // Many files often have one problem, such as a guard that is stopped.
    let mut alike: Vec<(String, Vec<&FileReport>)> = Vec::new();
    for file in screen.files() {
        for kind in kinds(file) {
            match alike.iter_mut().find(|(known, _)| *known == kind) {
                Some((_, files)) => files.push(file),
                None => alike.push((kind, vec![file])),
            }
        }
    }
    items.extend(
        alike
            .iter()
            .map(|(kind, files)| about_files(screen, kind, files)),
    );
    items.extend(no_guard(screen));
    Section {
        items,
        least: 3,
        ending: Box::new(|left_out| screen.more(left_out, "problem")),
    }
}

const SUSPENDED: &str = "suspended";
const GONE: &str = "gone";

fn kinds(FileReport { status, .. }: &FileReport) -> Vec<String> {
    let state = match status.state {
        State::Suspended => Some(SUSPENDED),
        State::Conflict => Some("git left a conflict, which is yours to resolve"),
        State::Waiting => Some("not there yet, and guarded as soon as it is"),
        State::Dormant if !status.put_away && !status.lacks_work() && status.problem.is_none() => {
            Some(GONE)
        }
        _ => None,
    };
    let problem = status.problem.iter().map(|problem| problem.message.clone());
    let git = status
        .git_problem
        .iter()
        .map(|why| format!("a checkout may be undone, because {why}"));
    problem.chain(git).chain(state.map(Into::into)).collect()
}

fn about_files(screen: &Screen, kind: &str, files: &[&FileReport]) -> String {
    let FileReport {
        status, audience, ..
    } = files[0];
    let problem = status
        .problem
        .as_ref()
        .filter(|problem| problem.message == kind);
    let mut lines = match (problem, status.suspended_until, status.baseline) {
        (Some(problem), ..) => vec![
            paint(BAD, plain(kind)),
            plain(&problem.hint.render(&audience.reader())),
        ],
        (_, Some(until), _) if kind == SUSPENDED => {
            let workspace = screen
                .workspaces
                .iter()
                .find(|it| it.root == status.workspace);
            let resume = match workspace.filter(|_| files.len() > 1) {
                Some(workspace) => format!("`{} resume`", workspace.command),
                None => audience.call("resume"),
            };
            vec![
                format!("suspended until {}", audience.time(until)),
                format!("{resume} ends that now"),
            ]
        }
        (.., Some(id)) if kind == GONE => {
            vec!["it was taken away".into(), audience.how_to_bring_back(id)]
        }
        _ => vec![paint(WARN, plain(kind))],
    };
    lines.retain(|line| !line.is_empty());
    match files.len() {
        _ if screen.only_file().is_some() => {}
        1 => lines[0] = format!("{}: {}", audience.file, lines[0]),
        many => {
            lines[0] = format!(
                "{} and {}: {}",
                audience.file,
                count(many - 1, "other file"),
                lines[0]
            )
        }
    }
    item(
        if problem.is_some() { BAD } else { WARN },
        "problem",
        &lines,
    )
}

fn no_guard(screen: &Screen) -> Option<String> {
    let is_unwatched =
        |file: &FileReport| file.status.pid.is_none() && file.status.state != State::Dormant;
    let unwatched = screen
        .workspaces
        .iter()
        .filter(|it| it.files.iter().any(is_unwatched));
    let workspace = unwatched.min_by_key(|it| it.original.is_some())?;
    let what = match screen.files().any(|file| file.status.pid.is_some()) {
        true => format!(
            "no guard watches all of {}",
            text::folder_name(&workspace.root)
        ),
        false => "no guard is running".into(),
    };
    let command = screen
        .command
        .as_ref()
        .filter(|_| screen.workspaces.len() == 1);
    let command = command.unwrap_or(&workspace.command);
    let mut lines = vec![
        format!("{what}; `{command} watch` starts one"),
        format!("for one that stays: `stateguard service install` and `{command} add`"),
    ];
    if workspace.has_hooks && workspace.lost_setup.is_empty() {
        lines.push("until then, only the agents' hooks undo a bad write".into());
    }
    Some(item(BAD, "problem", &lines))
}

fn unfinished_restore(workspace: &WorkspaceReport) -> Option<String> {
    let [finish, undo] = workspace.unfinished_restore.as_ref()?;
    let command = &workspace.command;
    let lines = [
        paint(BAD, "a restore has begun, and has not finished"),
        format!("`{command} restore {}` finishes it", plain(finish)),
        format!("`{command} restore {undo}` undoes it"),
    ];
    Some(item(BAD, "problem", &lines))
}

fn lost_setup(screen: &Screen, workspace: &WorkspaceReport) -> Option<String> {
    workspace.lost_setup.first()?;
    let mut gone = format!("gone since setup: {}", workspace.lost_setup.join(", "));
    if screen.workspaces.len() > 1 {
        gone = format!("{}: {gone}", text::folder_name(&workspace.root));
    }
    let advice = format!(
        "`{} setup` writes that again; the approved rules still hold",
        workspace.command
    );
    Some(item(WARN, "problem", &[paint(WARN, gone), advice]))
}

fn unapproved(screen: &Screen, workspace: &WorkspaceReport) -> Option<String> {
    let (approved, present) = workspace.unapproved.as_ref()?;
    let place = match screen.workspaces.len() {
        1 => String::new(),
        _ => format!("{}: ", text::folder_name(&workspace.root)),
    };
    let warning =
        format!("{place}stateguard.toml has changes that nobody approved, and is not obeyed");
    let diff = diff::lines(approved, present);
    let mut lines = Vec::from_iter(diff.lines().map(String::from));
    lines.retain(|line| screen.is_full || unpainted(line).starts_with(['+', '-', '…']));
    let width = screen.size.text_width();
    let is_short = lines.len() <= MOST_DIFF_LINES
        && lines
            .iter()
            .map(|line| unpainted(line))
            .all(|line| cut(&line, 2 * width) == line);
    // Nobody is asked to approve what they have seen only in part.
    if screen.is_full || is_short {
        lines.push(format!(
            "if they are yours, run `{} approve`",
            workspace.command
        ));
    } else {
        lines = vec![format!("`{} status --full` shows them", workspace.command)];
    }
    lines.insert(0, paint(WARN, warning));
    Some(item(WARN, "problem", &lines))
}
