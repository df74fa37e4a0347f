//! Knows which agent made a write. A hook announces a tool that may write the file, and whoever
//! judges the write, which may be the daemon, puts that agent's name in the entry.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    decide::Plan,
    document::Digest,
    error::Result,
    history::{Entry, Event, Writer},
    policy::{Level, Policy, Rule},
    rules::Violation,
    store::Store,
};

const FILE: &str = "writers.json";
/// No hook follows a tool that the user declines, so an announcement cannot last for ever. One that
/// names its content cannot be mistaken, and may wait longer for the user's consent.
const LIFETIME: SignedDuration = SignedDuration::from_mins(1);
const LIFETIME_WITH_CONTENT: SignedDuration = SignedDuration::from_hours(1);

#[derive(Serialize, Deserialize)]
struct Announcement {
    conversation: String,
    writer: Writer,
    until: Timestamp,
    /// The [`fingerprint`] of what the tool will write, if that is known.
    content: Option<Digest>,
}

/// Notes that a conversation's tool is about to run. The store must be locked.
pub fn announce(
    store: &Store,
    conversation: &str,
    writer: &Writer,
    content: Option<&[u8]>,
) -> Result<()> {
    let lifetime = if content.is_some() {
        LIFETIME_WITH_CONTENT
    } else {
        LIFETIME
    };
    let mut announcements = read(store);
    announcements.retain(|other| other.conversation != conversation);
    announcements.push(Announcement {
        conversation: conversation.to_owned(),
        writer: writer.clone(),
        until: Timestamp::now() + lifetime,
        content: content.map(fingerprint),
    });
    store.write_json(FILE, &announcements)
}

/// Notes that the conversation's tool has finished. The store must be locked.
pub fn withdraw(store: &Store, conversation: &str) -> Result<()> {
    let mut announcements = read(store);
    let count = announcements.len();
    announcements.retain(|other| other.conversation != conversation);
    if announcements.len() == count {
        return Ok(());
    }
    store.write_json(FILE, &announcements)
}

fn read(store: &Store) -> Vec<Announcement> {
    let mut announcements: Vec<Announcement> = store.read_json(FILE).unwrap_or_default();
    announcements.retain(|announcement| Timestamp::now() < announcement.until);
    announcements
}

/// Tools change line ends and indentation in ways that a hook does not predict.
fn fingerprint(content: &[u8]) -> Digest {
    let mut content = content.to_vec();
    content.retain(|byte| !byte.is_ascii_whitespace());
    Digest::of(&content)
}

/// Names the agent in each planned entry for a write, if only one can have made that write.
pub(super) fn name_in(plan: &mut Plan, store: &Store, policy: &Policy) {
    if !plan.entries.iter().any(may_be_an_agents) {
        return;
    }
    let announcements = read(store);
    if announcements.is_empty() {
        return;
    }
    for entry in plan
        .entries
        .iter_mut()
        .filter(|entry| may_be_an_agents(entry))
    {
        let digest = entry.version.map(|version| version.digest);
        let kept = plan.keep.iter().find(|kept| Some(kept.digest) == digest);
        let content = kept.and_then(|kept| kept.bytes.as_deref()).map(fingerprint);
        let with = |content| {
            let fitting = announcements
                .iter()
                .filter(|other| other.content == content);
            fitting.collect::<Vec<_>>()
        };
        let mut candidates = with(content);
        if candidates.is_empty() {
            candidates = with(None);
        }
        let [only] = candidates[..] else {
            continue;
        };
        entry.writer = Some(only.writer.clone());
        // This only warns, even if the rule is set to reject. That a shell command made the write
        // is likely but not certain, and the orchestrator's own work must never be undone.
        if only.writer.subagent.is_some() && policy.level(Rule::SubagentWrite) != Level::Off {
            entry.warnings.push(Violation::subagent_write());
        }
    }
}

fn may_be_an_agents(entry: &Entry) -> bool {
    use Event::{Accepted, Adopted, Advanced, Applied, Observed, Rejected};
    !entry.by_git
        && matches!(
            entry.event,
            Accepted | Rejected | Adopted | Observed | Applied | Advanced
        )
}
