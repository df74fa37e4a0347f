//! Knows which agent made a write. A hook announces a tool that may write the file, and whoever
//! judges the write, which may be the daemon, puts that agent's name in the entry. The
//! announcement also says which version that agent last read.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    decide::{Plan, Write},
    document::Digest,
    error::Result,
    history::{Entry, EntryId, Event, Version, Writer},
    policy::{Level, Policy, Rule},
    rules::{Violation, is_left_to_subagents},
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
    /// The version that the conversation last read, if the tool may save a whole copy.
    read: Option<Version>,
    /// The journal's last entry at the time.
    after: Option<EntryId>,
}

/// Notes that a conversation's tool is about to run. The store must be locked.
pub fn announce(
    store: &Store,
    conversation: &str,
    writer: &Writer,
    content: Option<&[u8]>,
    read: Option<Version>,
) -> Result<()> {
    let lifetime = if content.is_some() {
        LIFETIME_WITH_CONTENT
    } else {
        LIFETIME
    };
    let mut announcements = announcements(store);
    announcements.retain(|other| other.conversation != conversation);
    announcements.push(Announcement {
        conversation: conversation.to_owned(),
        writer: writer.clone(),
        until: Timestamp::now() + lifetime,
        content: content.map(fingerprint),
        read,
        after: Some(store.journal()?.end().id),
    });
    store.write_note(FILE, &announcements)
}

/// Notes that the conversation's tool has finished, and returns the journal's last entry from before
/// it ran, if it was announced. The store must be locked.
pub fn withdraw(store: &Store, conversation: &str) -> Result<Option<EntryId>> {
    let mut announcements = announcements(store);
    let Some(place) = announcements
        .iter()
        .position(|other| other.conversation == conversation)
    else {
        return Ok(None);
    };
    let withdrawn = announcements.remove(place);
    store.write_note(FILE, &announcements)?;
    Ok(withdrawn.after)
}

fn announcements(store: &Store) -> Vec<Announcement> {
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

/// The announcement of these bytes, or else that of a tool whose bytes are not known, if only one fits.
fn announcement_of<'a>(
    announcements: &'a [Announcement],
    bytes: Option<&[u8]>,
) -> Option<&'a Announcement> {
    let content = bytes.filter(|_| !announcements.is_empty()).map(fingerprint);
    let is_announced = announcements.iter().any(|other| other.content == content);
    let content = content.filter(|_| is_announced);
    let mut fitting = announcements
        .iter()
        .filter(|other| other.content == content);
    fitting.next().filter(|_| fitting.next().is_none())
}

/// The version that the write's author last read, if that is known, and whether a hook saw the write's
/// text beforehand.
pub(super) fn about(store: &Store, write: &Write) -> (Option<Version>, bool) {
    let announcements = announcements(store);
    let announcement = announcement_of(&announcements, write.bytes.as_deref());
    announcement.map_or((None, false), |it| (it.read, it.content.is_some()))
}

/// Names the agent in each planned entry for a write, if only one can have made that write.
pub(super) fn name_in(plan: &mut Plan, store: &Store, policy: &Policy) {
    if !plan.entries.iter().any(may_be_an_agents) {
        return;
    }
    let announcements = announcements(store);
    for entry in plan
        .entries
        .iter_mut()
        .filter(|entry| may_be_an_agents(entry))
    {
        let digest = entry.version.map(|version| version.digest);
        let kept = plan.keep.iter().find(|kept| Some(kept.digest) == digest);
        let bytes = kept.and_then(|kept| kept.bytes.as_deref());
        let Some(only) = announcement_of(&announcements, bytes) else {
            continue;
        };
        entry.writer = Some(only.writer.clone());
        // This only warns, even if the rule is set to reject. That a shell command made the write
        // is likely but not certain, and the orchestrator's own work must never be undone.
        let is_a_write = !matches!(entry.event, Event::Baseline | Event::Dormant);
        let is_allowed = || {
            let old = store.document(entry.previous_digest()?)?;
            Some(is_left_to_subagents(policy, &old, bytes?))
        };
        if is_a_write
            && only.writer.subagent.is_some()
            && policy.level(Rule::SubagentWrite) != Level::Off
            && is_allowed() != Some(true)
        {
            entry.warnings.push(Violation::subagent_write());
        }
    }
    // What a repair keeps is the work of the write before it.
    if let [.., write, repair] = &mut plan.entries[..]
        && repair.event == Event::Repaired
    {
        repair.writer = write.writer.clone();
    }
}

fn may_be_an_agents(entry: &Entry) -> bool {
    use Event::{Accepted, Adopted, Advanced, Applied, Baseline, Dormant, Observed, Rejected};
    !entry.by_git
        && matches!(
            entry.event,
            Accepted | Rejected | Adopted | Observed | Applied | Advanced | Baseline | Dormant
        )
}
