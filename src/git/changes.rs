//! What each of many commits changed, read in one call of git.
//!
//! Only git's plumbing commands are used, because settings such as `log.follow` change what the others print.

use super::{GitError, Inquiry, Repository, inquiry::words};

type Result<T> = std::result::Result<T, GitError>;

/// Which commits to read.
pub enum Scope<'a> {
    /// What is about to be committed.
    Staged,
    /// Revisions and the options that choose among them, which go to `git rev-list` as they are.
    Revisions(&'a [String]),
}

pub(super) struct Listed {
    /// `None` for what is staged.
    pub id: Option<String>,
    pub subject: String,
    pub parents: Vec<String>,
}

/// From one parent, or from nothing, to a commit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Step<'a> {
    /// The commit's place in the list, which has the oldest first.
    pub place: usize,
    pub id: Option<&'a str>,
    pub parent: Option<&'a str>,
}

pub(super) struct Change<'a> {
    pub step: Step<'a>,
    pub name: String,
    /// Another than `name` only if renames were asked for.
    pub former_name: String,
    pub former_blob: Option<String>,
    pub blob: Option<String>,
}

impl Listed {
    pub fn steps(&self, place: usize) -> impl Iterator<Item = Step<'_>> {
        (0..self.parents.len().max(1)).map(move |parent| Step {
            place,
            id: self.id.as_deref(),
            parent: self.parents.get(parent).map(String::as_str),
        })
    }
}

impl Repository {
    /// `revisions` go to git as they are, so the caller must have checked any options among them.
    pub(super) fn rev_list(&self, options: &[&str], revisions: &[String]) -> Result<String> {
        self.git(&[&["rev-list"], options, &words(revisions), &["--"]].concat())
            .text()
    }
}

impl Inquiry<'_> {
    /// Oldest first.
    pub(super) fn list(&self, scope: &Scope) -> Result<Vec<Listed>> {
        let Scope::Revisions(revisions) = scope else {
            let resolve = |name| {
                self.git(&["rev-parse", "--verify", "--quiet", name])
                    .look_up()
            };
            let parents = [resolve("HEAD")?, resolve("MERGE_HEAD")?];
            return Ok(vec![Listed {
                id: None,
                subject: "staged changes".into(),
                parents: parents.into_iter().flatten().collect(),
            }]);
        };
        if self.git(&["rev-list", "-1", "--all"]).run()?.is_empty() {
            return Ok(Vec::new());
        }
        let options = [
            "--topo-order",
            "--reverse",
            "--encoding=UTF-8",
            "--format=%H%x00%P%x00%s",
        ];
        let listing = self.repository.rev_list(&options, revisions)?;
        // The other lines are the `commit ID` that git prints above each formatted one.
        let commit = |line: &str| {
            let (id, rest) = line.split_once('\0')?;
            let (parents, subject) = rest.split_once('\0')?;
            Some(Listed {
                id: Some(id.into()),
                subject: subject.into(),
                parents: parents.split_whitespace().map(Into::into).collect(),
            })
        };
        Ok(listing.lines().filter_map(commit).collect())
    }

    /// The changes to at least these names.
    pub(super) fn changes<'s>(
        &self,
        steps: &[Step<'s>],
        names: &[String],
    ) -> Result<Vec<Change<'s>>> {
        self.compare(steps, &["--no-renames"], names)
    }

    pub(super) fn renames<'s>(&self, steps: &[Step<'s>]) -> Result<Vec<Change<'s>>> {
        // Even plumbing obeys `diff.renameLimit`, unless it is given a limit. This one is git's default.
        self.compare(steps, &["-M30%", "-l1000", "--diff-filter=R"], &[])
    }

    fn compare<'s>(
        &self,
        steps: &[Step<'s>],
        options: &[&str],
        names: &[String],
    ) -> Result<Vec<Change<'s>>> {
        let run = |command: &[&str], input: &str| {
            let patterns = names.iter().map(|name| self.any_spelling_of(name));
            let arguments = self.about(&[command, &["-z"], options].concat(), patterns);
            self.git(&words(&arguments)).input(input.as_bytes()).text()
        };
        let (mut output, mut input) = (String::new(), String::new());
        for step in steps {
            match (step.id, step.parent) {
                (Some(id), Some(parent)) => input += &format!("{id} {parent}\n"),
                (Some(id), None) => input += &format!("{id}\n"),
                (None, parent) => {
                    let empty_tree = || self.git(&["hash-object", "-t", "tree", "--stdin"]).text();
                    let before = parent.map_or_else(empty_tree, |id| Ok(id.into()))?;
                    output += "staged\0";
                    output += &run(
                        &[
                            "diff-index",
                            "--cached",
                            "--ita-invisible-in-index",
                            &before,
                        ],
                        "",
                    )?;
                }
            }
        }
        if !input.is_empty() {
            output = run(
                &["diff-tree", "--stdin", "--always", "--root", "-r"],
                &input,
            )?;
        }
        Ok(parse(&output, steps))
    }
}

/// Each step has a heading. Each of its changes is `:MODE MODE OLD NEW STATUS` and a name, or two for a rename.
fn parse<'s>(output: &str, steps: &[Step<'s>]) -> Vec<Change<'s>> {
    let (mut fields, mut steps) = (output.split('\0'), steps.iter());
    let (mut changes, mut current) = (Vec::new(), None);
    let blob = |id: &str| id.bytes().any(|digit| digit != b'0').then(|| id.to_owned());
    while let Some(field) = fields.next() {
        let ([_, _, old, new, status], Some(&step)) =
            (&Vec::from_iter(field.split(' '))[..], current)
        else {
            current = steps.next();
            continue;
        };
        let former_name = fields.next().unwrap_or_default();
        let new_name = status.starts_with('R').then(|| fields.next()).flatten();
        changes.push(Change {
            step,
            name: new_name.unwrap_or(former_name).into(),
            former_name: former_name.into(),
            former_blob: blob(old),
            blob: blob(new),
        });
    }
    changes
}
