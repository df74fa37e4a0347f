//! Predicts what an agent's tool would leave in a file. If that is not certain, the prediction is
//! `Unknown` and the tool is allowed to run.

use super::hunk::{self, Hunk, places};

pub enum ToolEdit {
    Write(String),
    Replace(Vec<TextReplacement>),
    Patch(Vec<Hunk>),
    Delete,
    /// The tool writes here, but what it writes depends on more than this file.
    Unknown,
}

pub struct TextReplacement {
    pub old: String,
    pub new: String,
    pub all: bool,
    /// Whether the tool also accepts lines whose indentation does not match.
    pub loose: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Prediction {
    Text(String),
    Gone,
    Unknown,
}

impl Prediction {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Gone | Self::Unknown => None,
        }
    }
}

impl ToolEdit {
    pub fn predict(&self, text: &str) -> Prediction {
        let text = unix(text);
        let result = match self {
            Self::Delete => return Prediction::Gone,
            Self::Unknown => None,
            Self::Write(content) => Some(content.clone()),
            Self::Replace(replacements) => replacements
                .iter()
                .try_fold(text, |text, replacement| replacement.apply(&text)),
            Self::Patch(hunks) => hunk::apply(&text, hunks),
        };
        result.map_or(Prediction::Unknown, Prediction::Text)
    }
}

fn unix(text: &str) -> String {
    text.replace("\r\n", "\n")
}

impl TextReplacement {
    fn apply(&self, text: &str) -> Option<String> {
        let (old, new) = (unix(&self.old), unix(&self.new));
        match text.matches(&old).count() {
            _ if old.trim().is_empty() => None,
            0 if self.loose => {
                let (mut lines, wanted): (Vec<_>, Vec<_>) =
                    (text.lines().collect(), old.lines().collect());
                let [at] = places(&lines, &wanted, str::trim).collect::<Vec<_>>()[..] else {
                    return None;
                };
                lines.splice(at..at + wanted.len(), new.lines());
                Some(lines.join("\n"))
            }
            found if found == 1 || (found > 1 && self.all) => Some(text.replace(&old, &new)),
            _ => None,
        }
    }
}
