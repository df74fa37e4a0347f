//! Judges the files' git history, each commit against its parents.

use std::collections::HashMap;

use bytes::Bytes;
use serde::Serialize;

use crate::{
    document::{Document, ParseError, without_indexes},
    error::{Error, Hint, Result},
    git::{
        GitError, Inquiry, Repository, Scope,
        history::{Commit, Version},
    },
    guard::by_repository,
    policy::{Policy, Rule},
    rules::{self, Verdict, Violation},
    text,
    workspace::GuardedFile,
};

type Parsed = std::result::Result<Document, ParseError>;

/// The versions of this many commits are read at once.
const BATCH: usize = 512;

#[derive(Default)]
pub struct Audit {
    /// File by file, oldest first.
    pub commits: Vec<Audited>,
    /// The commits in scope whose parents a shallow clone lacks.
    pub shallow_boundary: Vec<String>,
}

#[derive(Serialize)]
pub struct Audited {
    /// `staged` for what is about to be committed.
    pub commit: String,
    pub verdict: &'static str,
    pub violations: Vec<Violation>,
    pub warnings: Vec<Violation>,
    pub subject: String,
    /// The file's name in that commit.
    pub file: String,
    /// The commit that still has what was lost, and the file's name there.
    pub kept_in: Option<String>,
    pub kept_as: Option<String>,
    /// Whether a shallow clone lacks the commit's parents, so that a loss in it cannot be seen.
    pub parents_hidden: bool,
}

/// Files outside git are left out. `on_progress` is told how many versions have been judged,
/// and of how many.
pub fn audit(
    files: &[GuardedFile],
    scope: &Scope,
    on_progress: &dyn Fn(usize, usize),
) -> Result<Audit> {
    let repositories = by_repository(files);
    if let Some(first) = files.first().filter(|_| repositories.is_empty()) {
        return Err(Error::new(
            format!("{} is not in a git repository", text::path(&first.path)),
            Hint::stateguard("log") + " shows the guard's own history",
        ));
    }
    let mut audit = Audit::default();
    for (git, files) in &repositories {
        audit.add_repository(git, files, scope, on_progress)?;
    }
    Ok(audit)
}

impl Audit {
    fn add_repository(
        &mut self,
        git: &Repository,
        files: &[&GuardedFile],
        scope: &Scope,
        on_progress: &dyn Fn(usize, usize),
    ) -> Result<()> {
        let names = Vec::from_iter(files.iter().map(|guarded| git.name_of(&guarded.path)));
        let unreadable = |error| {
            explain(
                git,
                &format!("the history of {}", text::some_of(&names, 1)),
                error,
            )
        };
        let inquiry = Inquiry::new(git, files.iter().any(|it| it.ignores_case)).without_deadline();
        let histories = inquiry.histories(scope, &names).map_err(unreadable)?;
        if let Scope::Revisions(revisions) = scope {
            self.shallow_boundary
                .extend(git.shallow_boundary(revisions)?);
        }
        let all = files.iter().zip(&histories);
        let all = Vec::from_iter(
            all.flat_map(|(file, history)| history.iter().map(move |it| (*file, it))),
        );
        let mut before_damage = HashMap::<_, HashMap<_, _>>::new();
        for (number, batch) in all.chunks(BATCH).enumerate() {
            on_progress(number * BATCH, all.len());
            let versions = Vec::from_iter(batch.iter().flat_map(|(_, commit)| commit.versions()));
            let contents = inquiry.contents(&versions).map_err(unreadable)?;
            for (guarded, commit) in batch {
                let mut auditor = Auditor {
                    git,
                    guarded,
                    contents: &contents,
                    before_damage: before_damage.entry(&guarded.path).or_default(),
                };
                self.commits
                    .push(auditor.audit(commit, &self.shallow_boundary)?);
            }
        }
        Ok(())
    }
}

/// Says why `wanted` cannot be read. Git's own words do not tell that an incomplete clone is the cause.
fn explain(git: &Repository, wanted: &str, error: GitError) -> Error {
    if error.lacks_object() && git.is_partial().unwrap_or(false) {
        let top = text::path(&git.top);
        return Error::new(
            format!("{top} is a partial clone, and lacks {wanted}"),
            "stateguard never fetches; run " + Hint::git("fetch --refetch --no-filter") + " first",
        );
    }
    let is_unknown = error.is_unknown_revision();
    let Error {
        message, mut hint, ..
    } = error.into();
    if is_unknown && git.is_shallow().unwrap_or(false) {
        hint = "this is a shallow clone; check the name, or run " + Hint::git("fetch --unshallow");
    }
    Error::new(format!("cannot read {wanted}: {message}"), hint)
}

struct Auditor<'a> {
    git: &'a Repository,
    guarded: &'a GuardedFile,
    /// The versions that have been read already, by their blobs and names.
    contents: &'a HashMap<(String, String), Bytes>,
    /// For a blob that is not a document, the last version before it that was one.
    before_damage: &'a mut HashMap<String, Version>,
}

/// A version that is a document, and so can be judged against.
struct Baseline {
    version: Version,
    document: Document,
}

struct Finding {
    verdict: Verdict,
    /// The version that still has what was lost, if anything was.
    kept: Option<Version>,
}

