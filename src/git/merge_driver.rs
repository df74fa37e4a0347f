//! Registers the merge driver in one clone.
//!
//! Its files are named in `info/attributes` and not in `.gitattributes`. So it works on every
//! branch at once, and nothing changes for a teammate.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{GitError, Repository};
use crate::{
    error::{IoContext, Result},
    os::optional,
    text::shell_word,
};

const ATTRIBUTE: &str = " merge=stateguard";
const SECTION: &str = "merge.stateguard";

pub struct MergeDriver<'a> {
    repository: &'a Repository,
    attributes_file: PathBuf,
    /// The bytes of its lines, with their ends.
    lines: Vec<Vec<u8>>,
}

impl<'a> MergeDriver<'a> {
    pub fn read(repository: &'a Repository) -> Result<Self> {
        let place = repository
            .git(&["rev-parse", "--git-path", "info/attributes"])
            .text()?;
        let attributes_file = repository.top.join(place);
        let bytes = optional(fs::read(&attributes_file)).cannot("read", &attributes_file)?;
        let lines = bytes
            .unwrap_or_default()
            .split_inclusive(|&byte| byte == b'\n')
            .map(<[u8]>::to_vec)
            .collect();
        Ok(Self {
            repository,
            attributes_file,
            lines,
        })
    }

    /// `patterns` are globs from the top of the repository. Returns whether anything changed.
    pub fn install(mut self, program: &str, patterns: &[String]) -> Result<bool> {
        let (key, command) = (format!("{SECTION}.driver"), driver_command(program));
        let had_command = self.config(&["--get", &key])?.as_ref() == Some(&command);
        self.config(&[&key, &command])?;

        let count = self.lines.len();
        for line in patterns.iter().map(|pattern| attribute_line(pattern)) {
            if self
                .lines
                .iter()
                .any(|known| known.trim_ascii_end() == line.as_bytes())
            {
                continue;
            }
            if let Some(last) = self.lines.last_mut().filter(|last| !last.ends_with(b"\n")) {
                last.push(b'\n');
            }
            self.lines.push(format!("{line}\n").into());
        }
        self.save()?;
        Ok(!had_command || self.lines.len() != count)
    }

    /// Removes it for the whole clone. Returns whether it was there.
    pub fn uninstall(mut self) -> Result<bool> {
        let count = self.lines.len();
        self.lines
            .retain(|line| !line.trim_ascii_end().ends_with(ATTRIBUTE.as_bytes()));
        if self.lines.len() != count {
            self.save()?;
        }
        let has_section = self
            .config(&["--get", &format!("{SECTION}.driver")])?
            .is_some();
        if has_section {
            self.config(&["--remove-section", SECTION])?;
        }
        Ok(has_section || self.lines.len() != count)
    }

    /// Nothing if the key is not set.
    fn config(&self, arguments: &[&str]) -> Result<Option<String>> {
        let arguments = [&["config", "--local"], arguments].concat();
        match self.repository.git(&arguments).text() {
            Err(GitError::Failed { code: Some(1), .. }) => Ok(None),
            answer => Ok(Some(answer?)),
        }
    }

    fn save(&self) -> Result<()> {
        let file = &self.attributes_file;
        let folder = file.parent().unwrap_or(file);
        fs::create_dir_all(folder).cannot("make", folder)?;
        fs::write(file, self.lines.concat()).cannot("write", file)
    }
}

/// Git fills in each `%` and hands this to a shell. If the program is gone, git merges the lines.
fn driver_command(program: &str) -> String {
    let program = shell_word(program).replace('%', "%%");
    format!(
        "if command -v {program} >/dev/null; then {program} merge-driver run -- %O %A %B %L %P %X %Y; \
         else git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B; fi"
    )
}

fn attribute_line(pattern: &str) -> String {
    if !pattern.contains(|letter: char| letter.is_ascii_whitespace() || letter == '"') {
        return format!("/{pattern}{ATTRIBUTE}");
    }
    let quoted = pattern
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n");
    format!("\"/{quoted}\"{ATTRIBUTE}")
}

/// The glob that matches only this name.
pub fn literal_pattern(name: &str) -> String {
    let mut pattern = String::new();
    for letter in name.chars() {
        pattern.extend("*?[\\".contains(letter).then_some('\\'));
        pattern.push(letter);
    }
    pattern
}

/// Git's own merge, line by line, which leaves its result in `ours`. Returns whether it was clean.
pub fn merge_lines(
    repository: &Repository,
    [base, ours, theirs]: [&Path; 3],
    markers: &crate::merge::Markers,
) -> Result<bool> {
    let size = format!("--marker-size={}", markers.size);
    let files = [ours, base, theirs].map(Path::to_string_lossy);
    let mut arguments = vec!["merge-file", &size];
    for label in [markers.our_label, "base", markers.their_label] {
        arguments.extend(["-L", label]);
    }
    arguments.push("--");
    arguments.extend(files.iter().map(AsRef::<str>::as_ref));
    match repository.git(&arguments).run() {
        Ok(_) => Ok(true),
        // The exit code is the number of conflicts.
        Err(GitError::Failed {
            code: Some(1..=127),
            ..
        }) => Ok(false),
        Err(error) => Err(error.into()),
    }
}
