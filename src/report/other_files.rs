//! The end of a brief: the current feature, the files that it did not cover, and which of them need attention.

use serde::Serialize;

use super::{Audience, HANDFUL, brief::OPENING, missing::Missing};
use crate::{
    error::Error,
    history::EntryId,
    task::TaskCount,
    text::{clip, count, json, plain, some_of},
};

#[derive(Default, Serialize)]
pub struct OtherFiles {
    pub count: usize,
    pub troubles: Vec<Trouble>,
    /// Those with open tasks, the latest written first.
    pub open: Vec<OpenWork>,
    /// The current feature's folder, and whether a file has its tasks.
    #[serde(skip)]
    pub feature: Option<String>,
    #[serde(skip)]
    pub has_current_tasks: bool,
}

#[derive(Serialize)]
pub struct OpenWork {
    pub file: String,
    pub tasks: TaskCount,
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
        let mut text = String::new();
        if !follows_main && self.count > 0 {
            let files = count(self.count, "file");
            text +=
                &format!("{OPENING} {files}. For one of them, run: {program} --file PATH brief\n");
        }
        if let Some(feature) = &self.feature {
            let remark = if self.has_current_tasks {
                ""
            } else {
                ", which has no tasks yet"
            };
            text += &format!("Current feature: {}{remark}.\n", clip(feature, 300));
        }
        if !self.open.is_empty() {
            let name = |work: &OpenWork| format!("{} ({} done)", clip(&work.file, 200), work.tasks);
            let files = some_of(&Vec::from_iter(self.open.iter().map(name)), 3);
            text += &format!("Other files with open tasks: {files}.\n");
        }
        if follows_main && self.count > 0 {
            text += &format!("Also guarded: {}.\n", count(self.count, "other file"));
        }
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
            Some(id) => self.audience.command_on("show", id),
            None => format!("{} status", self.audience.command),
        }
    }

    fn describe(&self) -> String {
        let file = clip(&self.audience.file, 300);
        match (&self.problem, self.missing.work.last()) {
            (Some(problem), _) => format!("Warning: {}.\n", clip(&plain(&problem.message), 400)),
            // The paths come from the file, so they are quoted to mark them as data.
            (None, Some(work)) => format!(
                "Missing from {file} ({}): {}. If it is wanted, run: {} salvage --all\n",
                work.source(&self.audience),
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
