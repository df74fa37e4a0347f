//! The commits that changed a file, under whatever names it has had.
//!
//! Only git's plumbing commands are used, because settings such as `log.follow` change what the others print.

use std::collections::HashSet;

use super::{BLOB_LIMIT, GitError, Repository};

type Result<T> = std::result::Result<T, GitError>;

/// A commit, or what is staged, with the versions of the file that it is judged by.
pub struct Commit {
    /// `None` for what is staged.
    pub id: Option<String>,
    pub subject: String,
    /// The file's name here or, if it is gone, the name that it had.
    pub name: String,
    pub version: Option<Version>,
    /// The file in each parent that has it.
    pub parents: Vec<Version>,
    /// For a merge, the file in the common ancestor.
    pub base: Option<Version>,
}

/// The file as one commit, or the index, has it.
#[derive(Clone, PartialEq)]
pub struct Version {
    /// `None` for the index.
    pub commit: Option<String>,
    pub name: String,
    pub blob: String,
}

struct Rename {
    from: String,
    to: String,
}

impl Repository {
    /// Oldest first. A merge is listed if it differs from any of its parents, since it may have dropped one's work.
    ///
    /// `revisions` go to `git rev-list` as they are, so the caller must have checked any options among them.
    ///
    /// Each commit takes several calls of git, so it is read only when its turn comes.
    pub fn history(
        &self,
        revisions: &[String],
        name: &str,
    ) -> Result<impl ExactSizeIterator<Item = Result<Commit>>> {
        let mut names = Vec::new();
        let mut listing = String::new();
        if !self.is_empty()? {
            let options = [
                "--full-history",
                "--topo-order",
                "--reverse",
                "--encoding=UTF-8",
                "--format=%H%x00%P%x00%s",
            ];
            names = self.names(revisions, name)?;
            listing = self.rev_list(&options, revisions, &names)?;
        }
        let mut listed = Vec::new();
        for line in listing.lines() {
            // The other lines are the `commit ID` that git prints above each formatted one.
            if let [id, parents, subject] = line.splitn(3, '\0').collect::<Vec<_>>()[..] {
                listed.push([id, parents, subject].map(str::to_owned));
            }
        }
        Ok(listed.into_iter().map(move |[id, parents, subject]| {
            let parents: Vec<_> = parents.split_whitespace().collect();
            self.commit(Some(&id), &subject, &parents, &names)
        }))
    }

    /// What is about to be committed, if it changes the file or concludes a merge.
    pub fn staged(&self, name: &str) -> Result<Option<Commit>> {
        let head = self.resolve("HEAD")?;
        let merged = self.resolve("MERGE_HEAD")?;
        let before = match &head {
            Some(head) => head.clone(),
            None => self.empty_tree()?,
        };
        let compare = ["diff-index", "--cached", "--ita-invisible-in-index"];
        let arguments = [&compare[..], &["--name-only", &before, "--", name]].concat();
        if self.git(&arguments).run()?.is_empty() && merged.is_none() {
            return Ok(None);
        }

        let mut names = vec![name.to_owned()];
        for rename in self.renames(&[&compare[..], &["-M"]].concat(), &before)? {
            if rename.to == name {
                names.push(rename.from);
            } else if rename.from == name {
                names.push(rename.to);
            }
        }
        let parents: Vec<_> = head.iter().chain(&merged).map(String::as_str).collect();
        let staged = self.commit(None, "staged changes", &parents, &names)?;
        Ok(Some(staged))
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(self.git(&["rev-parse", "--is-shallow-repository"]).text()? == "true")
    }

    /// Whether the clone leaves some objects on a remote until they are needed.
    pub fn is_partial(&self) -> Result<bool> {
        let keys = r"^(remote\..*\.promisor|extensions\.partialclone)$";
        let arguments = ["config", "--get-regexp", keys];
        Ok(self.git(&arguments).look_up()?.is_some())
    }

    /// The commits among `revisions` whose parents a shallow clone lacks, whether or not they have the file.
    pub fn shallow_boundary(&self, revisions: &[String]) -> Result<Vec<String>> {
        if !self.is_shallow()? {
            return Ok(Vec::new());
        }
        let mut boundary = Vec::new();
        for id in self.rev_list(&["--max-parents=0"], revisions, &[])?.lines() {
            // Git shows such a commit as a root, but the stored object still names its parents.
            let object = self.git(&["cat-file", "commit", id]).text()?;
            let mut headers = object.lines().take_while(|line| !line.is_empty());
            if headers.any(|header| header.starts_with("parent ")) {
                boundary.push(id.to_owned());
            }
        }
        Ok(boundary)
    }

    /// Whether the commit has anything in the folder that holds, or held, the file.
    pub fn has_folder_of(&self, commit: &Commit) -> Result<bool> {
        let Some((folder, _)) = commit.name.rsplit_once('/') else {
            return Ok(true);
        };
        let listing = match &commit.id {
            Some(id) => self.git(&["ls-tree", id, "--", folder]).run()?,
            None => self.git(&["ls-files", "--", folder]).run()?,
        };
        Ok(!listing.is_empty())
    }

