//! What one post guards and watches. A survey works that out afresh: after a change of configuration, of a folder or
//! of the store, and after events were lost.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use super::{
    POLL, Station,
    interest::Interest,
    post::Post,
    sentry::Sentry,
    watches::{Listener, Routes},
};
use crate::{
    disk::{
        store::Store,
        workspace::{CONFIG, Target, Workspace, names_a_file, resolve},
    },
    guard::Writers,
    pure::{error::Result, text},
    sys::stat,
};

#[derive(Default)]
pub struct Work {
    subject: PathBuf,
    /// Decided once, so that a folder put in a file's place is not taken for a workspace.
    is_file: Option<bool>,
    sentries: Vec<Sentry>,
    folders: Vec<PathBuf>,
    ancestors: Vec<PathBuf>,
    polling: Option<String>,
    next_survey: Option<Instant>,
    /// The last thing said about the workspace as a whole, so that it is said once.
    complaint: Option<String>,
}

impl Work {
    pub fn new(subject: &Path) -> Self {
        Self {
            subject: subject.to_owned(),
            ..Self::default()
        }
    }

    pub fn is_ready(&self) -> bool {
        self.sentries.iter().all(Sentry::is_ready)
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.sentries
            .iter()
            .filter_map(Sentry::next_due)
            .chain(self.next_survey)
            .min()
    }

    pub fn run(
        &mut self,
        station: &Arc<Station>,
        post: &Arc<Post>,
        touched: &[(PathBuf, Option<Writers>)],
        survey: bool,
    ) {
        let mut moved = false;
        for sentry in &mut self.sentries {
            if let Some((_, writers)) = touched
                .iter()
                .find(|(file, _)| *file == sentry.target().file)
            {
                sentry.touch(*writers);
            }
            moved |= !survey && sentry.tend(station, self.polling.as_deref());
        }
        if survey || moved || self.next_survey.is_some_and(|due| due <= Instant::now()) {
            self.next_survey = None;
            let complaint = self.survey(station, post).unwrap_or_else(|error| {
                self.next_survey = Some(Instant::now() + 4 * POLL);
                // The files that are known stay guarded by the rules that they had.
                for sentry in &mut self.sentries {
                    sentry.tend(station, self.polling.as_deref());
                }
                Some(error.to_string())
            });
            if let Some(text) = complaint.as_ref().filter(|_| complaint != self.complaint) {
                tracing::warn!(file = text::path(&self.subject), "{text}");
            }
            self.complaint = complaint;
        }
    }

    /// Returns anything that a person should know about the workspace.
    fn survey(&mut self, station: &Arc<Station>, post: &Arc<Post>) -> Result<Option<String>> {
        let (workspace, targets) = match *self
            .is_file
            .get_or_insert_with(|| names_a_file(&self.subject))
        {
            true => Workspace::of_file(&station.home, &self.subject)
                .map(|(workspace, target)| (workspace, vec![target]))?,
            false => Workspace::at(&station.home, &self.subject)
                .map(|workspace| (workspace.clone(), workspace.targets()))?,
        };
        // It must exist to be watched. If it cannot be made, the sentries will say why.
        workspace.make_approval_folder().ok();
        let mut former = std::mem::take(&mut self.sentries);
        let reuse = |target: Target| {
            let known = former.iter().position(|sentry| {
                (&sentry.target().file, &sentry.target().vault) == (&target.file, &target.vault)
            });
            known.map_or_else(
                || Sentry::new(target.clone()),
                |at| former.swap_remove(at).with_target(target.clone()),
            )
        };
        self.sentries = targets.into_iter().map(reuse).collect();
        self.sentries.shrink_to_fit();
        former.into_iter().for_each(Sentry::release);

        // Watch first and look second, so that no write falls between the two.
        let polling = self.watch(station, post, &workspace);
        if let Some(why) = polling.as_ref().filter(|_| polling != self.polling) {
            tracing::warn!(
                file = text::path(&self.subject),
                "polling {} because {why}",
                text::path(&self.subject)
            );
        }
        self.polling = polling;
        for sentry in &mut self.sentries {
            sentry.review();
            sentry.tend(station, self.polling.as_deref());
        }
        // A folder or a match may have come while the watches were being set, and a first claim makes a folder.
        let outdated = self.wanted_folders(&workspace) != self.folders
            || (workspace.has_globs()
                && self.is_file == Some(false)
                && workspace.targets().len() != self.sentries.len());
        self.next_survey = if outdated {
            Some(Instant::now())
        } else {
            self.polling.as_ref().map(|_| Instant::now() + 4 * POLL)
        };

        let differs = self.is_file == Some(false) && workspace.unapproved_change()?.is_some();
        let config = text::path(&workspace.root.join(CONFIG));
        Ok(differs.then(|| {
            format!("{config} has changes that nobody approved, and they are not obeyed; see `stateguard status`")
        }))
    }

