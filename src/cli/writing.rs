//! Runs and reports the commands that change the guarded file.

use serde_json::{Value, json};

use super::{Answer, Context, choice};
use crate::{
    commands::{self, Edit, Recovery, Selection, Written},
    document::Digest,
    error::{Hint, Result},
    guard::Guard,
    history::{Entry, EntryId, Event, Outcome, Version},
    inspect,
    report::{self, Audience, BAD, WARN, diff, entry::reasons, paint},
    store::Journal,
    text::{plain, some_of},
    workspace::GuardedFile,
};

/// How a command words an edit that cannot be made to the file as it is.
pub struct Misfit {
    /// What comes before the cause, as in "cannot advance".
    pub opening: &'static str,
    pub hint: Hint,
}

/// Applies an edit and reports the result. An edit that does not fit the file or breaks a rule
/// gives `Answer::No` (exit code 1), not an error.
pub fn edit(
    context: &Context,
    guarded: &GuardedFile,
    event: Event,
    required_version: Option<&str>,
    misfit: Misfit,
    edit: Edit,
) -> Result<Answer> {
    let audience = context.audience(guarded);
    let refused = paint(BAD.bold(), "refused");
    let written = context.with_file(guarded, || {
        commands::edit(
            &mut Guard::new(guarded.clone()),
            event,
            required_version,
            edit,
        )
    })?;
    let (answer, mut json, words) = match written {
        Written::Done(entry) => {
            let mut words = report::entry::describe(&entry, &audience, 10);
            if event == Event::Restarted {
                words += &undo(&entry, &audience);
            }
            (Answer::Yes, changed(guarded, &entry), words)
        }
        Written::Already => (
            Answer::Yes,
            json!({ "changed": false, "violations": [], "warnings": [] }),
            format!("{} already holds that.\n", audience.file),
        ),
        Written::Refused(verdict) => {
            let reasons = reasons(&verdict.violations, &verdict.warnings, 20);
            let mut words = format!("{refused}  {} is unchanged\n{reasons}", audience.file);
            if verdict.looks_like_restart {
                words += &format!(
                    "hint: this looks like a new run, which `{} restart` begins\n",
                    audience.command
                );
            }
            (
                Answer::No,
                json!({ "changed": false, "violations": verdict.violations, "warnings": verdict.warnings }),
                words,
            )
        }
        Written::DoesNotFit(cause) => {
            let message = format!("{} {}: {cause}", misfit.opening, guarded.name());
            let hint = misfit.hint.render(&audience.reader());
            let words = format!("{refused}  {}; {hint}\n", plain(&message));
            (
                Answer::No,
                json!({ "changed": false, "violations": [], "warnings": [], "message": message }),
                words,
            )
        }
    };
    json["verdict"] = if answer == Answer::Yes {
        "accept"
    } else {
        "reject"
    }
    .into();
    context.report(&json, &words)?;
    Ok(answer)
}

/// A command's output, as JSON and as text.
struct Report {
    json: Value,
    words: String,
}

/// Recovers the entry with this id, or else the latest, in whichever file that can mean.
pub fn recover(
    context: &Context,
    recovery: Recovery,
    id: Option<EntryId>,
    dry_run: bool,
) -> Result<Answer> {
    let guarded = choice::file_to_recover(context, recovery, id, dry_run)?;
    context.with_file(&guarded, || {
        recover_file(context, &guarded, recovery, id.into(), dry_run)
    })?;
    Ok(Answer::Yes)
}

pub fn recover_file(
    context: &Context,
    guarded: &GuardedFile,
    recovery: Recovery,
    selection: Selection,
    dry_run: bool,
) -> Result<()> {
    let audience = context.audience(guarded);
    let new_guard = if dry_run { Guard::dry_run } else { Guard::new };
    let outcome = commands::recover(&mut new_guard(guarded.clone()), recovery, selection)?;
    let Report {
        mut json,
        mut words,
    } = if dry_run {
        preview(guarded, &audience, &outcome)?
    } else {
        describe(guarded, &audience, recovery, selection, &outcome)?
    };
    if recovery == Recovery::Salvage {
        if !outcome.left_out.is_empty() {
            let reasons = reasons(&outcome.left_out, &[], 50);
            words += &format!("Left out, because it breaks a rule:\n{reasons}");
        }
        if !outcome.conflicts.is_empty() {
            let paths: Vec<_> = outcome
                .conflicts
                .iter()
                .map(|conflict| conflict.path.clone())
                .collect();
            let paths = plain(&some_of(&paths, 20));
            words += &format!("Left out, because a later write changed it too: {paths}\n");
        }
        json["left_out"] = json!(outcome.left_out);
        json["conflicts"] = json!(outcome.conflicts);
    }
    context.report(&json, &words)
}

