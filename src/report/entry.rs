//! A verdict or an entry, in the words that the log, `show` and `check` share.

use anstyle::Style;
use jiff::Timestamp;

use super::{
    Audience, BAD, BOLD, DIM, GOOD, WARN, changes,
    missing::{MissingWork, name_some},
    paint,
};
use crate::{
    diff::StoredPatch,
    history::{Cause, Entry, Event, Outcome, Verb},
    policy::Rule,
    rules::Violation,
    text::{count, json, plain},
};

/// One aligned line for each of at most `most` reasons.
pub fn reasons(violations: &[Violation], warnings: &[Violation], most: usize) -> String {
    let violations_first = violations.iter().map(|reason| (BAD, "", reason));
    let all = violations_first.chain(warnings.iter().map(|reason| (WARN, "warning: ", reason)));
    let (mut rows, mut rule_width, mut path_width) = (Vec::new(), 0, 0);
    for (style, kind, reason) in all.take(most) {
        let (rule, path) = (format!("{kind}{}", reason.rule), plain(reason.shown_path()));
        rule_width = rule_width.max(rule.len());
        path_width = path_width.max(path.chars().count()).min(40);
        rows.push((style, rule, path, plain(&reason.message)));
    }
    let gap = if path_width == 0 { "" } else { "  " };
    let mut lines = String::new();
    for (style, rule, path, message) in &rows {
        let rule = paint(*style, format!("{rule:rule_width$}"));
        lines += &format!("  {rule}  {path:path_width$}{gap}{message}\n");
    }
    match violations.len() + warnings.len() - rows.len() {
        0 => lines,
        more => format!("{lines}  … and {more} more\n"),
    }
}

/// Whether it only says that guarding began, so that a report on many files can just count it.
pub fn is_plain_baseline(entry: &Entry) -> bool {
    entry.event == Event::Baseline && entry.warnings.is_empty() && entry.note.is_none()
}

pub fn tone(entry: &Entry) -> Style {
    match entry.event {
        Event::Rejected | Event::Denied => BAD,
        Event::Dormant | Event::Displaced | Event::Suspended => WARN,
        _ if entry.did_harm() || entry.discarded => WARN,
        _ if entry.is_good() => GOOD,
        _ => Style::new(),
    }
}

/// What the entry is about, in a few words.
pub fn headline(entry: &Entry) -> String {
    if let Some(first) = entry.violations.first() {
        let headline = format!("{} {}", first.rule, plain(first.shown_path()));
        return headline.trim_end().to_owned();
    }
    let about = entry.note.as_ref().or(entry.phase.as_ref());
    about.map_or(String::new(), |about| plain(about))
}

/// Why a write was refused, in a sentence, and how many more reasons there are.
pub fn first_reason(entry: &Entry) -> String {
    let mut harms = entry
        .violations
        .iter()
        .chain(entry.warnings.iter().filter(|it| it.is_harm()));
    let Some(first) = harms.next() else {
        return String::new();
    };
    let reason = match first.shown_path() {
        "" => plain(&first.message),
        path => plain(&format!("{path}: {}", first.message)),
    };
    match harms.count() + entry.unlisted.unwrap_or(0) {
        0 => reason,
        more => format!("{reason}, and {more} more"),
    }
}

/// What it did to the file, on one line.
pub fn summary(entry: &Entry) -> String {
    match (&entry.changes, entry.tasks) {
        (_, Some(tasks)) if entry.was_gone => format!("brought back, at {tasks}"),
        _ if entry.was_gone => "brought back".into(),
        (_, Some(tasks)) if entry.previous.is_none() && entry.phase.is_none() => tasks.to_string(),
        (None, _) => String::new(),
        _ if entry.previous.is_none() => String::new(),
        (Some(changes), _) if entry.version.is_none() => match changes.get(Verb::Dropped) {
            Some(tasks) => format!(
                "deleted, with {}",
                count(tasks.count - tasks.done, "open task")
            ),
            None => "deleted".into(),
        },
        (Some(changes), _) => changes::summary(changes),
    }
}

