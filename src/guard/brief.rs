//! Gathers what `brief` reports: the last good version, the files that it names, and work that it
//! lacks.

use std::{path::Path, sync::Arc, time::Duration};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Guard, inspect, missing, versions};
use crate::{
    document::{Document, Node},
    error::{Error, Hint, Result},
    history::{EntryId, Mode},
    policy::Policy,
    report::{Audience, brief::Brief},
};

/// No more names than this are looked up on the disk.
const MOST_FILES: usize = 5000;
/// Older missing work does not hold up a pause, once a good write has followed it.
const RECENT_WORK: SignedDuration = SignedDuration::from_hours(6);

pub struct Briefing {
    pub brief: Brief,
    pub text: String,
    pub document: Arc<Document>,
    pub policy: Arc<Policy>,
    /// Why the file does not hold the last good version, if it does not.
    pub problem: Option<Error>,
    /// An entry whose work the file still lacks.
    pub unsaved: Option<EntryId>,
}

impl Guard {
    pub fn brief(&mut self, audience: &Audience, writer_timeout: Duration) -> Result<Briefing> {
        let problem = self.problem(writer_timeout).unwrap_or_else(Some);
        let store = self.guarded.history()?;
        let good = versions::last_good(&store)?.ok_or_else(|| self.guarded.no_history())?;
        let unkept = problem
            .as_ref()
            .and_then(|_| inspect::unkept_version(&self.guarded, &good.document));
        let shown = if unkept.is_some() {
            "what the file holds, which has no backup yet"
        } else {
            "the last good version"
        };
        let (document, journal) = (unkept.map_or(good.document, Arc::new), store.journal()?);
        let policy = self.guarded.policy(Some(&document))?;

        let missing = missing::all(&policy, &store, &document);
        let mut recent = missing.iter().rev().filter(|work| {
            work.entry >= good.version.id
                || Timestamp::now().duration_since(work.time) < RECENT_WORK
        });
        let unsaved =
            missing::latest_refused_change(&journal).or(recent.next().map(|work| work.entry));
        let missing_files = missing_files(&policy, document.root(), &self.guarded.root);
        let brief = Brief::of(&policy, &document, missing_files, missing);
        let text = brief.describe(
            &inspect::open_rejections(&journal),
            problem.as_ref().map(|problem| (&*problem.message, shown)),
            audience,
        );
        Ok(Briefing {
            brief,
            text,
            document,
            policy,
            problem,
            unsaved,
        })
    }

    /// Settles the file, and says why it does not hold the last good version, if it does not.
    fn problem(&mut self, writer_timeout: Duration) -> Result<Option<Error>> {
        let reconciled = self.settle(writer_timeout)?;
        let (seen, end) = (
            self.describe(&reconciled.store, &reconciled.disk),
            reconciled.end(),
        );
        let mut problem = None;
        if end.state.mode == Mode::Dormant || !seen.holds_baseline(end) {
            let current = super::commands::document_in_file(&self.guarded, end, &seen);
            let changed = || Error::new("the file has changed", Hint::default());
            problem = Some(current.err().unwrap_or_else(changed));
        }
        self.release(reconciled);
        Ok(problem)
    }
}

fn missing_files(policy: &Policy, root: Node, workspace: &Path) -> Vec<Value> {
    let Some(fields) = &policy.brief else {
        return Vec::new();
    };
    let under = fields
        .files_under
        .iter()
        .filter_map(|pattern| root.pointer(pattern.as_str())?.as_str());
    let folders: Vec<_> = under
        .map(|folder| workspace.join(&*folder))
        .chain([workspace.to_owned()])
        .collect();
    let mut names = Vec::new();
    if let Some(pattern) = &fields.files {
        pattern.for_each_match(root, &mut |_, files| {
            names.extend(
                files
                    .entries()
                    .filter_map(Node::as_str)
                    .take(MOST_FILES - names.len()),
            );
        });
    }
    let is_missing = |name: &str| {
        !name.contains('*')
            && !folders
                .iter()
                .any(|folder| folder.join(name.replace('\\', "/")).exists())
    };
    names
        .into_iter()
        .filter(|name| is_missing(name))
        .map(Value::from)
        .collect()
}
