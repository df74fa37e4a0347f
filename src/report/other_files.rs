//! The end of a brief: how many files it did not cover, and which of them need attention.

use serde::Serialize;

use super::{Audience, HANDFUL, brief::OPENING, missing::Missing};
use crate::{
    error::Error,
    history::EntryId,
    text::{clip, count, json, plain},
};

#[derive(Default, Serialize)]
pub struct OtherFiles {
    pub count: usize,
    pub troubles: Vec<Trouble>,
}

#[derive(Serialize)]
pub struct Trouble {
    pub file: String,
    pub problem: Option<Error>,
    #[serde(flatten)]
    pub missing: Missing,
    /// An entry whose change the file lacks.
    #[serde(skip)]
    pub unsaved: Option<EntryId>,
    #[serde(skip)]
    pub audience: Audience,
}

impl OtherFiles {
    /// `follows_main` says whether the brief of a main file comes before this, and `program` is
    /// how the reader runs stateguard.
    pub fn describe(&self, follows_main: bool, program: &str) -> String {
        if self.count == 0 {
            return String::new();
        }
        let mut text = if follows_main {
            format!("Also guarded: {}.\n", count(self.count, "other file"))
        } else {
            format!(
                "{OPENING} {}, of which none is the main one. For one of them, run: {program} --file PATH brief\n",
                count(self.count, "file")
            )
        };
        text.extend(self.troubles.iter().take(HANDFUL).map(Trouble::describe));
        if self.troubles.len() > HANDFUL {
            let more = self.troubles.len() - HANDFUL;
            text += &format!("And {more} more like that; `{program} status --full` lists them.\n");
        }
        text
    }
}

impl Trouble {
    /// The command that shows what is wrong.
    pub fn command(&self) -> String {
        match self.unsaved {
            Some(id) => format!("{} show {}", self.audience.command, id.number()),
            None => format!("{} status", self.audience.command),
        }
    }

    fn describe(&self) -> String {
        let file = clip(&self.audience.file, 300);
        match (&self.problem, self.missing.work.last()) {
            (Some(problem), _) => format!("Warning: {}.\n", clip(&plain(&problem.message), 400)),
            // The paths come from the file, so they are quoted to mark them as data.
            (None, Some(work)) => format!(
                "Missing from {file} ({} {}): {}. If it is wanted, run: {} salvage --all\n",
                work.cause.words(),
                work.entry,
                json(&clip(&work.paths(), 200)),
                self.audience.command
            ),
            (None, None) if !self.missing.is_empty() => format!(
                "Missing from {file}, and no longer in the store: {}.\n",
                json(&clip(&self.missing.pruned_paths(), 200))
            ),
            (None, None) => format!(
                "The last write to {file} was rejected. To see it, run: {}\n",
                self.command()
            ),
        }
    }
}
