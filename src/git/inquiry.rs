//! Git's calls for one question about any number of paths. Their number does not grow with the paths.

use std::{
    collections::{BTreeSet, HashMap},
    time::{Duration, Instant},
};

use bytes::Bytes;

use super::{GitCommand, GitError, Repository};
use crate::{
    document::{Digest, MAX_BYTES},
    text,
};

/// The time for all the calls of one question.
const DEADLINE: Duration = Duration::from_secs(3);
/// A command line is limited, and git compares every path with every pattern.
const MOST_PATTERNS: usize = 32;
const MOST_OUTPUT: u64 = 8 * MAX_BYTES;

pub struct Inquiry<'a> {
    pub(super) repository: &'a Repository,
    /// Whether git's name for a file may be another spelling of ours.
    ignores_case: bool,
    pub(super) deadline: Option<Instant>,
}

#[derive(Clone)]
pub(super) struct Object {
    pub id: String,
    pub size: u64,
}

impl<'a> Inquiry<'a> {
    pub fn new(repository: &'a Repository, ignores_case: bool) -> Self {
        Self {
            repository,
            ignores_case,
            deadline: Some(Instant::now() + DEADLINE),
        }
    }

    /// For a question that a person has asked, and can interrupt.
    pub fn without_deadline(self) -> Self {
        Self {
            deadline: None,
            ..self
        }
    }

    pub(super) fn git<'b>(&'b self, arguments: &'b [&'b str]) -> GitCommand<'b> {
        self.repository.git(arguments).deadline(self.deadline)
    }

    /// The same for two names of one file.
    pub(super) fn key(&self, name: &str) -> String {
        if self.ignores_case {
            text::fold(name)
        } else {
            name.into()
        }
    }

    /// The arguments for a command about at least these names: all in their top folders, if they are many.
    pub(super) fn about<'b>(
        &self,
        command: &[&str],
        names: impl Iterator<Item = &'b str>,
    ) -> Vec<String> {
        let mut patterns = BTreeSet::from_iter(names);
        if patterns.len() > MOST_PATTERNS {
            patterns = patterns
                .iter()
                .filter_map(|it| it.split('/').next())
                .collect();
        }
        if patterns.len() > MOST_PATTERNS || patterns.contains("") {
            patterns.clear();
        }
        let magic = if self.ignores_case {
            ":(literal,icase)"
        } else {
            ":(literal)"
        };
        let command = ["--no-literal-pathspecs"]
            .iter()
            .chain(command)
            .chain(&["--"]);
        let patterns = patterns.iter().map(|name| format!("{magic}{name}"));
        command
            .map(|word| (*word).to_owned())
            .chain(patterns)
            .collect()
    }

    /// Git ignores the case of ASCII letters only, so a name with others is looked for in all of its folder.
    pub(super) fn any_spelling_of<'b>(&self, name: &'b str) -> &'b str {
        match name
            .find(|c: char| !c.is_ascii())
            .filter(|_| self.ignores_case)
        {
            Some(at) => name[..at].rsplit_once('/').map_or("", |(folder, _)| folder),
            None => name,
        }
    }

    /// The blob that a commit or a tree has under each name, as the index spells it.
    pub(super) fn blobs_in(
        &self,
        tree: Option<&str>,
        names: &[&str],
    ) -> Result<Vec<Option<String>>, GitError> {
        let mut listed = String::new();
        if let Some(tree) = tree {
            let exact = Self {
                ignores_case: false,
                ..*self
            };
            let arguments = exact.about(&["ls-tree", "-r", "-z", tree], names.iter().copied());
            listed = match self.git(&words(&arguments)).text() {
                // The reflog may name a commit that has been pruned.
                Err(GitError::Failed { .. }) => String::new(),
                listed => listed?,
            };
        }
        // Each is `MODE TYPE ID`, a tab, and the name.
        let records = listed
            .split('\0')
            .filter_map(|record| record.split_once('\t'));
        let blobs = HashMap::<_, _>::from_iter(records.map(|(blob, name)| (name, blob)));
        let blob = |name: &&str| Some(blobs.get(name)?.rsplit(' ').next()?.into());
        Ok(names.iter().map(blob).collect())
    }

    /// Each object that exists, in the order asked.
    pub(super) fn objects(
        &self,
        names: &[impl AsRef<str>],
    ) -> Result<Vec<Option<Object>>, GitError> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let input = lines(names.iter().map(AsRef::as_ref));
        let check = self.git(&[
            "cat-file",
            "--buffer",
            "--batch-check=%(objectname) %(objectsize)",
        ]);
        let output = check.input(input.as_bytes()).text()?;
        let object = |line: &str| {
            let (id, size) = line.split_once(' ')?;
            Some(Object {
                size: size.parse().ok()?,
                id: id.into(),
            })
        };
        let mut lines = output.lines();
        Ok(names.iter().map(|_| object(lines.next()?)).collect())
    }

    /// Each blob, which must exist, as a checkout would write it under its name.
    pub(super) fn checked_out(
        &self,
        blobs: &[(&str, &str)],
    ) -> Result<Vec<Option<Bytes>>, GitError> {
        if blobs.is_empty() {
            return Ok(Vec::new());
        }
        let requests = Vec::from_iter(blobs.iter().map(|(id, name)| format!("{id} {name}")));
        let input = lines(requests.iter().map(String::as_str));
        // Git gives a blob's size from before its filters. No blob can hold a hash of its own id.
        let mark = Digest::of(input.as_bytes()).to_string();
        let arguments = [
            "cat-file",
            "--buffer",
            "--filters",
            &format!("--batch={mark}"),
        ];
        let output = match self
            .git(&arguments)
            .input(input.as_bytes())
            .limit(MOST_OUTPUT)
            .run()
        {
            // An old version may fail in today's filter, and git stops at that one.
            Err(GitError::Failed { .. }) if blobs.len() == 1 => return Ok(vec![None]),
            Err(GitError::Failed { .. }) => {
                let (first, second) = blobs.split_at(blobs.len() / 2);
                return Ok([self.checked_out(first)?, self.checked_out(second)?].concat());
            }
            output => Bytes::from(output?),
        };
        let mut starts = Vec::from_iter(memchr::memmem::find_iter(&output, &mark));
        starts.extend(Some(output.len()).filter(|length| (*length as u64) < MOST_OUTPUT));
        // A line break follows both the mark and the content.
        let content =
            |at: &[usize]| Some(output.slice_ref(output.get(at[0] + mark.len() + 1..at[1] - 1)?));
        let mut contents = starts.windows(2).map(content);
        Ok(blobs.iter().map(|_| contents.next()?).collect())
    }
}

fn lines<'a>(items: impl Iterator<Item = &'a str>) -> String {
    items.map(|item| item.replace('\n', " ") + "\n").collect()
}

/// Arguments as `git` takes them.
pub(super) fn words(arguments: &[String]) -> Vec<&str> {
    arguments.iter().map(String::as_str).collect()
}
