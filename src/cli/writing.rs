//! Runs and reports the commands that change the guarded file.

use std::cell::Cell;

use serde_json::{Value, json};

use super::{Answer, Context, output};
use crate::{
    error::Result,
    file::read_bounded,
    guard::{Edit, Guard, Plan, Recovery, Written, inspect},
    history::{Entry, EntryId, Event, Outcome},
    report::{self, Audience, BAD, WARN, diff, entry::reasons, paint},
    text::{plain, some_of},
    workspace::GuardedFile,
};

/// An edit that does not fit the file, like one that breaks a rule, is an answer of no and not a failure.
pub fn edit(context: &Context, guarded: &GuardedFile, event: Event, edit: Edit) -> Result<Answer> {
    let (audience, misfit) = (context.audience(guarded), Cell::new(false));
    let written = Guard::new(guarded.clone()).edit(event, &|policy, value| {
        edit(policy, value).inspect_err(|_| misfit.set(true))
    });
    let (json, words) = match written {
        Ok(Written::Done(entry)) => {
            let undo = if event == Event::Restarted {
                undo(&entry, &audience)
            } else {
                String::new()
            };
            (
                changed(guarded, &entry),
                report::entry::describe(&entry, &audience, 10) + &undo,
            )
        }
        Ok(Written::Already) => (
            json!({ "changed": false, "violations": [], "warnings": [] }),
            format!("{} already holds that.\n", audience.file),
        ),
        Ok(Written::Refused(verdict)) => {
            let json = json!({ "verdict": "reject", "changed": false, "violations": verdict.violations, "warnings": verdict.warnings });
            let words = format!(
                "{}  {} is unchanged\n{}",
                paint(BAD.bold(), "refused"),
                audience.file,
                reasons(&verdict.violations, &verdict.warnings, 20)
            );
            return context.report(&json, &words).map(|()| Answer::No);
        }
        Err(error) if misfit.get() => {
            let json = json!({ "verdict": "reject", "changed": false, "violations": [], "warnings": [], "message": error.message });
            return context
                .report(
                    &json,
                    &format!("{}  {error}\n", paint(BAD.bold(), "refused")),
                )
                .map(|()| Answer::No);
        }
        Err(error) => return Err(error),
    };
    context
        .report(&with(json, json!({ "verdict": "accept" })), &words)
        .map(|()| Answer::Yes)
}

pub fn recover(
    context: &Context,
    recovery: Recovery,
    id: Option<EntryId>,
    dry_run: bool,
) -> Result<Answer> {
    let guarded = context.guarded_file()?;
    let audience = context.audience(&guarded);
    let (plan, json, mut words);
    if dry_run {
        plan = recovery.rehearse(&guarded, id)?;
        let now = guarded
            .path
            .is_file()
            .then(|| read_bounded(&guarded.path))
            .transpose()?
            .unwrap_or_default();
        let would = plan.bytes.as_deref().unwrap_or_default();
        json = json!({ "changed": false, "dry_run": true, "would_change": now != would, "source": plan.source });
        words = if now == would {
            format!("{} would not change.\n", audience.file)
        } else {
            format!(
                "{} would change:\n{}",
                audience.file,
                diff::versions(&now, would)
            )
        };
    } else {
        let mut cursor = inspect::end(&guarded)?;
        let (made, written) = Guard::new(guarded.clone()).recover(recovery, id)?;
        let store = guarded.history()?;
        let journal = store.journal()?;
        // With no guard running, the first look has just undone a bad write.
        let undone = journal
            .unread(&mut cursor)
            .into_iter()
            .find(|entry| entry.outcome == Some(Outcome::Restored));
        (json, words) = match (written, undone) {
            (Written::Done(entry), _) => {
                let mut words = report::entry::describe(&entry, &audience, 0)
                    + &inspect::difference(&store, &entry, None);
                if recovery == Recovery::Accept
                    && let Some(source) = entry.source.and_then(|id| journal.find(id))
                {
                    words += &overtaken(&source, &entry);
                }
                (changed(&guarded, &entry), words + &undo(&entry, &audience))
            }
            (_, Some(entry)) => (
                changed(&guarded, &entry),
                inspect::explain(&guarded, &store, &entry, &audience, 10),
            ),
            _ if recovery == Recovery::Salvage => (
                json!({ "changed": false }),
                format!("That write has nothing more to give {}.\n", audience.file),
            ),
            _ => (
                json!({ "changed": false }),
                format!("{} already holds that version.\n", audience.file),
            ),
        };
        plan = made;
    }
    let Plan {
        salvage: Some(salvage),
        ..
    } = plan
    else {
        return context.report(&json, &words).map(|()| Answer::Yes);
    };
    if !salvage.left_out.is_empty() {
        words += &format!(
            "Left out, because it breaks a rule:\n{}",
            reasons(&salvage.left_out, &[], 50)
        );
    }
    if !salvage.superseded.is_empty() {
        words += &format!(
            "Left out, because a later write changed it too: {}\n",
            plain(&some_of(&salvage.superseded, 20))
        );
    }
    if context.json {
        return output::print_json(&with(
            json,
            json!({ "left_out": salvage.left_out, "superseded": salvage.superseded }),
        ))
        .map(|()| Answer::Yes);
    }
    output::print(&words).map(|()| Answer::Yes)
}

/// A warning, if good writes came between a rejected one and its acceptance.
fn overtaken(rejected: &Entry, accepted: &Entry) -> String {
    let digest = |entry: &Entry| entry.previous.map(|previous| previous.digest);
    if digest(rejected) == digest(accepted) {
        return String::new();
    }
    format!(
        "{} this also drops what was saved after {}\n",
        paint(WARN, "warning:"),
        rejected.id
    )
}

fn changed(guarded: &GuardedFile, entry: &Entry) -> Value {
    with(entry.to_json(&guarded.path), json!({ "changed": true }))
}

fn with(mut json: Value, more: Value) -> Value {
    json_patch::merge(&mut json, &more);
    json
}

fn undo(entry: &Entry, audience: &Audience) -> String {
    entry
        .previous
        .map(|previous| {
            format!(
                "hint: `{} restore {}` undoes this\n",
                audience.command,
                previous.id.number()
            )
        })
        .unwrap_or_default()
}
