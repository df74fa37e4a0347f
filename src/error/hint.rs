//! What to do about an error. A hint holds its commands as data, since how one is typed depends on
//! where its reader is: `"correct it, or run " + Hint::stateguard("restore")`.

use std::ops::Add;

use serde::{Deserialize, Serialize};

/// A command that works the same in any folder, such as `stateguard stores`, is just words.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hint(Vec<Part>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Part {
    Words(String),
    Stateguard(String),
    /// A command, and the number of the entry that it takes.
    OnEntry(String, u64),
    Git(String),
}

/// How the reader of a hint calls each program, as in `stateguard --file PATH` or `git -C DIR`.
pub struct Reader {
    pub stateguard: String,
    pub git: String,
    /// What takes the place of `stateguard` in a command on an entry, and the tag that names the entry's file.
    pub tagged: Option<(String, String)>,
}

impl Reader {
    pub fn calling(stateguard: impl Into<String>) -> Self {
        Self {
            stateguard: stateguard.into(),
            git: "git".into(),
            tagged: None,
        }
    }

    pub fn on_entry(&self, command: &str, number: u64) -> String {
        match &self.tagged {
            Some((program, tag)) => format!("{program} {command} {tag}:{number}"),
            None => format!("{} {command} {number}", self.stateguard),
        }
    }
}

/// A reader who is in the workspace.
impl Default for Reader {
    fn default() -> Self {
        Self::calling("stateguard")
    }
}

impl Hint {
    /// A command about the file or the workspace in question.
    pub fn stateguard(arguments: impl Into<String>) -> Self {
        Self(vec![Part::Stateguard(arguments.into())])
    }

    pub fn on_entry(command: &str, number: u64) -> Self {
        Self(vec![Part::OnEntry(command.into(), number)])
    }

    /// A command about the workspace's repository.
    pub fn git(arguments: impl Into<String>) -> Self {
        Self(vec![Part::Git(arguments.into())])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn render(&self, reader: &Reader) -> String {
        let render = |part: &Part| match part {
            Part::Words(words) => words.clone(),
            Part::Stateguard(arguments) => format!("`{} {arguments}`", reader.stateguard),
            Part::OnEntry(command, number) => format!("`{}`", reader.on_entry(command, *number)),
            Part::Git(arguments) => format!("`{} {arguments}`", reader.git),
        };
        self.0.iter().map(render).collect()
    }
}

impl<Words: Into<String>> From<Words> for Hint {
    fn from(words: Words) -> Self {
        Self(vec![Part::Words(words.into())])
    }
}

impl<More: Into<Hint>> Add<More> for Hint {
    type Output = Self;

    fn add(mut self, more: More) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

impl Add<Hint> for &str {
    type Output = Hint;

    fn add(self, more: Hint) -> Hint {
        Hint::from(self) + more
    }
}
