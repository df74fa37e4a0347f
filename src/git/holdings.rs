//! Reads what git holds for any number of paths: their commits, and their latest versions.

use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;

use super::{GitError, Inquiry, Position, inquiry::words, reflog::Reflog};
use crate::document::MAX_BYTES;

/// The part of a question's time for searching the history, which in a huge repository is cut off.
const SEARCH_DEADLINE: Duration = Duration::from_secs(1);
const MOST_COMMITS: usize = 500;
/// A path's versions are read until there are this many, or two of them take this much memory.
const MOST_VERSIONS: usize = 24;
const MOST_VERSION_BYTES: u64 = 4 << 20;
/// Further paths are left out once the versions take this much.
const MOST_BYTES: u64 = 16 << 20;

/// What a guard wants to know. The files of one checkout all want the same.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// The position at the last look.
    pub before: Option<&'a Position>,
    /// Whether to read older versions too.
    pub wants_history: bool,
}

pub struct Holdings {
    /// As the index spells it.
    pub(super) name: String,
    pub(super) position: Position,
    pub(super) reflog: Arc<Reflog>,
    /// The newest that changed the path, on any branch or in any stash or reflog.
    pub(super) commits: Vec<Commit>,
    /// Its blobs in HEAD, and in the commit that was last checked out.
    pub(super) in_commits: Vec<String>,
    /// By their blobs. The one in the index comes first.
    pub(super) versions: Vec<(String, Bytes)>,
    /// Whether git may change more than its line endings as it stores it.
    is_converted: bool,
    /// The parts of the question that shaped it.
    asked: (Option<String>, bool),
}

pub(super) struct Commit {
    pub id: String,
    pub seconds: i64,
    pub blob: String,
}

/// By each name's key.
type Commits = HashMap<String, Vec<Commit>>;

impl Question<'_> {
    fn shape(self) -> (Option<String>, bool) {
        (
            self.before.and_then(|it| it.head.clone()),
            self.wants_history,
        )
    }
}

impl Holdings {
    pub fn answers(&self, question: Question) -> bool {
        self.asked == question.shape()
    }

    /// False only if the versions show that neither the index nor a commit has these bytes.
    pub(super) fn may_include(&self, bytes: &[u8]) -> bool {
        let is_kept = |byte: &&u8| **byte != b'\r';
        let may_match = |blob: &String| {
            let version = self.versions.iter().find(|(id, _)| id == blob);
            version.is_none_or(|(_, it)| it.iter().filter(is_kept).eq(bytes.iter().filter(is_kept)))
        };
        let committed = self.commits.iter().map(|commit| &commit.blob);
        self.is_converted || self.position.index.iter().chain(committed).any(may_match)
    }

    /// The blobs to read, the likeliest first.
    fn blobs(&self, wants_history: bool) -> impl Iterator<Item = &String> {
        let Position {
            index,
            merged,
            sides,
            ..
        } = &self.position;
        let older = self.commits.iter().map(|commit| &commit.blob);
        let older = older.filter(move |_| wants_history);
        let all = index
            .iter()
            .chain(merged)
            .chain(&self.in_commits)
            .chain(sides)
            .chain(older);
        let mut seen = HashSet::new();
        all.filter(move |blob| seen.insert(*blob))
            .take(MOST_VERSIONS)
    }
}

