//! The commits that changed a file, under whatever names it has had.

use std::collections::{BTreeSet, HashSet};

use super::Repository;
use crate::error::Result;

/// One commit, or what is staged, with the file's name in it and in each parent that has the file.
pub struct Step {
    /// Empty for what is staged.
    pub commit: String,
    pub subject: String,
    pub name: String,
    pub parents: Vec<(String, String)>,
    /// For a merge, the common ancestor.
    pub base: Option<(String, String)>,
}

impl Repository {
    /// Oldest first. A merge is listed if it differs from any of its parents, since it may have dropped one's work.
    pub fn steps(&self, revisions: &[String], name: &str) -> Result<Vec<Step>> {
        if self.text(&["rev-list", "-1", "--all"])?.is_empty() {
            return Ok(Vec::new());
        }
        let names = self.former_names(revisions, name)?;
        let mut arguments = vec![
            "log",
            "--full-history",
            "--topo-order",
            "--reverse",
            "--format=%H%x00%P%x00%s",
            "--end-of-options",
        ];
        arguments.extend(
            revisions
                .iter()
                .map(String::as_str)
                .chain(["--"])
                .chain(names.iter().map(String::as_str)),
        );
        let log = self.text(&arguments)?;
        let step = |line: &str| match line.split('\0').collect::<Vec<_>>()[..] {
            [commit, parents, subject, ..] => Some(self.step(
                commit,
                subject,
                parents.split_whitespace().collect(),
                name,
                &names,
            )),
            _ => None,
        };
        Ok(log.lines().filter_map(step).collect())
    }

    /// What is about to be committed, if it changes the file.
    pub fn staged_step(&self, name: &str) -> Result<Option<Step>> {
        if self
            .text(&["diff", "--cached", "--name-only", "--", name])?
            .is_empty()
            && !self.git_folder.join("MERGE_HEAD").exists()
        {
            return Ok(None);
        }
        let heads = ["HEAD", "MERGE_HEAD"]
            .map(|head| self.text(&["rev-parse", "--verify", "--quiet", head]).ok());
        let renames = renames(&self.text(&[
            "diff",
            "--cached",
            "-M",
            "--name-status",
            "--diff-filter=R",
            "-z",
        ])?);
        let related = renames
            .into_iter()
            .filter(|(from, to)| from == name || to == name)
            .flat_map(<[String; 2]>::from);
        let names = related.chain([name.to_owned()]).collect();
        Ok(Some(self.step(
            "",
            "staged changes",
            heads.iter().flatten().map(String::as_str).collect(),
            name,
            &names,
        )))
    }

    /// Whether the commit, or the index, has anything in the folder that held `name`.
    pub fn has_folder_of(&self, commit: &str, name: &str) -> bool {
        let Some((folder, _)) = name.rsplit_once('/') else {
            return true;
        };
        match commit {
            "" => self
                .text(&["ls-files", "--", folder])
                .is_ok_and(|files| !files.is_empty()),
            _ => self.blob_id(commit, folder).is_some(),
        }
    }

    fn step(
        &self,
        commit: &str,
        subject: &str,
        parents: Vec<&str>,
        name: &str,
        names: &BTreeSet<String>,
    ) -> Step {
        let locate = |revision: &str| {
            let mut candidates = std::iter::once(name).chain(names.iter().map(String::as_str));
            candidates
                .find(|name| self.blob_id(revision, name).is_some())
                .map(|name| (revision.to_owned(), name.to_owned()))
        };
        let base = (parents.len() > 1)
            .then(|| {
                self.text(&[&["merge-base", "--octopus"], &parents[..]].concat())
                    .ok()
            })
            .flatten();
        let parents: Vec<_> = parents.into_iter().filter_map(locate).collect();
        let name = locate(commit)
            .or(parents.first().cloned())
            .map_or(name.to_owned(), |(_, name)| name);
        Step {
            commit: commit.into(),
            subject: subject.into(),
            name,
            parents,
            base: base.and_then(|base| locate(&base)),
        }
    }

    /// `git log --follow` drops merges and also follows copies, so renames are traced here, one name at a time.
    fn former_names(&self, revisions: &[String], name: &str) -> Result<BTreeSet<String>> {
        let (mut names, mut queue, mut seen) = (
            BTreeSet::from([name.to_owned()]),
            vec![name.to_owned()],
            HashSet::new(),
        );
        while let Some(name) = queue.pop() {
            let mut arguments = vec![
                "log",
                "--full-history",
                "--diff-filter=A",
                "--no-renames",
                "--format=%H",
                "--end-of-options",
            ];
            arguments.extend(revisions.iter().map(String::as_str).chain(["--", &name]));
            for commit in self
                .text(&arguments)?
                .lines()
                .filter(|commit| seen.insert((commit.to_string(), name.clone())))
            {
                let changes = self.text(&[
                    "diff-tree",
                    "-r",
                    "-M30%",
                    "--no-commit-id",
                    "--name-status",
                    "--diff-filter=R",
                    "-z",
                    commit,
                ])?;
                let sources = renames(&changes)
                    .into_iter()
                    .filter(|(_, to)| *to == name)
                    .map(|(from, _)| from);
                queue.extend(sources.filter(|from| names.insert(from.clone())));
            }
        }
        Ok(names)
    }
}

fn renames(status: &str) -> Vec<(String, String)> {
    status
        .split('\0')
        .collect::<Vec<_>>()
        .chunks_exact(3)
        .map(|change| (change[1].into(), change[2].into()))
        .collect()
}
