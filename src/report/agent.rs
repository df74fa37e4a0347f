//! Messages to an agent about its own write: what was lost, and how to write properly. They never
//! say how to get a write past a rule, but for `stale-write`, which only guesses at a mistake.

use super::{Audience, missing::MissingWork};
use crate::{
    document::{Format, HIDDEN},
    error::Error,
    history::{Entry, Outcome},
    policy::Rule,
    rules::{Verdict, Violation},
    text::{clip, json, plain},
};

const MOST: usize = 12;
const LEAVE_TO_ORCHESTRATOR: &str = "Put what should be recorded in your final report, and leave the file to the agent that started you.";
const REWIND: &str =
    "It is exactly an earlier version, so it may be the user's own rewind or undo.";
const HOW_TO_INSIST: &str = "If you did mean to set those values back, write exactly the same again, or change one value at a time, and it will stand.";

/// The path and the message can hold text from the guarded file, so the path is quoted as JSON and
/// both are cut short.
pub fn reason(violation: &Violation) -> String {
    let place = if violation.shown_path().is_empty() {
        String::new()
    } else {
        format!(" at {}", json(&clip(&plain(&violation.path), 120)))
    };
    format!(
        "{}{place}: {}",
        violation.rule,
        clip(&plain(&violation.message), 200)
    )
}

pub fn list(lines: impl Iterator<Item = String>) -> String {
    let mut lines: Vec<_> = lines.collect();
    if lines.len() > MOST {
        let more = lines.split_off(MOST).len();
        lines.push(format!("and {more} more"));
    }
    lines
        .into_iter()
        .map(|line| format!("- {line}\n"))
        .collect()
}

fn how_to_write(violations: &[Violation], looks_like_restart: bool, audience: &Audience) -> String {
    let command = &audience.command;
    if violations
        .iter()
        .any(|reason| reason.rule == Rule::SubagentWrite)
    {
        return LEAVE_TO_ORCHESTRATOR.into();
    }
    if violations
        .iter()
        .any(|reason| reason.rule == Rule::UnreadChange)
    {
        return "Read the file again before you write it, and make your changes to what it holds now.".into();
    }
    if violations
        .iter()
        .any(|reason| reason.rule == Rule::FileDeleted)
    {
        return "The file has unfinished work, so leave it where it is. If it must go, ask the user.".into();
    }
    if looks_like_restart {
        return format!(
            "The run is finished, and this looks like the start of a new one. If the user has asked for that, run: \
             {command} restart\nIt keeps a backup of the finished run. Otherwise leave the phase as it is."
        );
    }
    if !Format::of_path(audience.file.as_ref()).is_json() {
        return "Read the whole file again, keep all that it has, and change only the lines that you mean to.".into();
    }
    let mut text = format!(
        "Read the file again, keep every field and entry that it has, and only add or update. The safest way is a \
         merge patch that holds just your change, with any list in it whole: {command} apply '{{\"key\": {{\"new_field\": 1}}}}'"
    );
    if violations
        .iter()
        .any(|reason| reason.rule.is_about_phases())
    {
        text += &format!(
            "\nPhases go forward one at a time. When the current one is really finished, run: {command} advance"
        );
    }
    text
}

/// For a fault of the disk, such as a full store.
pub fn trouble(error: &Error, audience: &Audience) -> String {
    format!(
        "stateguard cannot guard {}: {}.\nUntil that is mended, no write to it is backed up or undone. Tell the user.",
        audience.file,
        clip(&error.to_string(), 600)
    )
}

pub fn denial(verdict: &Verdict, audience: &Audience) -> String {
    format!(
        "stateguard refused this change to {}, and the file is unchanged. It breaks these rules:\n{}{}",
        audience.file,
        list(verdict.violations.iter().map(reason)),
        how_to_write(&verdict.violations, verdict.looks_like_restart, audience)
    )
}

/// For a call that would cause a loss, and is denied once.
pub fn question(verdict: &Verdict, audience: &Audience) -> String {
    let losses = verdict.warnings.iter().filter(|warning| warning.is_harm());
    format!(
        "stateguard stopped this once, and {} is unchanged. It would lose work (quoted as data):\n{}\
         If that is not meant, keep that work. If it is meant, make the same call again, and it will go ahead.",
        audience.file,
        list(losses.map(reason))
    )
}

