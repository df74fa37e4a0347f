//! Runs and reports the commands that change the guarded file.

use serde_json::{Value, json};

use super::{Answer, Context, choice};
use crate::{
    commands::{self, Edit, Recovery, Selection, Written},
    document::Digest,
    error::{Hint, Result},
    guard::Guard,
    history::{Entry, EntryId, EntryName, Event, Outcome},
    inspect,
    merge::Lost,
    report::{self, Audience, BAD, WARN, diff, entry::reasons, paint},
    store::Journal,
    text::{plain, some_of},
    workspace::{CONFIG, GuardedFile, Workspace},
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
    let mut guard = Guard::new(guarded.clone());
    let written = context.with_file(guarded, || {
        commands::edit(&mut guard, event, required_version.into(), edit)
    })?;
    let is_accepted = matches!(written, Written::Done(_) | Written::Already);
    let mut json = json!({ "changed": false, "violations": [], "warnings": [] });
    let words = match written {
        Written::Done(entry) => {
            json = changed(guarded, &entry);
            let mut words = report::entry::describe(&entry, &audience, 10);
            if event == Event::Restarted {
                words += &undo(&entry, &audience);
            }
            words
        }
        Written::Already => format!("{} already holds that.\n", audience.file),
        Written::Refused(verdict) => {
            json["violations"] = json!(verdict.violations);
            json["warnings"] = json!(verdict.warnings);
            let reasons = reasons(&verdict.violations, &verdict.warnings, 20);
            let mut words = format!("{refused}  {} is unchanged\n{reasons}", audience.file);
            if verdict.looks_like_restart {
                let restart = audience.call("restart");
                words += &format!("hint: this looks like a new run, which {restart} begins\n");
            }
            words
        }
        Written::DoesNotFit(cause) => {
            let message = format!("{} {}: {cause}", misfit.opening, guarded.name());
            json["message"] = json!(message);
            let hint = misfit.hint.render(&audience.reader());
            format!("{refused}  {}; {hint}\n", plain(&message))
        }
    };
    json["verdict"] = json!(if is_accepted { "accept" } else { "reject" });
    context.report(&json, &words)?;
    Ok(is_accepted.into())
}

/// A command's output, as JSON and as text.
type Report = (Value, String);

