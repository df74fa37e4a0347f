//! Lets a hook pass over the files to which nothing has happened. Most tool calls have nothing to do
//! with a guarded file, and checking one takes its configuration, its store and its lock.
//!
//! So a hook leaves a note with a stamp for each file that it found in order: a hash of what `stat`
//! says of the file and its journal. While that holds, another check would find the same. If the
//! workspace's folders and git's are unchanged too, the hook does not even read the configuration.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    call::Call,
    mentions::{Mentions, name_of},
    shell::FileName,
};
use crate::{
    agents::contract::Moment,
    document::hash,
    guard,
    os::{parallel, stat},
    store::{QUIET, Store, key, read_json, write_json},
    workspace::{GuardedFile, Workspace, home::Home, outside, resolve},
};

const MOST_CONVERSATIONS: usize = 64;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Note {
    files: Vec<NotedFile>,
    /// A file that comes or goes shows in one of these.
    folders: Stamped,
    git_folders: Stamped,
    ignores_case: bool,
    /// It goes up whenever a file gets a new stamp.
    round: u64,
    /// The round up to which each has been told all there is.
    conversations: Vec<(String, u64)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct NotedFile {
    /// The file, and then its journal.
    stamped: Stamped,
    round: u64,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Stamped {
    paths: Vec<PathBuf>,
    stamp: Option<u64>,
}

impl Stamped {
    /// It has no stamp if a path has changed since `time`, or so shortly before that it could change again unseen.
    fn at(time: Timestamp, paths: Vec<PathBuf>) -> Self {
        Self {
            stamp: stamp(&paths, time),
            paths,
        }
    }

    fn holds(&self) -> bool {
        self.stamp.is_some() && stamp(&self.paths, Timestamp::MAX) == self.stamp
    }
}

/// Another release may have other presets, so its stamps differ.
fn stamp(paths: &[PathBuf], time: Timestamp) -> Option<u64> {
    paths
        .iter()
        .try_fold(hash(env!("CARGO_PKG_VERSION")), |all, path| {
            let standing = path
                .metadata()
                .ok()
                .map(|it| (stat::signature(&it), stat::changed_or_renamed(path, &it)));
            let is_settled = standing.is_none_or(|(_, changed)| stat::is_settled(changed, time));
            is_settled.then(|| hash((all, standing)))
        })
}

impl Note {
    fn read(home: &Home, root: &Path) -> Option<Self> {
        read_json(&home.store_root.open(QUIET).ok()?, &key(root))
    }

    /// Nothing unless the call is about a tool, since the other moments are about every file.
    fn round_of(&self, call: &Call) -> Option<u64> {
        let name = call.conversation();
        let (_, round) = self
            .conversations
            .iter()
            .find(|(other, _)| *other == name)?;
        is_about_a_tool(call).then_some(*round)
    }

    fn is_quiet(&self, call: &Call, mentions: &Mentions) -> bool {
        let round = self.round_of(call);
        let edited = Vec::from_iter(call.edits.iter().map(|(path, _)| name_of(path)));
        let is_left_alone = |file: &NotedFile| {
            let paths = file.stamped.paths.first();
            let name = paths.map(|path| FileName {
                path,
                ignores_case: self.ignores_case,
            });
            Some(file.round) <= round
                && name.is_some_and(|it| !edited.contains(&name_of(it.path)) && !mentions.has(it))
        };
        round.is_some()
            && self.git_folders.holds()
            && self.files.iter().all(is_left_alone)
            && self.folders.holds()
            && self.files.iter().all(|file| file.stamped.holds())
    }
}

fn is_about_a_tool(call: &Call) -> bool {
    matches!(
        call.moment,
        Moment::Before | Moment::After | Moment::AfterUnheard
    )
}

/// Whether the call can be answered with nothing, and without a look at any file.
pub fn can_skip(home: &Home, call: &Call) -> bool {
    if !is_about_a_tool(call) {
        return false;
    }
    let edited: Vec<_> = call.edits.iter().map(|(path, _)| resolve(path)).collect();
    // `watch FILE` guards a file that no workspace lists.
    let has_store = |file: &PathBuf| Store::path_for(&home.store_root, file).exists();
    let is_link = call.edits.iter().any(|(path, _)| path.is_symlink());
    if is_link
        || edited
            .iter()
            .any(|file| has_store(file) || outside::project_of(home, file).is_some())
    {
        return false;
    }
    let folders = call.folders.iter().map(|folder| resolve(folder));
    let mut roots: Vec<_> = folders
        .chain(
            edited
                .iter()
                .filter_map(|file| file.parent().map(Path::to_owned)),
        )
        .filter_map(|folder| Workspace::find_root(home, &folder))
        .collect();
    roots.dedup();
    let mentions = Mentions::of(call);
    let is_quiet =
        |root: &PathBuf| Note::read(home, root).is_some_and(|it| it.is_quiet(call, &mentions));
    roots.iter().all(is_quiet)
}

/// One workspace during one call of a hook.
pub struct Survey {
    pub workspace: Workspace,
    pub files: Vec<GuardedFile>,
    awaited_folders: Vec<PathBuf>,
    /// From before the workspace was first read.
    began: Timestamp,
    former: Note,
    /// What the note says of each file, if that still holds.
    unchanged: Vec<Option<NotedFile>>,
}

impl Survey {
    pub fn take(home: &Home, workspace: Workspace, began: Timestamp) -> Self {
        let (files, awaited_folders) = workspace.files_and_folders();
        let former = Note::read(home, &workspace.root).unwrap_or_default();
        let noted = former
            .files
            .iter()
            .map(|it| (it.stamped.paths.as_slice(), it));
        let noted = HashMap::<_, _>::from_iter(noted);
        let unchanged = parallel::map(&files, |guarded| {
            let noted = *noted.get(paths_of(guarded).as_slice())?;
            noted.stamped.holds().then(|| noted.clone())
        });
        Self {
            workspace,
            files,
            awaited_folders,
            began,
            former,
            unchanged,
        }
    }

    /// Those that have changed, have news for this conversation, or are named by the call.
    pub fn files_to_check<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a GuardedFile> {
        let (round, mentions) = (self.former.round_of(call), Mentions::of(call));
        let files = self.files.iter().zip(&self.unchanged);
        let due = files.filter(move |(guarded, noted)| {
            noted.as_ref().is_none_or(|it| Some(it.round) > round)
                || mentions.has(FileName::of(guarded))
        });
        due.map(|(guarded, _)| guarded)
    }

    /// `checked` says of each file that was checked whether it is in order. A failure costs only the next hook's time.
    pub fn remember(&self, home: &Home, call: &Call, checked: &HashMap<&Path, bool>) {
        // On a network mount, `stat` may answer from a cache.
        if stat::why_no_events(&self.workspace.root).is_some() {
            return;
        }
        let mut note = Note {
            folders: Stamped::at(self.began, self.folders(home)),
            git_folders: self.note_git(checked),
            ignores_case: self.files.iter().any(|guarded| guarded.ignores_case),
            round: self.former.round,
            conversations: self.former.conversations.clone(),
            files: Vec::new(),
        };
        for (guarded, unchanged) in self.files.iter().zip(&self.unchanged) {
            let is_in_order = checked.get(&*guarded.path) != Some(&false);
            let noted = unchanged
                .clone()
                .filter(|_| is_in_order)
                .unwrap_or_else(|| {
                    let mut stamped = Stamped::at(self.began, paths_of(guarded).into());
                    stamped.stamp.take_if(|_| !is_in_order);
                    let round = stamped.stamp.map_or(0, |_| self.former.round + 1);
                    note.round = note.round.max(round);
                    NotedFile { stamped, round }
                });
            note.files.push(noted);
        }
        let told = (call.conversation(), note.round);
        let is_told = matches!(call.moment, Moment::After | Moment::Start | Moment::Request);
        if is_told && !note.conversations.contains(&told) {
            note.conversations.retain(|(name, _)| *name != told.0);
            note.conversations.insert(0, told);
            note.conversations.truncate(MOST_CONVERSATIONS);
        }
        if let Some(Ok(folder)) = (note != self.former).then(|| home.store_root.make(QUIET)) {
            write_json(&folder, &key(&self.workspace.root), &note).ok();
        }
    }

    /// If git has run, the files that were passed over must learn where it stands now.
    fn note_git(&self, checked: &HashMap<&Path, bool>) -> Stamped {
        let repositories = guard::by_repository(&self.files);
        let locks = repositories
            .iter()
            .flat_map(|(repository, _)| repository.locks());
        let folders = locks.filter_map(|lock| Some(lock.parent()?.to_owned()));
        let mut stamped = Stamped::at(self.began, folders.collect());
        if stamped.stamp.is_some() && stamped == self.former.git_folders {
            return stamped;
        }
        for (repository, mut files) in repositories {
            files.retain(|guarded| !checked.contains_key(&*guarded.path));
            let is_noted = guard::note_unchanged(&repository, &files, self.began);
            stamped.stamp.take_if(|_| !is_noted);
        }
        stamped
    }

    fn folders(&self, home: &Home) -> Vec<PathBuf> {
        let workspace = &self.workspace;
        let mut paths = self.awaited_folders.clone();
        paths.extend([
            workspace.root.clone(),
            workspace.approval_path(),
            workspace.approval_folder(),
            home.registry(),
        ]);
        paths.extend(workspace.original_approval_path());
        paths.extend(self.files.iter().map(|guarded| guarded.folder().to_owned()));
        paths.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        paths.dedup_by(|one, other| one.as_os_str() == other.as_os_str());
        paths
    }
}

fn paths_of(guarded: &GuardedFile) -> [PathBuf; 2] {
    [
        guarded.path.clone(),
        Store::journal_path(&guarded.store_root, &guarded.path),
    ]
}
