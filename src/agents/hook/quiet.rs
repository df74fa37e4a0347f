//! Lets a hook skip a workspace in which nothing has happened. Most tool calls have nothing to do
//! with a guarded file, and checking one takes its configuration, its store and its lock.
//!
//! So a hook that finds all in order leaves a note with a hash of what `stat` says of the files,
//! their stores and their folders. While that hash holds, another check would find the same.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{before, call::Call, shell};
use crate::{
    agents::contract::Moment,
    document::hash,
    git::Repository,
    os::stat,
    store::{Store, key, read_json, write_json},
    workspace::{
        GuardedFile, Workspace,
        home::{Home, QUIET},
        outside, resolve,
    },
};

const MOST_CONVERSATIONS: usize = 16;

#[derive(Default, Serialize, Deserialize)]
struct Note {
    /// The names of the guarded files, without their folders.
    names: Vec<String>,
    paths: Vec<PathBuf>,
    hash: u64,
    /// Those that have been told all there is.
    conversations: Vec<String>,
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
    let effects = call.effects();
    let is_reached = |path: &PathBuf| effects.iter().any(|effect| effect.on(path).is_some());
    roots.iter().all(|root| {
        Note::read(home, root).is_some_and(|note| {
            note.conversations.contains(&call.conversation())
                && !note.names.iter().any(|name| concerns(call, name))
                && !note.paths.iter().any(is_reached)
                && summarise(&note.paths).0 == note.hash
        })
    })
}

/// Call this once every file of the workspace is in order, and the conversation has been told all.
/// `began` is a time before the workspace was first read. A failure costs only the next hook's time.
pub fn remember(
    home: &Home,
    call: &Call,
    workspace: &Workspace,
    files: &[GuardedFile],
    began: Timestamp,
) {
    // On a network mount, `stat` may answer from a cache.
    if call.moment != Moment::After || stat::why_no_events(&workspace.root).is_some() {
        return;
    }
    let paths = paths_that_matter(home, workspace, files);
    let (hash, last_change) = summarise(&paths);
    if last_change > began - stat::SETTLING_TIME {
        return;
    }
    let former = Note::read(home, &workspace.root).filter(|note| note.hash == hash);
    let mut conversations = former.unwrap_or_default().conversations;
    if conversations.contains(&call.conversation()) {
        return;
    }
    conversations.insert(0, call.conversation());
    conversations.truncate(MOST_CONVERSATIONS);
    let mut names: Vec<_> = files.iter().map(|guarded| name_of(&guarded.path)).collect();
    names.sort();
    names.dedup();
    let note = Note {
        names,
        paths,
        hash,
        conversations,
    };
    if let Ok(folder) = home.store_root.make(QUIET) {
        write_json(&folder, &key(&workspace.root), &note).ok();
    }
}

impl Note {
    fn read(home: &Home, root: &Path) -> Option<Self> {
        read_json(&home.store_root.open(QUIET).ok()?, &key(root))
    }
}

fn is_about_a_tool(call: &Call) -> bool {
    matches!(
        call.moment,
        Moment::Before | Moment::After | Moment::AfterUnheard
    )
}

fn concerns(call: &Call, name: &str) -> bool {
    let is_edited = call.edits.iter().any(|(path, _)| name_of(path) == name);
    let mut words = call
        .command
        .iter()
        .flat_map(|command| command.split(['/', ' ', '"', '\'', ';', '\n']));
    let may_be_read = call.paths.iter().any(|path| path.ends_with(name))
        || words.any(|word| word.contains('*') && shell::fits(word, name));
    is_edited || may_be_read || before::may_write(call, name)
}

fn name_of(file: &Path) -> String {
    file.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// A file that comes or goes shows in its folder.
fn paths_that_matter(home: &Home, workspace: &Workspace, files: &[GuardedFile]) -> Vec<PathBuf> {
    let mut paths = workspace.awaited_folders();
    paths.extend([
        workspace.root.clone(),
        workspace.approval_path(),
        workspace.approval_folder(),
        home.registry(),
    ]);
    paths.extend(workspace.original_approval_path());
    for guarded in files {
        paths.extend([guarded.path.clone(), guarded.folder().to_owned()]);
        paths.extend(Store::paths_that_change(&guarded.store_root, &guarded.path));
        if let Some(repository) = Repository::holding(guarded.folder()) {
            let locks = repository.locks();
            paths.extend(
                locks
                    .iter()
                    .filter_map(|lock| lock.parent())
                    .map(Path::to_owned),
            );
        }
    }
    paths.sort();
    paths.dedup();
    paths
}

/// A hash of how the paths stand, and when any of them last changed. Another release may have other
/// presets, so its hash differs.
fn summarise(paths: &[PathBuf]) -> (u64, Timestamp) {
    let mut all = hash(env!("CARGO_PKG_VERSION"));
    let mut last_change = Timestamp::default();
    for path in paths {
        let standing = path.metadata().ok().map(|found| {
            last_change = last_change.max(stat::changed(&found));
            (stat::signature(&found), stat::changed(&found))
        });
        all = hash((all, standing));
    }
    (all, last_change)
}