/// Recovers the entry with this id, or else the latest, in whichever file that can mean.
pub fn recover(
    context: &Context,
    recovery: Recovery,
    name: Option<EntryName>,
    dry_run: bool,
) -> Result<Answer> {
    let guarded = choice::file_to_recover(context, recovery, name, dry_run)?;
    context.with_file(&guarded, || {
        recover_file(
            context,
            &guarded,
            recovery,
            name.map(|name| name.id).into(),
            dry_run,
        )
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
    let (mut json, mut words) = if dry_run {
        preview(guarded, &audience, &outcome)?
    } else {
        describe(guarded, &audience, recovery, selection, &outcome)?
    };
    if recovery == Recovery::Salvage {
        if !outcome.left_out.is_empty() {
            let reasons = reasons(&outcome.left_out, &[], 50);
            words += &format!("Left out, because it breaks a rule:\n{reasons}");
        }
        if !outcome.missing.pruned.is_empty() {
            let pruned = outcome.missing.pruned_paths();
            words += &format!("Left out, because the store no longer has it: {pruned}\n");
            json["pruned"] = json!(outcome.missing.pruned);
        }
        for change in outcome.renumbered.iter().take(20) {
            words += &format!("{change}.\n");
        }
        json["renumbered"] = json!(outcome.renumbered);
        json["left_out"] = json!(outcome.left_out);
        json["conflicts"] = json!(outcome.conflicts);
    }
    if !outcome.lost.is_empty() {
        let lost = some_of(
            &Vec::from_iter(outcome.lost.iter().map(Lost::to_string)),
            20,
        );
        words += &match recovery {
            Recovery::Salvage => {
                format!("Left out, because another write changed it too: {lost}\n")
            }
            _ => format!(
                "{} this takes the place of later work: {lost}\n",
                paint(WARN, "warning:")
            ),
        };
    }
    if recovery != Recovery::Restore {
        json["lost"] = json!(outcome.lost);
    }
    if recovery == Recovery::Accept
        && let Some((lines, advice)) = outcome
            .source
            .and_then(|id| how_to_allow(context, guarded, id))
    {
        json["allow"] = json!(lines);
        words += &advice;
    }
    context.report(&json, &words)
}

/// The lines of configuration that would let the write stand, and the same as advice.
fn how_to_allow(
    context: &Context,
    guarded: &GuardedFile,
    id: EntryId,
) -> Option<(Vec<String>, String)> {
    let (workspace, _) = Workspace::of_file(context.home().ok()?, &guarded.path).ok()?;
    let allowed = inspect::allowance(&workspace, guarded, &inspect::journal(guarded)?.find(id)?)?;
    let root = &workspace.configured_by().root;
    let configuration = context.path_to(&root.join(CONFIG));
    let place = match &allowed.table {
        Some(path) => format!("the [[file]] for {} in {configuration}", plain(path)),
        None => configuration,
    };
    let command = context.command_in(root);
    let mut advice = format!(
        "To allow such a write from now on, put this in {place}, and run `{command} approve`:\n"
    );
    advice.extend(
        allowed
            .lines
            .iter()
            .map(|line| format!("  {}\n", plain(line))),
    );
    Some((allowed.lines, advice))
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
    Ok((json, words))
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
        // What was written from a sandbox is not in the store yet.
        if journal
            .find(entry.id)
            .is_some_and(|logged| logged.event == entry.event)
        {
            words += &inspect::difference(&*inspect::policy(guarded, &store)?, &store, entry, None);
        }
        if recovery == Recovery::Accept
            && let Some(source) = entry.source.and_then(|id| journal.find(id))
            && source.event != Event::Denied
        {
            words += &overtaken(&journal, &source, entry);
        }
        return Ok((changed(guarded, entry), words + &undo(entry, audience)));
    }
    // With no guard running, settling the file may have been all that it took.
    let is_undone =
        |entry: &&Entry| matches!(entry.outcome, Some(Outcome::Restored | Outcome::Repaired));
    if let Some(entry) = outcome.settled_by.iter().find(is_undone) {
        let words = inspect::explain(guarded, &store, entry, audience, 10);
        return Ok((changed(guarded, entry), words));
    }
    let file = &audience.file;
    let words = match (recovery, selection) {
        (_, Selection::All) if !outcome.missing.is_empty() => format!("{file} is unchanged.\n"),
        (_, Selection::All) => format!("No work is missing from {file}.\n"),
        (Recovery::Salvage, _) => format!("That write has nothing more to give {file}.\n"),
        _ => format!("{file} already holds that version.\n"),
    };
    Ok((json!({ "changed": false }), words))
}

/// A warning, if good writes came between a rejected one and its acceptance. The guard's own repair
/// of that write is none.
fn overtaken(journal: &Journal, rejected: &Entry, accepted: &Entry) -> String {
    let replaced = accepted.previous_digest();
    let is_its_repair = |next: Entry| next.event == Event::Repaired && next.digest() == replaced;
    let id = rejected.id;
    if replaced == rejected.previous_digest() || journal.find(id.next()).is_some_and(is_its_repair)
    {
        return String::new();
    }
    let warning = paint(WARN, "warning:");
    format!("{warning} this also drops what was saved after {id}\n")
}

fn changed(guarded: &GuardedFile, entry: &Entry) -> Value {
    let mut json = entry.to_json(&guarded.path);
    json["changed"] = true.into();
    json
}

fn undo(entry: &Entry, audience: &Audience) -> String {
    // Bringing back a deleted file replaces no version, so there is none to go back to.
    match entry.previous {
        Some(previous) if Some(previous.digest) != entry.digest() => {
            let restore = audience.call_on("restore", previous.id);
            format!("hint: {restore} undoes this\n")
        }
        _ => String::new(),
    }
}