impl Inquiry<'_> {
    /// For the first name, and for as many of the next ones as fit in memory.
    pub fn holdings(
        &self,
        names: &[String],
        question: Question,
    ) -> Result<Vec<Holdings>, GitError> {
        let (names, positions): (Vec<_>, Vec<_>) =
            self.names_and_positions(names)?.into_iter().unzip();
        let reflog = Arc::new(Reflog::read(self));
        let (mut commits, is_cut_off) = self.commits(&names);
        // Once the work tree has been staged, the index no longer shows what git checked out.
        let head = positions.first().and_then(|position| position.head.clone());
        let checked_out = reflog.moves_since(question.before).checked_out;
        let spelt = words(&names);
        if is_cut_off {
            let former = question.before.and_then(|it| it.head.as_deref());
            for commit in [checked_out, former, head.as_deref()].into_iter().flatten() {
                self.add_unfound(&mut commits, commit, &spelt)?;
            }
        }
        let in_head = self.blobs_in(head.as_deref(), &spelt)?;
        let checked_out = self.blobs_in(
            checked_out.filter(|it| Some(*it) != head.as_deref()),
            &spelt,
        )?;
        let converted = self.converted(&names)?;
        let holding =
            |((name, position), (in_head, checked_out)): ((String, _), (Option<_>, _))| Holdings {
                commits: commits.remove(&self.key(&name)).unwrap_or_default(),
                in_commits: in_head.into_iter().chain(checked_out).collect(),
                reflog: reflog.clone(),
                versions: Vec::new(),
                is_converted: converted.contains(&name),
                asked: question.shape(),
                name,
                position,
            };
        let paths = names
            .into_iter()
            .zip(positions)
            .zip(in_head.into_iter().zip(checked_out));
        let mut all = Vec::from_iter(paths.map(holding));
        self.read_versions(&mut all, question.wants_history)?;
        Ok(all)
    }

    /// The names for which git's attributes ask for a conversion other than that of line endings.
    fn converted(&self, names: &[String]) -> Result<HashSet<String>, GitError> {
        let input = String::from_iter(names.iter().flat_map(|name| [name, "\0"]));
        let command = ["check-attr", "--stdin", "-z"];
        let arguments = [command, ["filter", "ident", "working-tree-encoding"]].concat();
        let output = self.git(&arguments).input(input.as_bytes()).text()?;
        // Each is a name, an attribute and its value.
        let fields = Vec::from_iter(output.split('\0'));
        let set = fields.chunks_exact(3).filter(|it| it[2] != "unspecified");
        Ok(set.map(|it| it[0].into()).collect())
    }

    /// A version that a search did not reach is not uncommitted for that. It is older than all that were found.
    fn add_unfound(
        &self,
        found: &mut Commits,
        commit: &str,
        names: &[&str],
    ) -> Result<(), GitError> {
        for (name, blob) in names.iter().zip(self.blobs_in(Some(commit), names)?) {
            let commits = found.entry(self.key(name)).or_default();
            if let Some(blob) = blob.filter(|blob| commits.iter().all(|it| it.blob != *blob)) {
                let (id, seconds) = (commit.into(), 0);
                commits.push(Commit { id, seconds, blob });
            }
        }
        Ok(())
    }

    /// With whether the search was cut off before the oldest commit.
    fn commits(&self, names: &[String]) -> (Commits, bool) {
        let is_cut_off = Cell::new(false);
        let search = |command: &[&str], input: &str| {
            let arguments = self.about(command, names.iter().map(String::as_str));
            let deadline = self.deadline.min(Some(Instant::now() + SEARCH_DEADLINE));
            let arguments = words(&arguments);
            let git = self.git(&arguments).input(input.as_bytes());
            let output = git.deadline(deadline).run();
            is_cut_off.set(is_cut_off.get() || output.is_err());
            match output {
                Ok(output) | Err(GitError::TimedOut { output, .. }) => {
                    String::from_utf8_lossy(&output).into()
                }
                // A partial clone may lack the trees of old commits.
                Err(_) => String::new(),
            }
        };
        let most = MOST_COMMITS * names.len();
        let listed = search(
            &[
                "rev-list",
                "--all",
                "--reflog",
                "--full-history",
                "--timestamp",
                &format!("--max-count={most}"),
            ],
            "",
        );
        let listed = Vec::from_iter(listed.lines().filter_map(|line| line.split_once(' ')));
        let input = String::from_iter(listed.iter().flat_map(|(_, id)| [id, "\n"]));
        let changes = search(
            &[
                "diff-tree",
                "--stdin",
                "-z",
                "-r",
                "-m",
                "--root",
                "--no-renames",
            ],
            &input,
        );

        let is_full = listed.len() == most;
        let times =
            HashMap::<_, _>::from_iter(listed.into_iter().map(|(seconds, id)| (id, seconds)));
        let mut found =
            HashMap::<_, Vec<_>>::from_iter(names.iter().map(|it| (self.key(it), Vec::new())));
        // A commit's id comes first. Then each change is `:MODE MODE OLD NEW STATUS`, and its name.
        let (mut fields, mut id) = (changes.split('\0'), "");
        while let Some(field) = fields.next() {
            let Some(change) = field.strip_prefix(':') else {
                id = field;
                continue;
            };
            if let Some(commits) = fields
                .next()
                .and_then(|name| found.get_mut(&self.key(name)))
                && let Some(blob) = change.split(' ').nth(3).filter(|_| !change.ends_with('D'))
                && let Some(Ok(seconds)) = times.get(id).map(|time| time.parse())
                && commits.len() < MOST_COMMITS
            {
                let (id, blob) = (id.into(), blob.into());
                commits.push(Commit { id, seconds, blob });
            }
        }
        let is_full = is_full || found.values().any(|all| all.len() == MOST_COMMITS);
        (found, is_cut_off.get() || is_full)
    }

    fn read_versions(&self, all: &mut Vec<Holdings>, wants_history: bool) -> Result<(), GitError> {
        let blobs = Vec::from_iter(all.iter().flat_map(|it| it.blobs(wants_history)));
        // An old version may be missing from a partial clone.
        let stored = self.objects(&blobs)?.into_iter().flatten();
        let sizes = HashMap::<_, _>::from_iter(stored.map(|blob| (blob.id, blob.size)));
        let (mut wanted, mut total, mut count) = (Vec::new(), 0, 0);
        while let Some(holdings) = all.get(count).filter(|_| total <= MOST_BYTES) {
            let readable = holdings
                .blobs(wants_history)
                .filter_map(|blob| sizes.get_key_value(blob));
            let mut own = 0;
            for (index, (blob, size)) in
                readable.filter(|(_, size)| **size <= MAX_BYTES).enumerate()
            {
                if index < 2 || own <= MOST_VERSION_BYTES {
                    own += size;
                    wanted.push((count, blob));
                }
            }
            (total, count) = (total + own, count + 1);
        }
        all.truncate(count);
        let requests = Vec::from_iter(
            wanted
                .iter()
                .map(|(at, blob)| (blob.as_str(), all[*at].name.as_str())),
        );
        for (bytes, (at, blob)) in self.checked_out(&requests)?.into_iter().zip(wanted) {
            all[at]
                .versions
                .extend(bytes.map(|bytes| (blob.clone(), bytes)));
        }
        Ok(())
    }
}
