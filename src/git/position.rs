//! Where git stands with a path.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{GitError, Inquiry, inquiry::words};

/// Where git stood with a path at one time, as object ids.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Position {
    pub(super) head: Option<String>,
    /// The path's blob in the index.
    pub(super) index: Option<String>,
    pub is_unmerged: bool,
    /// The path's blob as the latest merge, revert or stash left it in the work tree.
    pub(super) merged: Option<String>,
    pub(super) stash: Option<String>,
    /// The sides of a conflict that has been marked as resolved.
    pub(super) resolution: String,
    /// Our blob and theirs in a conflict, be it resolved or not.
    pub(super) sides: Vec<String>,
}

impl Position {
    pub(super) fn is_tracked(&self) -> bool {
        self.index.is_some() || self.is_unmerged
    }

    fn note_side(&mut self, record: &str) {
        if let [_, id, "2" | "3", _] = Vec::from_iter(record.splitn(4, [' ', '\t']))[..] {
            self.sides.push(id.into());
        }
    }
}

impl Inquiry<'_> {
    pub fn positions(&self, names: &[String]) -> Result<Vec<Position>, GitError> {
        let found = self.names_and_positions(names)?;
        Ok(found.into_iter().map(|(_, position)| position).collect())
    }

    /// With each name as the index spells it.
    pub(super) fn names_and_positions(
        &self,
        names: &[String],
    ) -> Result<Vec<(String, Position)>, GitError> {
        let mut ids = self
            .objects(&["HEAD", "refs/stash", "AUTO_MERGE"])?
            .into_iter();
        let mut next = || Some(ids.next()??.id);
        let (head, stash, merged_tree) = (next(), next(), next());
        let common = Position {
            head,
            stash,
            ..Position::default()
        };
        let mut found = Vec::from_iter(names.iter().map(|name| (name.clone(), common.clone())));
        let places = HashMap::<_, _>::from_iter(names.iter().map(|name| self.key(name)).zip(0..));
        let list = |what| {
            let names = names.iter().map(|name| self.any_spelling_of(name));
            self.git(&words(&self.about(&["ls-files", "-z", what], names)))
                .text()
        };
        // Each is `MODE ID STAGE`, a tab, and the name.
        let place_of = |record: &str| places.get(&self.key(record.split_once('\t')?.1)).copied();
        for record in list("--stage")?.split('\0') {
            if let Some((name, position)) = place_of(record).and_then(|at: usize| found.get_mut(at))
                && let [_, id, stage, spelt] = Vec::from_iter(record.splitn(4, [' ', '\t']))[..]
            {
                *name = spelt.into();
                position.is_unmerged = stage != "0";
                position.index = (stage == "0").then(|| id.into());
                position.note_side(record);
            }
        }
        for record in list("--resolve-undo")?.split('\0') {
            if let Some((_, position)) = place_of(record).and_then(|at| found.get_mut(at)) {
                let resolution = format!("{}\n{record}", position.resolution);
                position.resolution = resolution.trim_start().into();
                position.note_side(record);
            }
        }
        let spelt = Vec::from_iter(found.iter().map(|(name, _)| name.as_str()));
        let merged = self.blobs_in(merged_tree.as_deref(), &spelt)?;
        for ((_, position), blob) in found.iter_mut().zip(merged) {
            position.merged = blob;
        }
        Ok(found)
    }
}