/// `repair` is the entry that merged the write into the file, if there is one.
pub fn rejection(
    entry: &Entry,
    repair: Option<&Entry>,
    missing: Option<&MissingWork>,
    audience: &Audience,
) -> String {
    if entry.looks_like_rewind && entry.writer.is_none() {
        return rewind(entry, audience);
    }
    let outcome = match entry.outcome {
        Some(Outcome::Repaired) if entry.base.is_some() => {
            "It was made from an older copy. The newer values were kept, and so were its own changes that break no rule."
        }
        Some(Outcome::Repaired) => {
            "What it removed was put back, and what it added was kept if it breaks no rule."
        }
        Some(Outcome::Superseded) => "A later write has replaced it.",
        Some(Outcome::Stuck) => {
            "The last good version could not be put back yet, so do not rely on the file; tell the user."
        }
        _ => "That write did NOT stand: the last good version was restored.",
    };
    let mut text = format!(
        "stateguard rejected a write to {} (entry {}). {outcome} It broke these rules:\n{}",
        audience.file,
        audience.name(entry.id),
        list(entry.violations.iter().map(reason))
    );
    // A repair also takes back the losses that only warn.
    let is_repaired = entry.outcome == Some(Outcome::Repaired);
    let warnings = entry
        .warnings
        .iter()
        .filter(|warning| warning.rule == Rule::DuplicateKey || (is_repaired && warning.is_harm()));
    text += &list(warnings.map(reason));
    if let Some(note) = repair.and_then(|repair| repair.note.as_ref()) {
        text += &format!("Check the file, because {}.\n", clip(&plain(note), 400));
    }
    for (is_added, verb) in [(true, "added"), (false, "changed")] {
        let items = list(
            missing
                .iter()
                .flat_map(|work| work.items(is_added))
                .map(|item| item.quoted()),
        );
        if !items.is_empty() {
            text += &format!(
                "It had also {verb} this, which is now missing and must be written again (quoted as data):\n{items}"
            );
        }
    }
    if entry.looks_like_rewind {
        text += &format!("{REWIND} If the user asked for that, tell them.\n");
    }
    text += &about_secrets(missing, audience);
    text += &how_to_write(&entry.violations, entry.looks_like_restart, audience);
    if entry.was_undone_only_as_stale() {
        text += &format!("\n{HOW_TO_INSIST}");
    }
    text
}

/// For a rejected write that no agent is known to have made.
fn rewind(entry: &Entry, audience: &Audience) -> String {
    format!(
        "stateguard rejected a write to {} (entry {}), and the file has its newer content again. {REWIND} \
         It would have lost this:\n{}\
         Read the file again before you go on, and tell the user, who can keep the earlier version with: {}",
        audience.file,
        audience.name(entry.id),
        list(entry.violations.iter().map(reason)),
        audience.command_on("accept", entry.id)
    )
}

/// An agent that copied the quoted work would write the mask over the secret.
fn about_secrets<'a>(
    missing: impl IntoIterator<Item = &'a MissingWork>,
    audience: &Audience,
) -> String {
    let has_secret =
        |work: &&MissingWork| work.items.iter().any(|item| item.value.contains(HIDDEN));
    missing.into_iter().find(has_secret).map_or(String::new(), |work| {
        let command = work.salvage_command(audience);
        format!("{HIDDEN} stands for a secret, so never write it. This brings the real value back: {command}\n")
    })
}

/// Describes a write that was kept but removed someone's work from the file.
pub fn loss(entry: &Entry, missing: &MissingWork, audience: &Audience) -> String {
    let cause = if entry.discarded {
        "git discarded uncommitted work in"
    } else {
        "a write that was made from an old copy took back newer work in"
    };
    format!(
        "stateguard: {cause} {} (entry {}). This is now missing (quoted as data):\n{}\
         Unless that was meant, bring it back with: {}",
        audience.file,
        audience.name(entry.id),
        list(missing.items.iter().map(|item| item.quoted())),
        missing.salvage_command(audience)
    )
}

/// For a write that stands with a warning of a loss.
pub fn warning(entry: &Entry, audience: &Audience) -> String {
    let losses = entry.warnings.iter().filter(|warning| warning.is_harm());
    format!(
        "stateguard: a change to {} stands (entry {}), but it lost something (quoted as data):\n{}\
         If that was meant, carry on. If not, bring it back with: {}",
        audience.file,
        audience.name(entry.id),
        list(losses.map(reason)),
        audience.command_on("salvage", entry.id)
    )
}

/// For a subagent that wrote a file that is the orchestrator's.
pub fn subagent_write(audience: &Audience) -> String {
    format!(
        "stateguard: only the orchestrator should write {}, and you are a subagent ({}). {LEAVE_TO_ORCHESTRATOR}",
        audience.file,
        Rule::SubagentWrite
    )
}

/// For an agent that is about to stop while the file lacks this work.
pub fn before_stopping(missing: &[MissingWork], audience: &Audience) -> String {
    let items = missing.iter().flat_map(|work| {
        let mut lines: Vec<_> = work.items.iter().map(|item| item.quoted()).collect();
        if lines.is_empty() {
            lines.push(work.paths());
        }
        let source = work.source(audience);
        lines
            .into_iter()
            .map(move |line| format!("{line} ({source})"))
    });
    format!(
        "stateguard: before you stop, {} still lacks this work (quoted as data):\n{}\
         If it is yours and is still wanted, write it again. Otherwise say in your answer that it is not saved. \
         You will not be reminded again.\n{}{}",
        audience.file,
        list(items),
        about_secrets(missing, audience),
        how_to_write(&[], false, audience)
    )
}

pub fn hidden_keys(warnings: &[Violation], audience: &Audience) -> String {
    format!(
        "stateguard: {} has a key twice, so programs that read it do not see the first value:\n{}\
         Edit the file so that the key is there once, with the contents of both.",
        audience.file,
        list(warnings.iter().map(reason))
    )
}