impl Auditor<'_> {
    fn audit(&mut self, commit: &Commit, shallow_boundary: &[String]) -> Result<Audited> {
        let Finding { verdict, kept } = self.judge(commit)?;
        let kept = kept.filter(|_| verdict.loses_something());
        let id = commit.id.clone().unwrap_or_else(|| "staged".into());
        Ok(Audited {
            parents_hidden: shallow_boundary.contains(&id),
            commit: id,
            verdict: verdict.word(),
            violations: verdict.violations,
            warnings: verdict.warnings,
            subject: commit.subject.clone(),
            file: commit.name.clone(),
            kept_in: kept.as_ref().and_then(|kept| kept.commit.clone()),
            kept_as: kept.map(|kept| kept.name),
        })
    }

    fn judge(&mut self, commit: &Commit) -> Result<Finding> {
        let mut parents = Vec::new();
        for parent in &commit.parents {
            parents.extend(self.baseline(parent)?);
        }
        let kept = parents.first().map(|parent| parent.version.clone());
        let last = parents.first().map(|parent| &parent.document);
        let policy = &*self.guarded.policy(last)?;

        let Some(version) = &commit.version else {
            // A file that goes along with its whole folder was uninstalled, not lost.
            let verdict = if !commit.parents.is_empty() && self.git.has_folder_of(commit)? {
                rules::judge_deletion(
                    policy,
                    last,
                    "the file was deleted",
                    &rules::Elsewhere::default(),
                )
            } else {
                Verdict::default()
            };
            return Ok(Finding { verdict, kept });
        };
        match self.read(version, last)? {
            Ok(new) => {
                let base = match &commit.base {
                    Some(base) => self.baseline(base)?,
                    None => None,
                };
                Ok(Self::against_parents(policy, &parents, base.as_ref(), &new))
            }
            Err(error) => {
                if let Some(kept) = &kept {
                    self.before_damage
                        .insert(version.blob.clone(), kept.clone());
                }
                let verdict = Verdict::unreadable(policy, &error);
                Ok(Finding { verdict, kept })
            }
        }
    }

    /// `version` or, if that is damaged, the last good one before it.
    fn baseline(&self, version: &Version) -> Result<Option<Baseline>> {
        let earlier = self.before_damage.get(&version.blob);
        for version in [version].into_iter().chain(earlier) {
            if let Ok(document) = self.read(version, None)? {
                let version = version.clone();
                return Ok(Some(Baseline { version, document }));
            }
        }
        Ok(None)
    }

    /// The version as a checkout would write it, or why that is no document that could follow `last`.
    fn read(&self, version: &Version, last: Option<&Document>) -> Result<Parsed> {
        let Version { commit, name, blob } = version;
        let parse = |bytes: Bytes| match last {
            Some(last) => last.read_next(bytes),
            None => Document::read(self.guarded.format(), bytes),
        };
        let filtered = match self.contents.get(&(blob.clone(), name.clone())) {
            Some(bytes) => Ok(bytes.clone()),
            None => self.git.filtered_blob(blob, name).map(Bytes::from),
        };
        let filtered = match filtered.map(parse) {
            Ok(Ok(document)) => return Ok(Ok(document)),
            other => other,
        };
        // Today's filters need not be those that stored it: it may have had others, or none.
        if let Some(commit) = commit
            && let Ok(bytes) = self.git.filtered_blob_as_of(blob, name, commit)
            && let Ok(document) = parse(bytes.into())
        {
            return Ok(Ok(document));
        }
        let wanted = match commit {
            Some(commit) => format!("{name} of commit {commit:.10}"),
            None => format!("the staged {name}"),
        };
        let unreadable = |error| explain(self.git, &wanted, error);
        match parse(self.git.stored_blob(blob).map_err(unreadable)?.into()) {
            Ok(document) => Ok(Ok(document)),
            Err(_) => filtered.map_err(unreadable),
        }
    }

    /// A merge answers for what it drops itself. What a branch had already dropped is that branch's commit's fault.
    fn against_parents(
        policy: &Policy,
        parents: &[Baseline],
        base: Option<&Baseline>,
        new: &Document,
    ) -> Finding {
        let mut verdict = Verdict::default();
        let mut kept = None;
        for parent in parents {
            let mut inherited = Vec::new();
            if let Some(base) = base {
                for other in parents.iter().filter(|p| p.version != parent.version) {
                    let branch = rules::judge(policy, &base.document, Ok(&other.document));
                    inherited.extend(branch.all().cloned());
                }
            }
            let is_own = |found: &Violation| !inherited.iter().any(|known| is_same(known, found));
            let mut own = rules::judge(policy, &parent.document, Ok(new));
            own.violations.retain(is_own);
            own.warnings.retain(is_own);

            if kept.is_none() && own.loses_something() {
                kept = Some(parent.version.clone());
            }
            add_new(&mut verdict.violations, own.violations);
            add_new(&mut verdict.warnings, own.warnings);
        }
        Finding { verdict, kept }
    }
}

/// What both parents of a merge had and the merge lost is listed once.
fn add_new(list: &mut Vec<Violation>, mut found: Vec<Violation>) {
    found.retain(|violation| !list.contains(violation));
    list.extend(found);
}

/// An entry's index differs from branch to branch, so an entry is known by its message.
fn is_same(a: &Violation, b: &Violation) -> bool {
    if a.rule != b.rule {
        return false;
    }
    if a.rule.is_about_an_entry() || matches!(a.rule, Rule::SectionRemoved | Rule::TaskReopened) {
        without_indexes(&a.path) == without_indexes(&b.path) && a.message == b.message
    } else {
        a.path == b.path
    }
}
