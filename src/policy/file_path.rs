//! The `path` of a `[[file]]`.
//!
//! Brackets and braces are glob syntax, and are also common in names, as in `app/[slug]/plan.md`.
//! So a path that has them matches in both senses.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use globset::{Glob, GlobBuilder, GlobMatcher};
use serde::Deserialize;

use crate::text;

const WILDCARDS: [char; 2] = ['*', '?'];
const GLOB_MARKS: [char; 4] = ['*', '?', '[', '{'];
/// A glob takes each of these literally if it stands alone in brackets.
const ESCAPED: [char; 5] = ['*', '?', '[', '{', '}'];

/// A path or glob that stays inside the workspace, with `/` between its parts.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct FilePath {
    text: String,
    /// The ways to read it as a glob. A plain path has none.
    globs: Vec<LazyGlob>,
    /// The length of the whole folders at the start of `text` that have no glob.
    fixed: usize,
    folded: OnceLock<Box<Self>>,
}

/// Compiling a glob takes longer than most commands do, so it waits until it is needed.
#[derive(Debug, Clone)]
struct LazyGlob {
    glob: Glob,
    matcher: Arc<OnceLock<GlobMatcher>>,
}

impl FilePath {
    fn new(text: String, globs: Vec<LazyGlob>) -> Self {
        let mark = text.find(GLOB_MARKS).filter(|_| !globs.is_empty());
        Self {
            fixed: text[..mark.unwrap_or(text.len())].rfind('/').unwrap_or(0),
            text,
            globs,
            folded: OnceLock::new(),
        }
    }

    /// The same for paths that have been folded, as on a disk that ignores letter case.
    pub fn folded(&self) -> &Self {
        self.folded.get_or_init(|| {
            let globs = self.globs().flat_map(|glob| parse_glob(&text::fold(glob)));
            Self::new(text::fold(&self.text), globs.collect()).into()
        })
    }

    /// How to write `name` so that it matches nothing else.
    pub fn escape(name: &str) -> String {
        let escape = |letter| {
            if ESCAPED.contains(&letter) {
                format!("[{letter}]")
            } else {
                String::from(letter)
            }
        };
        name.chars().map(escape).collect()
    }

    /// A glob as it is written, or a plain path as it is on the disk.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// One path for each choice in its `{a,b}`, which must not be nested.
    pub fn alternatives(&self) -> Vec<Self> {
        let split = || {
            let (before, rest) = self.text.split_once('{').filter(|_| self.is_glob())?;
            Some((before, rest.split_once('}')?))
        };
        let Some((before, (choices, after))) = split() else {
            return vec![self.clone()];
        };
        let paths = choices
            .split(',')
            .filter_map(|choice| Self::try_from(format!("{before}{choice}{after}")).ok());
        paths.flat_map(|path| path.alternatives()).collect()
    }

    pub fn is_glob(&self) -> bool {
        !self.globs.is_empty()
    }

    pub fn globs(&self) -> impl Iterator<Item = &str> {
        self.globs.iter().map(|lazy| lazy.glob.glob())
    }

    pub fn matches(&self, relative: &Path) -> bool {
        self.names(relative) || self.matches_as_glob(relative)
    }

    /// Whether it is this very path, letter for letter.
    pub fn names(&self, relative: &Path) -> bool {
        relative == Path::new(&self.text)
    }

    fn matches_as_glob(&self, relative: &Path) -> bool {
        let matches = |lazy: &LazyGlob| {
            let matcher = lazy.matcher.get_or_init(|| lazy.glob.compile_matcher());
            matcher.is_match(relative)
        };
        // Most paths differ in the first folder already.
        self.is_glob()
            && self.may_end(relative)
            && relative.starts_with(&self.text[..self.fixed])
            && self.globs.iter().any(matches)
    }

    /// Whether it ends as the glob does after its last mark.
    fn may_end(&self, relative: &Path) -> bool {
        let ending = self
            .text
            .rsplit(['*', '?', ']', '}', '/'])
            .next()
            .unwrap_or_default();
        relative
            .as_os_str()
            .as_encoded_bytes()
            .ends_with(ending.as_bytes())
    }

