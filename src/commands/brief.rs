//! Gathers what `brief` reports: the last good version, the files that it names, and work that it
//! lacks.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::Duration,
};

use serde_json::Value;

use crate::{
    document::{Document, Node},
    error::{Error, ErrorKind, Hint, Result},
    guard::{self, Guard, Situation},
    history::{Backup, Entry, EntryId, Mode},
    inspect,
    losses::Losses,
    policy::Policy,
    report::{Audience, brief::Brief, missing::Missing, status::Work},
};

/// No more names than this are looked up on the disk.
const MOST_FILES: usize = 5000;

pub struct Briefing {
    pub missing: Missing,
    pub work: Work,
    pub document: Arc<Document>,
    pub policy: Arc<Policy>,
    /// Why the file does not hold the last good version, if it does not.
    pub problem: Option<Error>,
    /// An entry whose work the file still lacks.
    pub unsaved: Option<EntryId>,
    /// Whether it is gone with no work missing, as when it was archived.
    pub is_put_away: bool,
    /// Which version it is about, if the file does not hold that.
    shown: &'static str,
    rejections: Vec<Entry>,
    workspace: PathBuf,
    /// Most files of a large workspace are only counted, and never need it.
    brief: OnceLock<Brief>,
}

impl Briefing {
    pub fn brief(&self) -> &Brief {
        self.brief.get_or_init(|| {
            let files = missing_files(&self.policy, self.document.root(), &self.workspace);
            Brief::of(&self.policy, &self.document, files, self.missing.clone())
        })
    }

    /// `open` is a file of the workspace that has open tasks.
    pub fn text(&self, audience: &Audience, open: Option<&String>) -> String {
        let warning = self
            .problem
            .as_ref()
            .map(|problem| (&*problem.message, self.shown));
        self.brief()
            .describe(&self.rejections, warning, open, audience)
    }
}

pub fn gather(guard: &mut Guard, writer_timeout: Duration) -> Result<Briefing> {
    let guarded = guard.guarded.clone();
    let (mut unkept, mut is_dormant, mut baseline) = (None, false, None);
    let problem;
    let mut note = |situation: &Situation| {
        is_dormant = situation.end().state.mode == Mode::Dormant;
        let changed = || Error::new("the file has changed", Hint::default());
        (is_dormant || !situation.holds_baseline())
            .then(|| situation.current().err().unwrap_or_else(changed))
    };
    match guard.situation(writer_timeout) {
        Ok(situation) => {
            problem = note(&situation);
            baseline = situation.seen.baseline.clone();
            guard.finish(situation);
        }
        // In a sandbox, a dry run says as much.
        Err(error) if error.kind == ErrorKind::ReadOnly => {
            unkept = guard::assess(&guarded)
                .ok()
                .filter(Situation::needs_no_change);
            problem = unkept.as_ref().map_or(Some(error), note);
        }
        Err(error) => {
            // With a full store, the file may be the only copy of a valid write.
            let assessed = error
                .is_io()
                .then(|| guard::assess(&guarded).ok())
                .flatten();
            unkept = assessed.filter(|assessed| {
                !assessed.is_out_of_order()
                    && assessed.settled_by.iter().any(|entry| entry.is_good())
            });
            problem = Some(error);
        }
    }
    let shown = match unkept.as_ref().filter(|_| !is_dormant) {
        Some(_) => "what the file holds, which has no backup yet",
        None => "the last good version",
    };
    let committed = guarded.history()?;
    let store = unkept.as_ref().map_or(&committed, Situation::store);
    let good = baseline.map_or_else(|| store.last_good(), |good| Ok(Some(good)))?;
    let Backup { version, document } = good.ok_or_else(|| guarded.no_history())?;
    let policy = guarded.policy(Some(&document))?;

    let losses = Losses::read(&guarded, store)?;
    let missing = losses.missing();
    let unsaved = losses
        .refused_change()
        .or(missing.newest().map(|work| work.entry));
    let is_put_away = is_dormant && missing.is_empty() && !guarded.path.exists();
    let entry = store.journal()?.find(version.id);
    Ok(Briefing {
        missing,
        workspace: guarded.root.clone(),
        brief: OnceLock::new(),
        work: inspect::work(&policy, &document, entry.as_ref()),
        shown,
        rejections: losses.recent_rejections(),
        document,
        policy,
        problem,
        unsaved,
        is_put_away,
    })
}

fn missing_files(policy: &Policy, root: Node, workspace: &Path) -> Vec<Value> {
    let Some(fields) = &policy.brief else {
        return Vec::new();
    };
    let patterns = fields.files_under.iter();
    let under = patterns.filter_map(|pattern| root.pointer(pattern.as_str())?.as_str());
    let mut folders: Vec<_> = under.map(|folder| workspace.join(&*folder)).collect();
    folders.push(workspace.to_owned());
    let mut names = Vec::new();
    if let Some(pattern) = &fields.files {
        pattern.for_each_match(root, &mut |_, files| {
            let named = files.entries().filter_map(Node::as_str);
            names.extend(named.take(MOST_FILES - names.len()));
        });
    }
    names.retain(|name| {
        let path = name.replace('\\', "/");
        !name.contains('*') && !folders.iter().any(|folder| folder.join(&path).exists())
    });
    names.into_iter().map(Value::from).collect()
}