/// One line that says what happened to which file, when, and who did it.
pub fn head(entry: &Entry, audience: &Audience, summary: &str) -> String {
    let mut head = vec![
        paint(
            tone(entry).bold(),
            format!("{} {}", entry.event, audience.name(entry.id)),
        ),
        paint(DIM, audience.time(entry.time)),
        audience.file.clone(),
    ];
    head.extend(entry.phase.as_deref().map(plain));
    head.extend(
        entry
            .source
            .map(|source| format!("from {}", audience.name(source))),
    );
    head.extend(entry.by.as_deref().map(|by| format!("by {}", plain(by))));
    if let Some(writer) = &entry.writer {
        head.push(format!("agent: {}", plain(&writer.to_string())));
    }
    let is_late = |written: &Timestamp| {
        entry.event != Event::Baseline && entry.time.duration_since(*written).as_secs() >= 5
    };
    head.extend(
        entry
            .written
            .filter(is_late)
            .map(|written| format!("written at {}", audience.time(written))),
    );
    head.extend(entry.by_git.then(|| "by git".into()));
    if entry.repeats > 1 {
        let last = audience.time(entry.latest_time());
        head.push(format!("{} times, last at {last}", entry.repeats));
    }
    head.extend((!summary.is_empty()).then(|| summary.to_owned()));
    head.join("  ") + "\n"
}

/// Its head, at most `most` reasons, and the outcome.
pub fn describe(entry: &Entry, audience: &Audience, most: usize) -> String {
    let mut text =
        head(entry, audience, &summary(entry)) + &reasons(&entry.violations, &entry.warnings, most);
    if let Some(more) = entry.unlisted {
        let more = count(more, "reason");
        text += &format!("  … and {more} that the journal does not list\n");
    }
    text.extend(entry.note.iter().map(|note| format!("  {}\n", plain(note))));
    text.extend(
        entry
            .replaced
            .iter()
            .map(|title| format!("  It took the place of {}.\n", json(title))),
    );
    text.extend(consequence(entry, audience).map(|sentence| format!("  {sentence}\n")));
    if entry.looks_like_rewind {
        text += "  It is exactly an earlier version, so it may be your own rewind or undo.\n";
    }
    if entry.was_undone_only_as_stale() {
        text += "  If it was meant, write it again or change one value at a time, and it stands.\n";
    }
    text
}

/// For a log that other people may read: rules, paths and counts. A reason's message, the phase and
/// the note are left out, since they can quote the file.
pub fn without_values(entry: &Entry, audience: &Audience) -> String {
    const MOST: usize = 10;
    let time = audience.time(entry.time);
    let mut text = format!(
        "{} {}  {time}  {}\n",
        entry.event,
        audience.name(entry.id),
        audience.file
    );
    let reasons: Vec<_> = entry.reasons().collect();
    for reason in reasons.iter().take(MOST) {
        text += format!("  {}  {}", reason.rule, plain(&reason.path)).trim_end();
        text += "\n";
    }
    let more = reasons.len().saturating_sub(MOST) + entry.unlisted.unwrap_or(0);
    if more > 0 {
        text += &format!("  … and {more} more\n");
    }
    if entry.repeats > 1 {
        text += &format!("  It was written {} times.\n", entry.repeats);
    }
    text.extend(consequence(entry, audience).map(|sentence| format!("  {sentence}\n")));
    if !reasons.is_empty() || entry.note.is_some() {
        text += &format!("  {} says more.\n", audience.call_on("show", entry.id));
    }
    text
}

