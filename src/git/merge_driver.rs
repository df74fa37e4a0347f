//! Registers the merge driver in one clone.
//!
//! Its files are named in `info/attributes` and not in `.gitattributes`. So it works on every
//! branch at once, and nothing changes for a teammate.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{GitError, Repository};
use crate::{
    document::split_lines,
    error::{IoContext, Result},
    os::optional,
    text::posix_word,
};

const ATTRIBUTE: &str = " merge=stateguard";
const SECTION: &str = "merge.stateguard";
const KEY: &str = "merge.stateguard.driver";

pub struct MergeDriver<'a> {
    repository: &'a Repository,
    attributes_file: PathBuf,
    /// The bytes of its lines, with their ends.
    lines: Vec<Vec<u8>>,
}

/// How a clone stood before an installation, so that it can be put back exactly.
#[derive(Clone, Serialize, Deserialize)]
pub struct Registration {
    command: Option<String>,
    /// Nothing if there was no such file.
    attributes: Option<Vec<u8>>,
    had_folder: bool,
}

impl<'a> MergeDriver<'a> {
    pub fn read(repository: &'a Repository) -> Result<Self> {
        let place = repository
            .git(&["rev-parse", "--git-path", "info/attributes"])
            .text()?;
        let attributes_file = repository.top.join(place);
        let bytes = optional(fs::read(&attributes_file)).cannot("read", &attributes_file)?;
        let lines = split_lines(&bytes.unwrap_or_default())
            .map(<[u8]>::to_vec)
            .collect();
        Ok(Self {
            repository,
            attributes_file,
            lines,
        })
    }

    /// `patterns` are globs from the top of the repository. Returns whether anything changed.
    pub fn install(self, program: &Path, patterns: &[String]) -> Result<bool> {
        let command = driver_command(program);
        let had_command = self.command()?.as_ref() == Some(&command);
        self.config(&[KEY, &command])?;
        Ok(self.cover(patterns)? || !had_command)
    }

    /// Removes it for the whole clone. Returns whether it was there.
    pub fn uninstall(mut self) -> Result<bool> {
        let count = self.lines.len();
        self.lines.retain(|line| !is_ours(line));
        if self.lines.len() != count {
            self.save()?;
        }
        let has_section = self.command()?.is_some();
        if has_section {
            self.config(&["--remove-section", SECTION])?;
        }
        Ok(has_section || self.lines.len() != count)
    }

    /// The file that holds the driver's command.
    pub fn settings_file(repository: &Repository) -> PathBuf {
        repository.common_folder.join("config")
    }

    pub fn runs(&self, program: &Path) -> Result<bool> {
        Ok(self.command()? == Some(driver_command(program)))
    }

    /// Names more files for a driver that is installed, and leaves its command as it is.
    pub fn cover(mut self, patterns: &[String]) -> Result<bool> {
        let count = self.lines.len();
        for pattern in patterns {
            if self.covers(pattern) {
                continue;
            }
            let line = attribute_line(pattern);
            if let Some(last) = self.lines.last_mut().filter(|last| !last.ends_with(b"\n")) {
                last.push(b'\n');
            }
            self.lines.push(format!("{line}\n").into());
        }
        self.save()?;
        Ok(self.lines.len() != count)
    }

    pub fn covers(&self, pattern: &str) -> bool {
        self.lines.iter().any(|line| is_line_for(line, pattern))
    }

    pub fn registration(&self) -> Result<Registration> {
        Ok(Registration {
            command: self.command()?,
            attributes: self.attributes_file.exists().then(|| self.lines.concat()),
            had_folder: self.attributes_file.parent().is_some_and(Path::exists),
        })
    }

    /// Undoes the installation of these patterns. Lines that were added since stay, and so does
    /// the driver if another workspace in this clone needs it.
    pub fn take_back(mut self, patterns: &[String], before: &Registration) -> Result<()> {
        self.lines
            .retain(|line| !patterns.iter().any(|pattern| is_line_for(line, pattern)));
        let is_needed = self.lines.iter().any(|line| is_ours(line));
        let rest = self.lines.concat();
        let file = &self.attributes_file;
        match &before.attributes {
            // Installing ends a last line that had no end.
            Some(old) if rest.strip_suffix(b"\n") == Some(old) => {
                fs::write(file, old).cannot("write", file)?;
            }
            None if rest.is_empty() => {
                optional(fs::remove_file(file)).cannot("remove", file)?;
                if let Some(folder) = file.parent().filter(|_| !before.had_folder) {
                    // This fails for a folder that holds anything, which is then left.
                    fs::remove_dir(folder).ok();
                }
            }
            _ => self.save()?,
        }

        let mut old_lines = before
            .attributes
            .iter()
            .flat_map(|old| old.split(|&byte| byte == b'\n'));
        let others_have_left = old_lines.any(is_ours) && !is_needed;
        match before.command.as_ref().filter(|_| !others_have_left) {
            Some(command) => self.config(&[KEY, command])?,
            None if is_needed || self.command()?.is_none() => None,
            None => self.config(&["--remove-section", SECTION])?,
        };
        Ok(())
    }

    /// Nothing if the driver is not installed.
    pub fn command(&self) -> Result<Option<String>> {
        self.config(&["--get", KEY])
    }

    /// Nothing if the key is not set.
    fn config(&self, arguments: &[&str]) -> Result<Option<String>> {
        let arguments = [&["config", "--local"], arguments].concat();
        Ok(self.repository.git(&arguments).look_up()?)
    }

    fn save(&self) -> Result<()> {
        let file = &self.attributes_file;
        let folder = file.parent().unwrap_or(file);
        fs::create_dir_all(folder).cannot("make", folder)?;
        fs::write(file, self.lines.concat()).cannot("write", file)
    }
}

/// Git fills in each `%` and hands this to a shell. If the program is gone, git merges the lines.
fn driver_command(program: &Path) -> String {
    let mut program = program.to_string_lossy().into_owned();
    if cfg!(windows) {
        program = program.replace('\\', "/");
    }
    let program = posix_word(&program).replace('%', "%%");
    format!(
        "if command -v {program} >/dev/null; then {program} merge-driver run -- %O %A %B %L %P %X %Y; \
         else git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B; fi"
    )
}

fn is_ours(line: &[u8]) -> bool {
    line.trim_ascii_end().ends_with(ATTRIBUTE.as_bytes())
}

fn is_line_for(line: &[u8], pattern: &str) -> bool {
    line.trim_ascii_end() == attribute_line(pattern).as_bytes()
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

/// A file for which the user has told git how to merge.
pub struct OtherDriver {
    pub file: PathBuf,
    /// As it is written in `.gitattributes`, such as `merge=union`.
    pub attribute: String,
}

/// Those of `files` that have a `merge` attribute other than ours. They need not exist.
pub fn other_drivers(repository: &Repository, files: &[PathBuf]) -> Result<Vec<OtherDriver>> {
    let names: String = files
        .iter()
        .map(|file| repository.name_of(file) + "\0")
        .collect();
    let answer = repository
        .git(&["check-attr", "-z", "--stdin", "merge"])
        .input(names.as_bytes())
        .text()?;
    // For each file in turn, git prints its name, the attribute and the value.
    let values = answer.split('\0').skip(2).step_by(3);
    let mut others = Vec::new();
    for (file, value) in files.iter().zip(values) {
        let attribute = match value {
            "unspecified" | "stateguard" => continue,
            "set" => "merge".to_owned(),
            "unset" => "-merge".to_owned(),
            driver => format!("merge={driver}"),
        };
        let file = file.clone();
        others.push(OtherDriver { file, attribute });
    }
    Ok(others)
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
