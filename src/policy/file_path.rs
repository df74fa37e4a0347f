//! The `path` of a `[[file]]`.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use globset::{Glob, GlobBuilder, GlobMatcher};
use serde::Deserialize;

/// A path or glob that stays inside the workspace, with `/` between its parts.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct FilePath {
    text: String,
    glob: Option<Glob>,
    /// Compiling a glob takes longer than most commands do, so it waits until it is needed.
    matcher: Arc<OnceLock<GlobMatcher>>,
}

impl FilePath {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_glob(&self) -> bool {
        self.glob.is_some()
    }

    pub fn matches(&self, relative: &Path) -> bool {
        let Some(glob) = &self.glob else {
            return relative == Path::new(&self.text);
        };
        // Most paths differ in the first folder already.
        relative.starts_with(self.reach().0)
            && self
                .matcher
                .get_or_init(|| glob.compile_matcher())
                .is_match(relative)
    }

    /// Whether the last parts of `file` match.
    pub fn matches_end_of(&self, file: &Path) -> bool {
        let mut skipped = 0..file.iter().count();
        skipped.any(|skipped| self.matches(&file.iter().skip(skipped).collect::<PathBuf>()))
    }

    /// The folder that holds every match, and how many levels below it a match can be.
    pub fn reach(&self) -> (String, usize) {
        let parts: Vec<_> = self.text.split('/').collect();
        let fixed = parts
            .iter()
            .take_while(|part| !part.contains(GLOB_MARKS))
            .count()
            .min(parts.len() - 1);
        (
            parts[..fixed].join("/"),
            if self.text.contains("**") {
                usize::MAX
            } else {
                parts.len() - fixed
            },
        )
    }
}

const GLOB_MARKS: [char; 4] = ['*', '?', '[', '{'];

impl TryFrom<String> for FilePath {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let parts: Vec<_> = written
            .split(['/', '\\'])
            .filter(|&part| part != ".")
            .collect();
        let strays = |part: &&str| {
            ["", ".."].contains(part) || part.eq_ignore_ascii_case(".git") || part.contains(':')
        };
        if parts.is_empty() || written.starts_with("~/") || parts.iter().any(strays) {
            return Err(format!(
                "bad path {written:?}: name a local file inside the workspace and outside .git, as in \"plans/state.json\""
            ));
        }
        let text = parts.join("/");
        let glob = text
            .contains(GLOB_MARKS)
            .then(|| GlobBuilder::new(&text).literal_separator(true).build())
            .transpose();
        let glob = glob.map_err(|error| {
            format!(
                "bad glob {written:?}: {}; try \"plans/*.json\"",
                error.kind()
            )
        })?;
        Ok(Self {
            text,
            glob,
            matcher: Arc::default(),
        })
    }
}