fn consequence(entry: &Entry, audience: &Audience) -> Option<String> {
    let pinned = || Some(format!("Pinned {}.", audience.name(entry.pins?)));
    Some(match (entry.outcome, entry.event) {
        (Some(Outcome::Restored), _) => format!("Restored {}.", audience.name(entry.previous?.id)),
        (Some(Outcome::Repaired), _) => "Put back what it lost, and kept what it added.".into(),
        (Some(Outcome::Superseded), _) => "Another write replaced it first.".into(),
        (Some(Outcome::Stuck), _) => "Not restored yet.".into(),
        (_, Event::Denied) if entry.violations.is_empty() => "A hook asked first, so the file did not change. The same call goes ahead if it is repeated.".into(),
        (_, Event::Denied) => "A hook stopped the edit, so the file did not change.".into(),
        (_, Event::Observed) => "Left in place, since the guard only observes.".into(),
        (_, Event::Tolerated) if entry.state.suspension.is_none() => {
            "Left in place, since it only adds a part that its writer may yet finish.".into()
        }
        (_, Event::Tolerated) => "Left in place until the suspension ends.".into(),
        (_, Event::Conflict) => {
            format!("Git left it so, and it is yours to resolve. {}", pinned()?)
        }
        (_, Event::Dormant) if entry.warns_of(Rule::TooLarge) => {
            format!("It is not guarded until it is smaller. {}", pinned()?)
        }
        (_, Event::Dormant) if Rule::UNREADABLE.iter().any(|&rule| entry.warns_of(rule)) => {
            format!("It is not guarded until it can be read. {}", pinned()?)
        }
        (_, Event::Dormant) if entry.renamed_to.is_some() => "It is guarded there, and has its history.".into(),
        (_, Event::Dormant) if entry.is_loss => pinned()?,
        (_, Event::Dormant) => {
            let way_back = audience.how_to_bring_back(entry.pins?);
            format!("The file was taken away. {way_back}.")
        }
        (_, Event::Overruled | Event::Restored) if entry.version.is_none() => {
            format!("Deleted the file. {}", pinned()?)
        }
        (_, Event::Suspended) => {
            let until = audience.time(entry.state.suspension?.until);
            format!("Nothing is restored until {until}.")
        }
        (_, Event::Dismissed) => {
            let salvage = match entry.source {
                Some(loss) => audience.call_on("salvage", loss),
                None => audience.call("salvage ID"),
            };
            format!("The missing work is no longer reported. {salvage} still brings it back.")
        }
        (_, Event::Unpinned) => format!("Unpinned {}.", audience.name(entry.pins?)),
        _ if entry.discarded => {
            let salvage = audience.call_on("salvage", entry.id);
            format!("{} {salvage} brings the work back.", pinned()?)
        }
        _ => pinned()?,
    })
}

/// Hints on how to recover an undone write. `work` is what that write added or changed.
pub fn advice(entry: &Entry, work: Option<&MissingWork>, audience: &Audience) -> String {
    let call = |verb| audience.call_on(verb, entry.id);
    let (mut text, mut ways) = (String::new(), Vec::new());
    if entry.looks_like_restart {
        let restart = audience.call("restart");
        ways.push(format!("this looks like a new run, which {restart} begins"));
    }
    if let Some(work) = work {
        for (is_added, verb) in [(true, "added"), (false, "changed")] {
            if work.items(is_added).next().is_some() {
                let paths = name_some(work.items(is_added), work.unlisted);
                text += &format!("  The rejected write also {verb} {paths}.\n");
            }
        }
        let verb = if work.items(true).next().is_some() {
            "added"
        } else {
            "updated"
        };
        ways.push(format!("{} keeps what it {verb}", call("salvage")));
    }
    ways.push(match entry.version {
        _ if entry.is_unreadable() => format!("{} prints its bytes", call("show --raw")),
        Some(_) => format!("{} keeps all of it", call("accept")),
        None => format!("{} lets the file go", call("accept")),
    });
    format!("{text}{} {}\n", paint(BOLD, "hint:"), ways.join("; "))
}

/// Describes a write that was kept but removed work from the file.
pub fn loss(entry: &Entry, work: &MissingWork, audience: &Audience) -> String {
    // The warnings of any other loss have named it already.
    if work.cause != Cause::StaleWrite {
        return way_back(entry, audience);
    }
    format!(
        "  The file lost {}.\n{} `{}` brings that back\n",
        work.paths(),
        paint(BOLD, "hint:"),
        work.salvage_command(audience)
    )
}

/// For an edit that a hook has stopped.
pub fn how_to_accept(entry: &Entry, audience: &Audience) -> String {
    let (hint, accept) = (paint(BOLD, "hint:"), audience.call_on("accept", entry.id));
    format!("{hint} if that edit is wanted, {accept} makes it\n")
}

/// For a write that stands with a warning of a loss.
pub fn way_back(entry: &Entry, audience: &Audience) -> String {
    let (hint, salvage) = (paint(BOLD, "hint:"), audience.call_on("salvage", entry.id));
    format!("{hint} if that was not meant, {salvage} brings it back\n")
}

/// For an entry whose versions are gone, so that only the journal says what it changed.
pub fn stored_patch(patch: &StoredPatch, is_clipped: bool) -> String {
    let mut text = String::from("Its versions were pruned. The journal has this patch:\n");
    for operation in patch.to_value().as_array().into_iter().flatten() {
        text += &format!("  {}\n", json(operation));
    }
    if is_clipped {
        text += "  … which is cut short\n";
    }
    text
}
