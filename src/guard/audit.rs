//! Judges a file's git history, each commit against its parents.

use std::collections::HashMap;

use serde::Serialize;

use crate::{
    document::{Document, without_indexes},
    error::{Error, Result},
    git::{Repository, history::Step},
    policy::{Policy, Rule},
    rules::{self, Verdict, Violation},
    text,
    workspace::GuardedFile,
};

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
}

/// A revision, and the file's name in it.
type Place = (String, String);

/// With no revisions, audits what is staged.
pub fn audit(guarded: &GuardedFile, revisions: Option<&[String]>) -> Result<Vec<Audited>> {
    let outside = || {
        Error::new(
            format!("{} is not in a git repository", text::path(&guarded.path)),
            "`stateguard log` shows the guard's own history",
        )
    };
    let git = Repository::holding(guarded.folder()).ok_or_else(outside)?;
    let name = git.name_of(&guarded.path);
    let steps = match revisions {
        Some(revisions) => git.steps(revisions, &name)?,
        None => git.staged_step(&name)?.into_iter().collect(),
    };
    let mut auditor = Auditor {
        git: &git,
        policy: &*guarded.policy()?,
        before_damage: HashMap::new(),
    };
    steps.iter().map(|step| auditor.judge(step)).collect()
}

struct Auditor<'a> {
    git: &'a Repository,
    policy: &'a Policy,
    /// For bytes that are not a document, the last version before them that was one.
    before_damage: HashMap<Vec<u8>, Place>,
}

impl Auditor<'_> {
    fn whole(&self, place: &Place) -> Result<Option<(Place, Document)>> {
        let Some(bytes) = self.git.blob(&place.0, &place.1)? else {
            return Ok(None);
        };
        match (Document::parse(&bytes), self.before_damage.get(&bytes)) {
            (Ok(document), _) => Ok(Some((place.clone(), document))),
            (Err(_), Some(earlier)) => self.whole(earlier),
            (Err(_), None) => Ok(None),
        }
    }

    fn judge(&mut self, step: &Step) -> Result<Audited> {
        let parents: Vec<_> = step
            .parents
            .iter()
            .filter_map(|parent| self.whole(parent).transpose())
            .collect::<Result<_>>()?;
        let mut kept = parents.first().map(|(place, _)| place.clone());
        let bytes = self.git.blob(&step.commit, &step.name)?;
        let verdict = match bytes.as_deref().map(Document::parse) {
            None if !step.parents.is_empty()
                && self.git.has_folder_of(&step.commit, &step.name) =>
            {
                Verdict::deleted(self.policy.level(Rule::FileDeleted), "the file was deleted")
            }
            None => Verdict::default(),
            Some(Err(damage)) => {
                self.before_damage.extend(bytes.zip(kept.clone()));
                Verdict::damaged(&damage)
            }
            Some(Ok(new)) => {
                let base = step
                    .base
                    .as_ref()
                    .map(|base| self.whole(base))
                    .transpose()?
                    .flatten();
                let (verdict, loser) =
                    self.against_parents(&parents, base.as_ref().map(|(_, base)| base), &new);
                kept = loser;
                verdict
            }
        };
        let (kept_in, kept_as) = kept.filter(|_| verdict.loses_something()).unzip();
        Ok(Audited {
            commit: if step.commit.is_empty() {
                "staged".into()
            } else {
                step.commit.clone()
            },
            verdict: verdict.word(),
            violations: verdict.violations,
            warnings: verdict.warnings,
            subject: step.subject.clone(),
            file: step.name.clone(),
            kept_in,
            kept_as,
        })
    }

    /// A merge answers for what it drops itself. What a branch had already dropped is that branch's commit's fault.
    fn against_parents(
        &self,
        parents: &[(Place, Document)],
        base: Option<&Document>,
        new: &Document,
    ) -> (Verdict, Option<Place>) {
        let (mut all, mut loser) = (Verdict::default(), None);
        for (place, parent) in parents {
            let others = parents.iter().filter(|(other, _)| other != place);
            let inherited: Vec<_> = others
                .filter_map(|(_, other)| Some(rules::judge(self.policy, base?, Ok(other))))
                .collect();
            let is_own = |reason: &Violation| {
                !inherited
                    .iter()
                    .flat_map(Verdict::all)
                    .any(|known| is_same(known, reason))
            };
            let verdict = rules::judge(self.policy, parent, Ok(new));
            if verdict
                .all()
                .any(|reason| reason.is_harm() && is_own(reason))
            {
                loser.get_or_insert(place.clone());
            }
            for (found, list) in [
                (verdict.violations, &mut all.violations),
                (verdict.warnings, &mut all.warnings),
            ] {
                let fresh: Vec<_> = found
                    .into_iter()
                    .filter(|reason| is_own(reason) && !list.contains(reason))
                    .collect();
                list.extend(fresh);
            }
        }
        (all, loser)
    }
}

/// An entry's index differs from branch to branch, so an entry is known by its message.
fn is_same(a: &Violation, b: &Violation) -> bool {
    let by_content = matches!(a.rule, Rule::EntryRemoved | Rule::RecordRemoved);
    a.rule == b.rule
        && if by_content {
            (without_indexes(&a.path), &a.message) == (without_indexes(&b.path), &b.message)
        } else {
            a.path == b.path
        }
}
