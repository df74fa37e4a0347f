//! Gathers the brief of a whole workspace: its main files in full, and the others in short.

use super::{
    brief::{self, Briefing},
    other_files,
};
use crate::{
    decide::BLIND_GRACE,
    error::Result,
    guard::Guard,
    inspect,
    report::{Audience, other_files::OtherFiles},
    workspace::{GuardedFile, exists_or_has_history, main_file},
};

/// A file that the brief covers in full.
pub struct MainFile {
    pub guard: Guard,
    pub audience: Audience,
    pub briefing: Briefing,
}

pub struct WorkspaceBrief {
    pub main_files: Vec<MainFile>,
    pub others: OtherFiles,
}

impl WorkspaceBrief {
    /// Fails if none of the files has a good version.
    pub fn gather(
        files: &[GuardedFile],
        audience: impl Fn(&GuardedFile) -> Audience,
    ) -> Result<Self> {
        let mut main_files = Vec::new();
        let mut chosen = main_file::to_report(files);
        chosen.retain(|guarded| files.len() == 1 || !inspect::is_put_away(guarded));
        for guarded in chosen {
            let (audience, mut guard) = (audience(&guarded), Guard::new(guarded));
            match brief::gather(&mut guard, &audience, BLIND_GRACE) {
                Ok(briefing) => main_files.push(MainFile {
                    guard,
                    audience,
                    briefing,
                }),
                // It is listed among the other files instead, with its problem.
                Err(_) if files.len() > 1 => {}
                Err(error) => return Err(error),
            }
        }
        let others = files
            .iter()
            .filter(|guarded| {
                main_files
                    .iter()
                    .all(|main| main.guard.guarded.path != guarded.path)
            })
            .map(|guarded| (Guard::new(guarded.clone()), audience(guarded)));
        let others = other_files::check(others, BLIND_GRACE);
        if main_files.is_empty()
            && others.count == 0
            && !files.iter().any(exists_or_has_history)
            && let Some(first) = files.first()
        {
            return Err(first.no_history());
        }
        Ok(Self { main_files, others })
    }

    /// `program` is how to run stateguard in this workspace.
    pub fn text(&self, program: &str) -> String {
        let main_files = self.main_files.iter();
        let texts: Vec<_> = main_files.map(|main| &*main.briefing.text).collect();
        texts.join("\n") + &self.others.describe(!texts.is_empty(), program)
    }
}
