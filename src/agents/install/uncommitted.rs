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
    /// The project and its repository, if the commands are not fit to be committed there.
    pub(super) fn repository_to_spare(&self) -> Option<(&Path, Repository)> {
        let Scope::Project(root) = self.scope else {
            return None;
        };
        self.launcher.own_paths().next()?;
        Some((root, Repository::holding(root)?))
    }

    /// Where the part goes in place of `usual`: the agent's local file, or else the usual one if git can be told
    /// to pass it over, or else the user's own settings. It is nothing if the part must be left out.
    pub(super) fn uncommitted_place(
        &mut self,
        agent: Agent,
        usual: Place,
    ) -> Result<Option<Place>> {
        let Some((root, repository)) = self
            .repository_to_spare()
            .filter(|_| !matches!(usual, Place::Instructions(_)))
        else {
            return Ok(Some(usual));
        };
        let root = root.to_owned();
        let local = usual.local_twin(agent, &root)?;
        if local.is_none() && !self.is_shared(&repository, &usual)? {
            self.exclude(&repository, usual.path())?;
            return Ok(Some(usual));
        }
        // What a teammate has put there works on any machine, and stays.
        let text = self.bytes_of(usual.path())?.unwrap_or_default();
        let is_there = |path: &String| memchr::memmem::find(&text, path.as_bytes()).is_some();
        if self.launcher.own_paths().any(is_there) {
            self.take_out(&usual)?;
        }
        match (local, &usual) {
            (Some(local), _) if !repository.tracks(local.path())? => {
                self.exclude(&repository, local.path())?;
                Ok(Some(local))
            }
            (_, Place::Hooks(_)) => {
                Ok(HooksFile::of(agent, Scope::User)?.map(|file| Place::Hooks(file.into())))
            }
            _ => {
                let file = text::plain(&repository.name_of(usual.path()));
                self.notes.push(format!(
                    "{agent} gets no MCP server, since git would commit this machine's paths in {file}; \
                     there are none with stateguard on PATH and no STATEGUARD_HOME"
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
        let (old, line) = (
            self.bytes_of(&list)?,
            format!("/{}", literal_pattern(&repository.name_of(file))),
        );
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
            self.put(&list, old, Some(new));
        }
        Ok(())
    }
}
