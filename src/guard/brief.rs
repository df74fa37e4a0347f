//! Gathers what `brief` reports: the last good version, the files that it names, and work that it lacks.

use std::{path::Path, sync::Arc, time::Duration};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Guard, inspect};
use crate::{
    document::Document,
    error::Result,
    history::{Entry, EntryId, Event, Mode},
    policy::{Policy, Rule},
    report::{Audience, brief::Brief},
};

/// No more names than this are looked up on the disk.
const MOST_FILES: usize = 5000;

pub struct Briefing {
    pub brief: Brief,
    pub text: String,
    pub document: Arc<Document>,
    /// Why the file does not hold the last good version, if it does not.
    pub problem: Option<String>,
    /// A rejected write whose work the file still lacks.
    pub unsaved: Option<EntryId>,
}

impl Guard {
    pub fn brief(&mut self, audience: &Audience, writer_timeout: Duration) -> Result<Briefing> {
        let problem = match self.settle(writer_timeout) {
            Ok(mut turn) if turn.state.mode == Mode::Dormant || !turn.holds_baseline() => Some(
                turn.current()
                    .map_or_else(|error| error.message, |_| "the file has changed".into()),
            ),
            settled => settled.err().map(|error| error.message),
        };
        let (guarded, policy) = (&self.guarded, self.guarded.policy()?);
        let store = guarded.history()?;
        let document = inspect::last_good(&store)?
            .ok_or_else(|| guarded.no_history())?
            .document;

        let journal = store.journal()?;
        let recent: Vec<_> = journal.newest_first().take(inspect::RECENT).collect();
        let lacks_work =
            |entry: &Entry| inspect::unsaved(guarded, &store, entry, Some(&document.value)).any;
        let brief = Brief::of(
            &policy,
            &document.value,
            missing_files(&policy, &document.value, &guarded.root),
        );
        let mut rejections = inspect::recent_rejections(&journal);
        rejections.retain(|rejection| !recent.iter().any(|later| later.recovers(rejection)));
        let text = brief.describe(&rejections, problem.as_deref(), audience);
        Ok(Briefing {
            unsaved: unsaved(&recent, lacks_work),
            brief,
            text,
            document,
            problem,
        })
    }
}

/// `recent` is newest first. A person's recovery or restart settles all that came before it.
fn unsaved(recent: &[Entry], lacks_work: impl Fn(&Entry) -> bool) -> Option<EntryId> {
    let settles = |entry: &Entry| {
        matches!(
            entry.event,
            Event::Restored
                | Event::Overruled
                | Event::Restarted
                | Event::Baseline
                | Event::Adopted
        )
    };
    let mut saved_since = false;
    for entry in recent.iter().take_while(|entry| !settles(entry)) {
        saved_since |= entry.is_good();
        if entry.event != Event::Rejected {
            continue;
        }
        // A write that only lost things meant nothing that the file lacks.
        let only_lost = entry.violations.iter().all(|reason| {
            matches!(
                reason.rule,
                Rule::FieldRemoved | Rule::FileDeleted | Rule::EntryRemoved | Rule::RecordRemoved
            )
        });
        let is_fresh =
            Timestamp::now().duration_since(entry.latest_time()) < SignedDuration::from_hours(6);
        if (!saved_since && !only_lost) || ((is_fresh || !saved_since) && lacks_work(entry)) {
            return Some(entry.id);
        }
    }
    None
}

fn missing_files(policy: &Policy, root: &Value, workspace: &Path) -> Vec<Value> {
    let Some(fields) = &policy.brief else {
        return Vec::new();
    };
    let under = fields
        .files_under
        .iter()
        .filter_map(|pattern| root.pointer(pattern.as_str())?.as_str());
    let folders: Vec<_> = under
        .map(|folder| workspace.join(folder))
        .chain([workspace.to_owned()])
        .collect();
    let named = fields
        .files
        .iter()
        .flat_map(|pattern| pattern.select(root))
        .filter_map(|(_, files)| files.as_array())
        .flatten();
    let is_missing = |name: &str| {
        !name.contains('*')
            && !folders
                .iter()
                .any(|folder| folder.join(name.replace('\\', "/")).exists())
    };
    named
        .take(MOST_FILES)
        .filter(|name| name.as_str().is_some_and(is_missing))
        .cloned()
        .collect()
}
