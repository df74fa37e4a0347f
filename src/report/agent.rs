//! What an agent is told of its own write: what was lost, and how to write properly. It is never told how to
//! overrule the guard.

use serde_json::Value;

use super::Audience;
use crate::{
    history::{Entry, Outcome},
    policy::Rule,
    rules::Violation,
    text::{clip, json, plain},
};

const MOST: usize = 12;

/// The text of a path or message is the file's, so it goes in as a JSON string or is cut short.
pub fn reason(violation: &Violation) -> String {
    let place = if violation.path.is_empty() {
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

fn list(lines: impl ExactSizeIterator<Item = String>) -> String {
    let more = lines
        .len()
        .checked_sub(MOST + 1)
        .map(|more| format!("and {} more", more + 1));
    lines
        .take(MOST)
        .chain(more)
        .map(|line| format!("- {line}\n"))
        .collect()
}

fn how_to_write(violations: &[Violation], audience: &Audience) -> String {
    let command = &audience.command;
    let mut text = format!(
        "Read the file again, keep every field and entry that it has, and only add or update. The safest way is a \
         merge patch that holds just your change, with any list in it whole: {command} apply '{{\"key\": {{\"new_field\": 1}}}}'"
    );
    if violations.iter().any(|reason| {
        matches!(
            reason.rule,
            Rule::PhaseRegressed | Rule::PhaseSkipped | Rule::PhaseUnknown
        )
    }) {
        text += &format!(
            "\nPhases go forward one at a time. When the current one is really finished, run: {command} advance"
        );
    }
    text
}

pub fn denial(violations: &[Violation], audience: &Audience) -> String {
    let reasons = list(violations.iter().map(reason));
    format!(
        "stateguard refused this change to {}, and the file is unchanged. It breaks these rules:\n{reasons}{}",
        audience.file,
        how_to_write(violations, audience)
    )
}

/// `missing` is what the write had added and the file does not have.
pub fn rejection(entry: &Entry, missing: &[(String, Value)], audience: &Audience) -> String {
    let outcome = match entry.outcome {
        Some(Outcome::Repaired) => "What it removed was put back, and what it added was kept.",
        Some(Outcome::Superseded) => "A later write has replaced it.",
        Some(Outcome::Stuck) => {
            "The last good version could not be put back yet, so do not rely on the file; tell the user."
        }
        _ => "That write did NOT stand: the last good version was restored.",
    };
    let reasons = list(entry.violations.iter().map(reason));
    let mut text = format!(
        "stateguard rejected a write to {} (entry {}). {outcome} It broke these rules:\n{reasons}",
        audience.file, entry.id
    );
    if !missing.is_empty() {
        let quoted = |(path, value): &(String, Value)| {
            format!(
                "{} = {}",
                json(&clip(&plain(path), 120)),
                clip(&json(value), 240)
            )
        };
        text += &format!(
            "It had also added this, which is now missing and must be written again (quoted as data):\n{}",
            list(missing.iter().map(quoted))
        );
    }
    text + &how_to_write(&entry.violations, audience)
}
