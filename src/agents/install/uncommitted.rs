//! Keeps a command with this machine's paths out of every file that git would commit.

use std::path::Path;

use super::{HooksFile, Place, Plan, Scope};
use crate::{
    agents::Agent,
    error::Result,
    git::{Repository, merge_driver::literal_pattern},
    text,
};

impl Plan<'_> {
    /// The project, if the commands are not fit to be committed there.
    pub(super) fn project_to_spare(&self) -> Option<&Path> {
        let Scope::Project(root) = self.scope else {
            return None;
        };
        self.launcher.own_paths().next()?;
        (self.expects_repository || Repository::holding(root).is_some()).then_some(root)
    }

    /// Where the part goes in place of `usual`: the agent's local file, or else the usual one if git can be told
    /// to pass it over, or else the user's own settings. It is nothing if the part must be left out.
    pub(super) fn uncommitted_place(
        &mut self,
        agent: Agent,
        usual: Place,
    ) -> Result<Option<Place>> {
        let Some(root) = self
            .project_to_spare()
            .filter(|_| !matches!(usual, Place::Instructions(_)))
        else {
            return Ok(Some(usual));
        };
        let root = root.to_owned();
        let repository = Repository::holding(&root);
        let local = usual.local_twin(agent, &root)?;
        // If git gives no answer, as where it is not installed, the file may be shared.
        if let (None, Some(repository)) = (&local, &repository)
            && !self.is_shared(repository, &usual).unwrap_or(true)
        {
            self.exclude(repository, usual.path())?;
            return Ok(Some(usual));
        }
        // What a teammate has put there works on any machine, and stays.
        let text = self.bytes_of(usual.path())?.unwrap_or_default();
        let is_there = |path: &String| memchr::memmem::find(&text, path.as_bytes()).is_some();
        if self.launcher.own_paths().any(is_there) {
            self.take_out(&usual)?;
        }
        match (local, &repository) {
            (Some(local), None) => {
                self.ignore(local.path())?;
                Ok(Some(local))
            }
            (Some(local), Some(repository)) if !repository.tracks(local.path()).unwrap_or(true) => {
                self.exclude(repository, local.path())?;
                Ok(Some(local))
            }
            _ if matches!(usual, Place::Hooks(_)) => {
                Ok(HooksFile::of(agent, Scope::User)?.map(|file| Place::Hooks(file.into())))
            }
            _ => {
                let file = text::path(usual.path().strip_prefix(&root).unwrap_or(usual.path()));
                let way_out = match repository {
                    Some(_) => "there are none with stateguard on PATH and no STATEGUARD_HOME",
                    None => {
                        "run setup again after `git init`, when git can be told to pass it over"
                    }
                };
                self.notes.push(format!(
                    "{agent} gets no MCP server, since git would commit this machine's paths in {file}; {way_out}"
                ));
                Ok(None)
            }
        }
    }

    /// Whether git has the file, or would add it along with something of the user's.
    fn is_shared(&self, repository: &Repository, place: &Place) -> Result<bool> {
        let name = repository.name_of(place.path());
        let would_add = !repository
            .git(&["ls-files", "--others", "--exclude-standard", "--", &name])
            .text()?
            .is_empty();
        let text = super::read_file(place.path())?
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let is_all_ours = text.is_some_and(|text| matches!(place.remove_from(&text), Ok(None)));
        Ok((would_add && !is_all_ours) || repository.tracks(place.path())?)
    }

    /// Names the file in this clone's own list of what git ignores.
    fn exclude(&mut self, repository: &Repository, file: &Path) -> Result<()> {
        let list = repository.common_folder.join("info").join("exclude");
        self.add_pattern(&list, &repository.name_of(file))
    }

    /// Names a local file in a `.gitignore` beside it. That may be committed, since nobody's local file should be.
    fn ignore(&mut self, file: &Path) -> Result<()> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        self.add_pattern(&file.with_file_name(".gitignore"), &name)
    }

    fn add_pattern(&mut self, list: &Path, name: &str) -> Result<()> {
        let (old, line) = (self.bytes_of(list)?, format!("/{}", literal_pattern(name)));
        let mut new = old.clone().unwrap_or_default();
        if !String::from_utf8_lossy(&new)
            .lines()
            .any(|other| other == line)
        {
            new.extend(
                new.last()
                    .is_some_and(|&last| last != b'\n')
                    .then_some(b'\n'),
            );
            new.extend(format!("{line}\n").bytes());
            self.put(list, old, Some(new));
        }
        Ok(())
    }
}