    /// Like `filtered_blob`, but through the filters that the `.gitattributes` of `commit` name.
    pub fn filtered_blob_as_of(&self, id: &str, name: &str, commit: &str) -> Result<Vec<u8>> {
        self.git(&["cat-file", "--filters", &format!("--path={name}"), id])
            .attributes_from(commit)
            .limit(BLOB_LIMIT)
            .run()
    }

    /// `names` begin with the file's name today.
    fn commit(
        &self,
        id: Option<&str>,
        subject: &str,
        parents: &[&str],
        names: &[String],
    ) -> Result<Commit> {
        let version = self.version(id, names)?;
        let mut in_parents = Vec::new();
        for parent in parents {
            in_parents.extend(self.version(Some(parent), names)?);
        }
        let base = match self.merge_base(parents)? {
            Some(base) => self.version(Some(&base), names)?,
            None => None,
        };
        let name = match version.as_ref().or(in_parents.first()) {
            Some(version) => version.name.clone(),
            None => names.first().cloned().unwrap_or_default(),
        };
        Ok(Commit {
            id: id.map(str::to_owned),
            subject: subject.to_owned(),
            name,
            version,
            parents: in_parents,
            base,
        })
    }

    /// The file under the first of `names` that the commit has. With no commit, it looks in the index.
    fn version(&self, commit: Option<&str>, names: &[String]) -> Result<Option<Version>> {
        for name in names {
            let entry = match commit {
                Some(commit) => self.git(&["ls-tree", commit, "--", name]).text()?,
                None => self.git(&["ls-files", "--stage", "--", name]).text()?,
            };
            // A tree's entry is `MODE TYPE ID`, and the index's `MODE ID STAGE`. A tab and the name follow.
            let fields = entry.split('\t').next().unwrap_or_default();
            if let [_, "blob", blob] | [_, blob, "0"] = fields.split(' ').collect::<Vec<_>>()[..] {
                return Ok(Some(Version {
                    commit: commit.map(str::to_owned),
                    name: name.clone(),
                    blob: blob.to_owned(),
                }));
            }
        }
        Ok(None)
    }

    /// `name`, then those that the file had before, newest first.
    ///
    /// `git log --follow` drops merges and also follows copies, so renames are traced here, one name at a time.
    fn names(&self, revisions: &[String], name: &str) -> Result<Vec<String>> {
        let mut names = vec![name.to_owned()];
        let mut traced = 0;
        while let Some(name) = names.get(traced).cloned() {
            traced += 1;
            for commit in self.commits_that_add(revisions, &name)? {
                let compare = ["diff-tree", "-r", "--no-commit-id", "-M30%"];
                for rename in self.renames(&compare, &commit)? {
                    if rename.to == name && !names.contains(&rename.from) {
                        names.push(rename.from);
                    }
                }
            }
        }
        Ok(names)
    }

    fn commits_that_add(&self, revisions: &[String], name: &str) -> Result<Vec<String>> {
        let changes = self.rev_list(&["--full-history"], revisions, &[name.to_owned()])? + "\n";
        let compare = ["diff-tree", "--stdin", "-r", "--diff-filter=A"];
        let arguments = [&compare[..], &["--name-only", "--", name]].concat();
        let additions = self.git(&arguments).input(changes.as_bytes()).text()?;
        // Git prints a commit's id, and then the file's name, only if the filter leaves something of it.
        let printed: HashSet<_> = additions.lines().collect();
        let adding = changes.lines().filter(|id| printed.contains(id));
        Ok(adding.map(str::to_owned).collect())
    }

    /// The renames that `compare`, one of git's diff commands, finds in `revision`.
    fn renames(&self, compare: &[&str], revision: &str) -> Result<Vec<Rename>> {
        // Even plumbing obeys `diff.renameLimit`, unless it is given a limit. This one is git's default.
        let options = ["-l1000", "--diff-filter=R", "--name-status", "-z"];
        let arguments = [compare, &options, &[revision, "--"]].concat();
        let listing = self.git(&arguments).text()?;
        let fields: Vec<_> = listing.split('\0').collect();
        let renames = fields.as_chunks().0.iter().map(|&[_, from, to]| Rename {
            from: from.to_owned(),
            to: to.to_owned(),
        });
        Ok(renames.collect())
    }

    fn rev_list(&self, options: &[&str], revisions: &[String], names: &[String]) -> Result<String> {
        let mut arguments = vec!["rev-list"];
        arguments.extend(options);
        arguments.extend(revisions.iter().map(String::as_str));
        arguments.push("--");
        arguments.extend(names.iter().map(String::as_str));
        self.git(&arguments).text()
    }

    fn is_empty(&self) -> Result<bool> {
        Ok(self.git(&["rev-list", "-1", "--all"]).run()?.is_empty())
    }

    /// Its id depends on the repository's hash function.
    fn empty_tree(&self) -> Result<String> {
        self.git(&["hash-object", "-t", "tree", "--stdin"]).text()
    }

    fn resolve(&self, revision: &str) -> Result<Option<String>> {
        self.git(&["rev-parse", "--verify", "--quiet", revision])
            .look_up()
    }

    fn merge_base(&self, parents: &[&str]) -> Result<Option<String>> {
        if parents.len() < 2 {
            return Ok(None);
        }
        self.git(&[&["merge-base", "--octopus"], parents].concat())
            .look_up()
    }
}