    /// The folder is watched and not the file, which a rename replaces; and those above it, since a folder that is
    /// made anew silently ends a watch.
    fn wanted_folders(&self, workspace: &Workspace) -> Vec<PathBuf> {
        let mut wanted = workspace.glob_folders();
        wanted.extend(workspace.approval_path().parent().map(Path::to_owned));
        for Target {
            file, root, vault, ..
        } in self.sentries.iter().map(Sentry::target)
        {
            wanted.extend(
                file.ancestors()
                    .skip(1)
                    .take_while(|folder| folder.starts_with(root))
                    .map(resolve),
            );
            wanted.extend(resolve(file).parent().map(Path::to_owned));
            wanted.extend(Some(Store::claim_folder(vault, file)).filter(|claim| claim.is_dir()));
        }
        let existing = |folder: &PathBuf| {
            folder
                .ancestors()
                .find(|folder| folder.is_dir())
                .map(Path::to_owned)
        };
        wanted
            .iter()
            .chain([&workspace.root])
            .filter_map(existing)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// Returns why polling is needed, if it is.
    fn watch(
        &mut self,
        station: &Station,
        post: &Arc<Post>,
        workspace: &Workspace,
    ) -> Option<String> {
        let targets = || self.sentries.iter().map(Sentry::target);
        post.set_interest(Interest::new(workspace, targets()));
        let listener: Arc<dyn Listener> = post.clone();
        let remote = stat::eventless(&workspace.root).is_some();
        let ancestors = workspace
            .root
            .ancestors()
            .skip(1)
            .filter(|folder| !remote && folder.parent().is_some() && folder.is_dir());
        let (folders, unheard) = (
            self.wanted_folders(workspace),
            targets().find_map(|target| stat::eventless(&target.file)),
        );
        rewatch(
            &station.watches.ancestors,
            &listener,
            &mut self.ancestors,
            ancestors.map(Path::to_owned).collect(),
        );
        rewatch(
            &station.watches.folders,
            &listener,
            &mut self.folders,
            folders,
        )
        .or(unheard)
    }

    pub fn finish(&mut self) {
        self.sentries.iter_mut().for_each(Sentry::finish);
    }

    pub fn retire(&mut self, station: &Station, post: &Arc<Post>) {
        let listener: Arc<dyn Listener> = post.clone();
        rewatch(
            &station.watches.folders,
            &listener,
            &mut self.folders,
            Vec::new(),
        );
        rewatch(
            &station.watches.ancestors,
            &listener,
            &mut self.ancestors,
            Vec::new(),
        );
        self.sentries.drain(..).for_each(Sentry::release);
    }
}

/// Returns the first reason why a folder is not watched. One on a network is never handed to notify, whose single
/// thread would hang with it.
fn rewatch(
    routes: &Routes,
    listener: &Arc<dyn Listener>,
    watched: &mut Vec<PathBuf>,
    wanted: Vec<PathBuf>,
) -> Option<String> {
    watched
        .iter()
        .filter(|folder| !wanted.contains(folder))
        .for_each(|folder| routes.remove(folder, listener));
    *watched = wanted;
    let failures: Vec<_> = watched
        .iter()
        .filter_map(|folder| stat::eventless(folder).or_else(|| routes.add(folder, listener).err()))
        .collect();
    failures.into_iter().next()
}
