//! The commits that changed each of many files, under whatever names it has had. Git is started a few times, and once
//! more for each merge.

use std::collections::{BTreeSet, HashMap, hash_map::Entry};

use bytes::Bytes;

use super::{
    BLOB_LIMIT, GitError, Inquiry, Repository, Scope,
    changes::{Change, Listed, Step},
    inquiry::words,
};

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

impl Commit {
    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        self.version.iter().chain(&self.parents).chain(&self.base)
    }
}

type ByName<T> = HashMap<String, Vec<T>>;
/// A name in a commit or, with no commit, in the index.
type Place<'a> = (Option<&'a str>, &'a str);

/// A file's names, today's first, and the changes under them.
#[derive(Default)]
struct Trail<'a> {
    names: Vec<String>,
    changes: Vec<&'a Change<'a>>,
}

impl Inquiry<'_> {
    /// For each name, oldest first. A merge is listed if it differs from any of its parents, since it may have dropped
    /// one's work.
    pub fn histories(&self, scope: &Scope, names: &[String]) -> Result<Vec<Vec<Commit>>> {
        let listed = self.list(scope)?;
        let (changes, renames) = self.changes_and_renames(&listed, names)?;
        let trails = Vec::from_iter(
            names
                .iter()
                .map(|name| self.trail(name, &changes, &renames)),
        );
        let places =
            |trail: &Trail| BTreeSet::from_iter(trail.changes.iter().map(|it| it.step.place));

        let mut bases = HashMap::new();
        for place in trails.iter().flat_map(places) {
            if let Entry::Vacant(entry) = bases.entry(place) {
                entry.insert(self.merge_base(&listed[place].parents)?);
            }
        }
        let mut wanted = Vec::new();
        for trail in &trails {
            for place in places(trail) {
                let others = listed[place].parents.iter().chain(&bases[&place]);
                for id in others.map(Some).chain([listed[place].id.as_ref()]) {
                    wanted.extend(
                        trail
                            .names
                            .iter()
                            .map(|name| (id.map(String::as_str), &**name)),
                    );
                }
            }
        }
        let blobs = self.blobs(wanted, changes.values().flatten())?;

        let history = |trail: &Trail| {
            let version = |commit: Option<&String>| {
                trail.names.iter().find_map(|name| {
                    Some(Version {
                        blob: blobs.get(&(commit.map(String::as_str), &**name))?.clone()?,
                        commit: commit.cloned(),
                        name: name.clone(),
                    })
                })
            };
            let commit = |place: usize| {
                let Listed {
                    id,
                    subject,
                    parents,
                } = &listed[place];
                let parents = Vec::from_iter(parents.iter().filter_map(|id| version(Some(id))));
                let own = version(id.as_ref());
                let name = own
                    .as_ref()
                    .or(parents.first())
                    .map_or(&trail.names[0], |it| &it.name);
                Commit {
                    id: id.clone(),
                    subject: subject.clone(),
                    name: name.clone(),
                    base: bases[&place].as_ref().and_then(|id| version(Some(id))),
                    version: own,
                    parents,
                }
            };
            places(trail).into_iter().map(commit).collect()
        };
        Ok(trails.iter().map(history).collect())
    }

    /// Each version that git has, as a checkout would write it. One that is very large or fails in a filter is left out.
    pub fn contents(&self, versions: &[&Version]) -> Result<HashMap<(String, String), Bytes>> {
        let versions = BTreeSet::from_iter(versions.iter().map(|it| (&*it.blob, &*it.name)));
        let stored = self.objects(&Vec::from_iter(versions.iter().map(|(blob, _)| blob)))?;
        let readable = versions.into_iter().zip(stored);
        let readable =
            readable.filter_map(|(version, stored)| (stored?.size < BLOB_LIMIT).then_some(version));
        let readable = Vec::from_iter(readable);
        let contents = readable.iter().zip(self.checked_out(&readable)?);
        Ok(contents
            .filter_map(|(&(blob, name), bytes)| Some(((blob.into(), name.into()), bytes?)))
            .collect())
    }

    /// The changes to these names and to any that they had before, and those former names, both by a name's key.
    ///
    /// `git log --follow` drops merges and also follows copies, so renames are traced here.
    fn changes_and_renames<'l>(
        &self,
        listed: &'l [Listed],
        names: &[String],
    ) -> Result<(ByName<Change<'l>>, ByName<String>)> {
        let steps = Vec::from_iter(
            listed
                .iter()
                .enumerate()
                .flat_map(|(place, it)| it.steps(place)),
        );
        let (mut changes, mut renames) = (ByName::new(), ByName::<String>::new());
        let mut untraced = names.to_vec();
        while !untraced.is_empty() {
            let mut found =
                ByName::from_iter(untraced.iter().map(|name| (self.key(name), Vec::new())));
            let mut moves = BTreeSet::new();
            for change in self.changes(&steps, &untraced)? {
                let Some(own) = found.get_mut(&self.key(&change.name)) else {
                    continue;
                };
                let Step { place, id, .. } = change.step;
                let is_added = change.former_blob.is_none() && listed[place].parents.len() == 1;
                let is_added_or_gone = change.former_blob.is_none() || change.blob.is_none();
                moves.extend(
                    (is_added || (id.is_none() && is_added_or_gone)).then_some(change.step),
                );
                own.push(change);
            }
            let mut others = Vec::new();
            for rename in self.renames(&Vec::from_iter(moves))? {
                // A file that is staged under a new name is not guarded there yet.
                let onward = rename
                    .step
                    .id
                    .is_none()
                    .then_some((&rename.former_name, &rename.name));
                for (name, other) in [(&rename.name, &rename.former_name)]
                    .into_iter()
                    .chain(onward)
                {
                    if found.contains_key(&self.key(name)) {
                        renames
                            .entry(self.key(name))
                            .or_default()
                            .push(other.clone());
                        others.push(other.clone());
                    }
                }
            }
            changes.extend(found);
            others.retain(|name| !changes.contains_key(&self.key(name)));
            untraced = others;
        }
        Ok((changes, renames))
    }

    fn trail<'c>(
        &self,
        name: &str,
        changes: &'c ByName<Change>,
        renames: &ByName<String>,
    ) -> Trail<'c> {
        let (mut trail, mut traced) = (Trail::default(), 0);
        trail.names.push(name.into());
        while let Some(key) = trail.names.get(traced).map(|name| self.key(name)) {
            traced += 1;
            let own = changes.get(&key).into_iter().flatten();
            let spellings = own.clone().map(|change| &change.name);
            for name in spellings.chain(renames.get(&key).into_iter().flatten()) {
                if !trail.names.contains(name) {
                    trail.names.push(name.clone());
                }
            }
            trail.changes.extend(own);
        }
        trail
    }

    /// The blob at each wanted place. A change names its blobs even if a partial clone lacks them.
    fn blobs<'p>(
        &self,
        mut wanted: Vec<Place<'p>>,
        changes: impl Iterator<Item = &'p Change<'p>>,
    ) -> Result<HashMap<Place<'p>, Option<String>>> {
        let mut blobs = HashMap::new();
        for Change {
            step,
            name,
            former_blob,
            blob,
            ..
        } in changes
        {
            blobs.insert((step.id, &**name), blob.clone());
            blobs.extend(
                step.parent
                    .map(|id| ((Some(id), &**name), former_blob.clone())),
            );
        }
        wanted.retain(|place| !blobs.contains_key(place));
        let requests = wanted
            .iter()
            .map(|(id, name)| format!("{}:{name}", id.unwrap_or(":0")));
        let found = self.objects(&Vec::from_iter(requests))?;
        blobs.extend(
            wanted
                .into_iter()
                .zip(found.into_iter().map(|it| Some(it?.id))),
        );
        Ok(blobs)
    }

    fn merge_base(&self, parents: &[String]) -> Result<Option<String>> {
        if parents.len() < 2 {
            return Ok(None);
        }
        self.git(&[&["merge-base", "--octopus"], &words(parents)[..]].concat())
            .look_up()
    }
}

impl Repository {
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
        for id in self.rev_list(&["--max-parents=0"], revisions)?.lines() {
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
}
