//! Runs and reports the commands that change the guarded file.

use serde_json::{Value, json};

use super::{Answer, Context, choice};
use crate::{
    error::{Hint, Result},
    file::read_bounded,
    guard::{Edit, Guard, Recovered, Recovery, Selection, Written, inspect},
    history::{Entry, EntryId, Event, Outcome, Version},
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
        Guard::new(guarded.clone()).edit(event, required_version, edit)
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
    let (
        recovered,
        Report {
            mut json,
            mut words,
        },
    ) = if dry_run {
        rehearse(guarded, &audience, recovery, selection)?
    } else {
        perform(guarded, &audience, recovery, selection)?
    };
    if recovery == Recovery::Salvage {
        let superseded: Vec<_> = recovered
            .conflicts
            .iter()
            .map(|conflict| conflict.path.clone())
            .collect();
        if !recovered.left_out.is_empty() {
            words += &format!(
                "Left out, because it breaks a rule:\n{}",
                reasons(&recovered.left_out, &[], 50)
            );
        }
        if !superseded.is_empty() {
            words += &format!(
                "Left out, because a later write changed it too: {}\n",
                plain(&some_of(&superseded, 20))
            );
        }
        json["left_out"] = json!(recovered.left_out);
        json["superseded"] = superseded.into();
        json["conflicts"] = json!(recovered.conflicts);
    }
    context.report(&json, &words)
}

fn rehearse(
    guarded: &GuardedFile,
    audience: &Audience,
    recovery: Recovery,
    selection: Selection,
) -> Result<(Recovered, Report)> {
    let recovered = recovery.rehearse(guarded, selection)?;
    let now = if guarded.path.is_file() {
        read_bounded(&guarded.path)?
    } else {
        Vec::new()
    };
    let would: &[u8] = match &recovered.document {
        _ if recovered.leaves_file_alone => &now,
        Some(document) => document.bytes(),
        None => &[],
    };
    let json = json!({ "changed": false, "dry_run": true, "would_change": now != would, "source": recovered.source });
    let words = if now == would {
        format!("{} would not change.\n", audience.file)
    } else {
        let policy = guarded.policy(recovered.document.as_deref())?;
        format!(
            "{} would change:\n{}",
            audience.file,
            diff::versions(&policy, guarded.format(), &now, would)
        )
    };
    Ok((recovered, Report { json, words }))
}

fn perform(
    guarded: &GuardedFile,
    audience: &Audience,
    recovery: Recovery,
    selection: Selection,
) -> Result<(Recovered, Report)> {
    let mut cursor = inspect::end(guarded)?;
    let (mut recovered, written) = Guard::new(guarded.clone()).recover(recovery, selection)?;
    let policy = guarded.policy(recovered.document.take().as_deref())?;
    let store = guarded.history()?;
    let journal = store.journal()?;
    // If no guard was running, `recover` may have just undone a bad write while reconciling.
    let undone = journal
        .unread(&mut cursor)
        .into_iter()
        .find(|entry| entry.outcome == Some(Outcome::Restored));
    let unchanged = |words| Report {
        json: json!({ "changed": false }),
        words,
    };
    let report = match (written, undone) {
        (Written::Done(entry), _) => {
            let mut words = report::entry::describe(&entry, audience, 0);
            words += &inspect::difference(&policy, &store, &entry, None);
            if recovery == Recovery::Accept
                && let Some(source) = entry.source.and_then(|id| journal.find(id))
            {
                words += &overtaken(&journal, &source, &entry);
            }
            Report {
                json: changed(guarded, &entry),
                words: words + &undo(&entry, audience),
            }
        }
        (_, Some(entry)) => Report {
            json: changed(guarded, &entry),
            words: inspect::explain(guarded, &store, &entry, audience, 10),
        },
        _ if selection == Selection::All => {
            unchanged(format!("No work is missing from {}.\n", audience.file))
        }
        _ if recovery == Recovery::Salvage => unchanged(format!(
            "That write has nothing more to give {}.\n",
            audience.file
        )),
        _ => unchanged(format!("{} already holds that version.\n", audience.file)),
    };
    Ok((recovered, report))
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
