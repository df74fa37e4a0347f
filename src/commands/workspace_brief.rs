//! Gathers the brief of a whole workspace: its main files and the current tasks in full, and the other
//! files in short.

use std::time::Duration;

use super::brief::{self, Briefing};
use crate::{
    error::Result,
    guard::Guard,
    inspect,
    os::parallel,
    report::{
        Audience,
        missing::Missing,
        other_files::{OpenWork, OtherFiles, Trouble},
        status::Work,
    },
    text,
    workspace::{GuardedFile, Workspace, exists_or_has_history, home::Home, main_file},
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

/// Who asks: how each file is opened and named for them, and how long they can wait for a writer.
pub struct Asker<'a> {
    pub guard: &'a (dyn Fn(&GuardedFile) -> Guard + Sync),
    pub audience: &'a (dyn Fn(&GuardedFile) -> Audience + Sync),
    pub writer_timeout: Duration,
}

impl Asker<'_> {
    fn gather(&self, guarded: &GuardedFile) -> Result<MainFile> {
        let mut guard = (self.guard)(guarded);
        Ok(MainFile {
            briefing: brief::gather(&mut guard, self.writer_timeout)?,
            audience: (self.audience)(guarded),
            guard,
        })
    }
}

/// What is kept of a file while the others are read.
struct Glance<'a> {
    guarded: &'a GuardedFile,
    work: Work,
    trouble: Option<Trouble>,
}

impl WorkspaceBrief {
    /// Fails if none of the files has a good version.
    pub fn gather(files: &[GuardedFile], asker: &Asker) -> Result<Self> {
        if let [only] = files
            && main_file::has_progress(only)
        {
            return Ok(Self {
                main_files: vec![asker.gather(only)?],
                others: OtherFiles::default(),
            });
        }
        if let Some(first) = files
            .first()
            .filter(|_| !files.iter().any(exists_or_has_history))
        {
            return Err(first.no_history());
        }
        let mut glances = Vec::from_iter(
            parallel::map(files, |guarded| glance(guarded, asker))
                .into_iter()
                .flatten(),
        );
        let current = inspect::current(&Vec::from_iter(
            glances.iter().map(|it| (it.guarded, &it.work)),
        ));
        let mut chosen =
            main_file::to_report(files, current.file.map(|index| glances[index].guarded));
        chosen.retain(|guarded| !inspect::is_put_away(guarded));
        // One that cannot be read is listed among the other files instead, with its problem.
        let main_files = Vec::from_iter(
            chosen
                .iter()
                .filter_map(|guarded| asker.gather(guarded).ok()),
        );

        glances.retain(|it| {
            main_files
                .iter()
                .all(|main| main.guard.guarded.path != it.guarded.path)
        });
        let mut open = Vec::from_iter(
            glances
                .iter()
                .filter(|it| it.work.has_open_tasks() && it.guarded.path.exists()),
        );
        open.sort_by_key(|it| std::cmp::Reverse((it.work.is_edited, it.work.written)));
        let open_work = |it: &&Glance| {
            Some(OpenWork {
                file: it.guarded.name(),
                tasks: it.work.tasks?,
            })
        };
        let others = OtherFiles {
            count: glances.len(),
            feature: current.feature.map(|folder| text::path(&folder)),
            has_current_tasks: current.file.is_some(),
            open: open.iter().filter_map(open_work).collect(),
            troubles: glances.into_iter().filter_map(|it| it.trouble).collect(),
        };
        Ok(Self { main_files, others })
    }

    /// Adds the work that went with the project's removed worktrees.
    pub fn with_left_behind(
        mut self,
        home: &Home,
        project: &Workspace,
        program: &str,
    ) -> Result<Self> {
        for left in inspect::left_behind(home, project)?
            .iter()
            .flat_map(|(_, left)| left)
        {
            let (status, mut audience) = (left.status()?, left.audience());
            audience.command = program.into();
            self.others.troubles.push(Trouble {
                file: status.file,
                problem: None,
                missing: status.missing,
                unsaved: Some(left.entry.id),
                audience,
            });
        }
        Ok(self)
    }

    /// `program` is how to run stateguard in this workspace.
    pub fn text(&self, program: &str) -> String {
        let is_open = |main: &&MainFile| {
            main.briefing.work.has_open_tasks() && !main.briefing.brief().has_phases()
        };
        let open = self
            .main_files
            .iter()
            .find(is_open)
            .map(|main| &main.audience.file);
        let open = open.or(self.others.open.first().map(|work| &work.file));
        let texts = self
            .main_files
            .iter()
            .map(|main| main.briefing.text(&main.audience, open));
        let texts = Vec::from_iter(texts);
        texts.join("\n") + &self.others.describe(!texts.is_empty(), program)
    }
}

/// Settles the file first, so that a bad write that no guard has seen yet is counted. Nothing for a file that
/// was put away.
fn glance<'a>(guarded: &'a GuardedFile, asker: &Asker) -> Option<Glance<'a>> {
    if !exists_or_has_history(guarded) {
        return None;
    }
    let (work, problem, unsaved, missing) =
        match brief::gather(&mut (asker.guard)(guarded), asker.writer_timeout) {
            Ok(briefing) if briefing.is_put_away => return None,
            Ok(briefing) => (
                briefing.work,
                briefing.problem,
                briefing.unsaved,
                briefing.missing,
            ),
            Err(_) if inspect::is_put_away(guarded) => return None,
            Err(error) => (Work::default(), Some(error), None, Missing::default()),
        };
    let trouble = (problem.is_some() || unsaved.is_some()).then(|| Trouble {
        file: guarded.path.to_string_lossy().into(),
        problem,
        unsaved,
        missing,
        audience: (asker.audience)(guarded),
    });
    Some(Glance {
        guarded,
        work,
        trouble,
    })
}