    /// Whether the last parts of `file` match.
    pub fn matches_end_of(&self, file: &Path) -> bool {
        let mut skipped = 0..file.iter().count();
        skipped.any(|skipped| self.matches(&file.iter().skip(skipped).collect::<PathBuf>()))
    }

    /// The folder that holds every match, and how many levels below it a match can be.
    pub fn reach(&self) -> (String, usize) {
        let (top, rest) = self.text.split_at(self.fixed);
        let depth = if self.is_glob() && self.text.contains("**") {
            usize::MAX
        } else {
            rest.trim_start_matches('/').split('/').count()
        };
        (top.into(), depth)
    }
}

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
        if let Some(text) = unescape(&text) {
            return Ok(Self::new(text, Vec::new()));
        }
        let mut readings = vec![parse_glob(&text)];
        let with_literal_names = with_literal_names(&parts);
        let has_wildcard = text.contains(WILDCARDS);
        if has_wildcard && with_literal_names != text {
            readings.push(parse_glob(&with_literal_names));
        }
        let globs: Vec<_> = readings.iter().flatten().cloned().collect();
        match &readings[0] {
            Err(error) if has_wildcard && globs.is_empty() => Err(format!(
                "bad glob {written:?}: {}; try \"plans/*.json\"",
                error.kind()
            )),
            _ => Ok(Self::new(text, globs)),
        }
    }
}

fn parse_glob(text: &str) -> Result<LazyGlob, globset::Error> {
    Ok(LazyGlob {
        glob: GlobBuilder::new(text).literal_separator(true).build()?,
        matcher: Arc::default(),
    })
}

/// The glob in which each part that has no wildcard is a plain name.
fn with_literal_names(parts: &[&str]) -> String {
    let part = |part: &&str| {
        if part.contains(WILDCARDS) {
            (*part).to_owned()
        } else {
            FilePath::escape(part)
        }
    };
    parts.iter().map(part).collect::<Vec<_>>().join("/")
}

/// The name that `text` stands for, unless it has a glob's mark that is not escaped.
fn unescape(text: &str) -> Option<String> {
    let letters: Vec<char> = text.chars().collect();
    let mut rest = letters.as_slice();
    let mut name = String::new();
    loop {
        let (letter, after) = match rest {
            [] => return Some(name),
            ['[', mark, ']', after @ ..] if ESCAPED.contains(mark) => (mark, after),
            [mark, ..] if GLOB_MARKS.contains(mark) => return None,
            [letter, after @ ..] => (letter, after),
        };
        name.push(*letter);
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(written: &str, file: &str) -> bool {
        let path = FilePath::try_from(written.to_owned()).unwrap();
        path.matches(file.as_ref())
    }

    #[test]
    fn a_name_with_glob_marks_matches_itself_and_escaped_nothing_else() {
        for (name, lookalike) in [
            ("app/[slug]/plan.md", "app/s/plan.md"),
            ("app/[post-id]/plan.md", "app/p/plan.md"),
            ("app/[[...all]]/plan.md", "app/a]/plan.md"),
            ("{{name}}/{a,b}.md", "name/a.md"),
            ("why? [draft].md", "why! d.md"),
            ("a[.md", "a.md"),
            ("**", "a"),
        ] {
            let escaped = FilePath::escape(name);
            assert!(matches(name, name) && matches(&escaped, name), "{name}");
            assert!(!matches(&escaped, lookalike), "{name}");
        }
    }

    #[test]
    fn a_glob_keeps_its_meaning_and_finds_a_folder_with_brackets() {
        for (glob, file) in [
            ("v[12].json", "v2.json"),
            ("{a/b,c}/*.json", "a/b/x.json"),
            ("app/[slug]/*.md", "app/[slug]/plan.md"),
            ("app/[post-id]/*.{md,json}", "app/[post-id]/a.json"),
            ("app/[[]slug]/*.md", "app/[slug]/plan.md"),
        ] {
            assert!(matches(glob, file), "{glob}");
            assert!(!matches(glob, "app/other/plan.md"), "{glob}");
        }
    }
}