fn preview(
    guarded: &GuardedFile,
    audience: &Audience,
    outcome: &commands::Outcome,
) -> Result<Report> {
    let would_change = outcome.before != outcome.after;
    let json = json!({
        "changed": false,
        "dry_run": true,
        "would_change": would_change,
        "source": outcome.source,
        "digest": outcome.after.as_deref().map(Digest::of),
    });
    let words = if would_change {
        let policy = inspect::policy(guarded, &guarded.history()?)?;
        let [before, after] =
            [&outcome.before, &outcome.after].map(|bytes| bytes.as_deref().unwrap_or_default());
        let changes = diff::versions(&policy, guarded.format(), before, after);
        format!("{} would change:\n{changes}", audience.file)
    } else {
        format!("{} would not change.\n", audience.file)
    };
    Ok(Report { json, words })
}

fn describe(
    guarded: &GuardedFile,
    audience: &Audience,
    recovery: Recovery,
    selection: Selection,
    outcome: &commands::Outcome,
) -> Result<Report> {
    let store = guarded.history()?;
    if let Some(entry) = &outcome.entry {
        let journal = store.journal()?;
        let mut words = report::entry::describe(entry, audience, 0);
        words += &inspect::difference(&*inspect::policy(guarded, &store)?, &store, entry, None);
        if recovery == Recovery::Accept
            && let Some(source) = entry.source.and_then(|id| journal.find(id))
        {
            words += &overtaken(&journal, &source, entry);
        }
        return Ok(Report {
            json: changed(guarded, entry),
            words: words + &undo(entry, audience),
        });
    }
    // With no guard running, settling the file may have been all that it took.
    let is_undone =
        |entry: &&Entry| matches!(entry.outcome, Some(Outcome::Restored | Outcome::Repaired));
    if let Some(entry) = outcome.settled_by.iter().find(is_undone) {
        let words = inspect::explain(guarded, &store, entry, audience, 10);
        return Ok(Report {
            json: changed(guarded, entry),
            words,
        });
    }
    let file = &audience.file;
    let words = match (recovery, selection) {
        (_, Selection::All) => format!("No work is missing from {file}.\n"),
        (Recovery::Salvage, _) => format!("That write has nothing more to give {file}.\n"),
        _ => format!("{file} already holds that version.\n"),
    };
    Ok(Report {
        json: json!({ "changed": false }),
        words,
    })
}

/// A warning, if good writes came between a rejected one and its acceptance. The guard's own repair
/// of that write is none.
fn overtaken(journal: &Journal, rejected: &Entry, accepted: &Entry) -> String {
    let digest = |version: Option<Version>| version.map(|version| version.digest);
    let replaced = digest(accepted.previous);
    let repair = journal
        .find(rejected.id.next())
        .filter(|next| next.event == Event::Repaired);
    if replaced == digest(rejected.previous)
        || repair.is_some_and(|repair| replaced == digest(repair.version))
    {
        return String::new();
    }
    format!(
        "{} this also drops what was saved after {}\n",
        paint(WARN, "warning:"),
        rejected.id
    )
}

fn changed(guarded: &GuardedFile, entry: &Entry) -> Value {
    let mut json = entry.to_json(&guarded.path);
    json["changed"] = true.into();
    json
}

fn undo(entry: &Entry, audience: &Audience) -> String {
    // Bringing back a deleted file replaces no version, so there is none to go back to.
    let written = entry.version.map(|version| version.digest);
    let Some(previous) = entry
        .previous
        .filter(|previous| Some(previous.digest) != written)
    else {
        return String::new();
    };
    format!(
        "hint: `{} restore {}` undoes this\n",
        audience.command,
        previous.id.number()
    )
}
