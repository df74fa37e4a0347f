//! What the global options say: which files a command is about, and how it reports.

use std::{
    cell::OnceCell,
    collections::HashSet,
    path::{Path, PathBuf},
};

use jiff::tz::TimeZone;
use serde::Serialize;

use super::{Answer, output, progress};
use crate::{
    error::{Error, IoContext, Reader, Result},
    inspect,
    report::{self, Audience},
    text,
    workspace::{
        CONFIG, ConfigSource, GuardedFile, Workspace, exists_or_has_history, home::Home, resolve,
    },
};

pub struct Context {
    /// Kept as a `Result`, so that only the commands that need a home fail without one.
    home: Result<Home>,
    pub here: PathBuf,
    pub file: Option<PathBuf>,
    pub json: bool,
    /// Whether `-C` was given, so that the user's shell may be in another folder than `here`.
    moved: bool,
    /// Kept because every hint depends on it, and finding it searches the workspace.
    file_count: OnceCell<usize>,
}

impl Context {
    pub fn new(folder: Option<PathBuf>, file: Option<PathBuf>, json: bool) -> Result<Self> {
        let home = Home::find();
        if let Some(folder) = &folder {
            std::env::set_current_dir(folder).cannot("go to", folder)?;
        }
        Ok(Self {
            home,
            here: resolve(".".as_ref()),
            file,
            json,
            moved: folder.is_some(),
            file_count: OnceCell::new(),
        })
    }

    pub fn home(&self) -> Result<&Home> {
        self.home.as_ref().map_err(Clone::clone)
    }

    /// Prints `json` with `--json`, and otherwise `words`.
    pub fn report(&self, json: &impl Serialize, words: &str) -> Result<()> {
        if self.json {
            output::print_json(json)
        } else {
            output::print(words)
        }
    }

    /// Reports, and ends a command that has done its job.
    pub fn finish(&self, json: &impl Serialize, words: &str) -> Result<Answer> {
        self.report(json, words).map(|()| Answer::Yes)
    }

    pub fn audience(&self, guarded: &GuardedFile) -> Audience {
        let mut audience = Audience::anywhere(&guarded.path, TimeZone::system());
        audience.is_workspace_gone = !guarded.root.exists();
        if !self.here.starts_with(&guarded.root) {
            return audience;
        }
        audience.file = guarded.name();
        if self.moved || (self.file.is_some() && !self.is_in(&guarded.root)) {
            return audience;
        }
        if guarded.is_default() || (self.file.is_none() && self.file_count() == 1) {
            audience.command = "stateguard".into();
        } else if self.file_count() > 1
            && self.here == guarded.root
            && !audience.file.starts_with('-')
        {
            audience.command = format!("stateguard --file {}", text::shell_word(&audience.file));
        }
        audience
    }

    /// How many files the workspace around the current folder guards.
    fn file_count(&self) -> usize {
        *self.file_count.get_or_init(|| {
            let workspace = self
                .home()
                .and_then(|home| Workspace::find(home, &self.here));
            workspace.map_or(0, |workspace| workspace.files().len())
        })
    }

    /// Whether a command with no options, typed in the user's shell, works on this workspace.
    fn is_in(&self, root: &Path) -> bool {
        !self.moved && self.root().is_ok_and(|found| found == root)
    }

    /// How the user calls stateguard for the workspace at `root` as a whole.
    pub fn command_in(&self, root: &Path) -> String {
        if self.is_in(root) {
            "stateguard".into()
        } else {
            report::command_in(root)
        }
    }

    /// Makes a hint's commands repeat the user's `--file` or `-C`.
    pub fn reader(&self) -> Reader {
        let named = self
            .file
            .as_ref()
            .and_then(|file| Workspace::of_file(self.home().ok()?, file).ok());
        match named {
            Some((_, guarded)) => self.reader_of(&guarded),
            None if self.moved => self.reader_calling(report::command_in(&self.here)),
            None => Reader::default(),
        }
    }

    /// Makes a hint's commands work on this one file.
    pub fn reader_of(&self, guarded: &GuardedFile) -> Reader {
        self.reader_calling(self.audience(guarded).command)
    }

    fn reader_calling(&self, stateguard: String) -> Reader {
        let mut reader = Reader::calling(stateguard);
        if self.moved {
            reader.git = format!("git -C {}", text::shell_path(&self.here));
        }
        reader
    }

    /// Does work on one file, and makes the hint of any error name that file.
    pub fn with_file<T>(
        &self,
        guarded: &GuardedFile,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        work().map_err(|error| error.for_reader(&self.reader_of(guarded)))
    }

    /// The nearest workspace's root, or else the current folder.
    pub fn root(&self) -> Result<PathBuf> {
        Ok(Workspace::find_root(self.home()?, &self.here).unwrap_or(self.here.clone()))
    }

    pub fn workspace(&self) -> Result<(Workspace, Vec<GuardedFile>)> {
        match &self.file {
            Some(file) => Workspace::of_file(self.home()?, file)
                .map(|(workspace, guarded)| (workspace, vec![guarded])),
            None => self.files_of(Workspace::find(self.home()?, &self.here)?),
        }
    }

    pub fn files_of(&self, workspace: Workspace) -> Result<(Workspace, Vec<GuardedFile>)> {
        let files = workspace.approved_files().map_err(|error| {
            error.for_reader(&self.reader_calling(self.command_in(&workspace.root)))
        })?;
        Ok((workspace, files))
    }

    /// The file that `--file` names, or else the workspace's, of which there must be at least one.
    pub fn files(&self) -> Result<Vec<GuardedFile>> {
        let (workspace, files) = self.workspace()?;
        if files.is_empty() {
            let root = text::path(&workspace.root);
            return Err(Error::new(
                format!("no file in {root} matches {CONFIG} yet"),
                "name one with --file",
            ));
        }
        Ok(files)
    }

    /// For commands that only judge: the file that `--file` names, or else all of the workspace's.
    pub fn files_to_judge(&self) -> Result<Vec<GuardedFile>> {
        match &self.file {
            Some(file) => Ok(vec![self.file_to_judge(file)?]),
            None => Ok(self.workspace_to_judge(&self.here)?.files()),
        }
    }

    pub fn file_to_judge(&self, file: &Path) -> Result<GuardedFile> {
        let (_, named) = Workspace::of_file(self.home()?, file)?;
        let workspace = self.workspace_to_judge(named.folder())?;
        Ok(workspace.guarded_file(&named.path).unwrap_or(named))
    }

    /// If no configuration was ever approved, as in CI, this uses the unapproved one.
    fn workspace_to_judge(&self, start: &Path) -> Result<Workspace> {
        let home = self.home()?;
        let root = Workspace::find_root(home, start).unwrap_or(start.to_owned());
        let mut workspace = Workspace::at(home, &root)?;
        if workspace.config.is_none() {
            workspace.config = ConfigSource::read(&workspace.root, &workspace.configs)?
                .map(|draft| draft.parse(&workspace.root, &workspace.configs))
                .transpose()?;
        }
        Ok(workspace)
    }

    /// The files of this workspace, of those that were added, and of any other that has a history.
    pub fn all_files(&self) -> Result<Vec<GuardedFile>> {
        let home = self.home()?;
        let mut files = self.workspace().map(|(_, files)| files).unwrap_or_default();
        for path in progress::over("Finding files", &home.added()) {
            match Workspace::of_subject(home, path) {
                Ok((_, found)) => files.extend(found),
                Err(error) => output::warn(error),
            }
        }
        let mut seen = HashSet::new();
        files.retain(|guarded| seen.insert(guarded.path.clone()));
        let mut others = home.store_root.known_files();
        others.retain(|file| file.is_absolute() && !seen.contains(file));
        let others = others
            .iter()
            .filter_map(|file| Some(Workspace::of_file(home, file).ok()?.1));
        // An empty store is left by a file that never held a good version. It matters only while a
        // guard waits for that file.
        files.extend(others.filter(|guarded| {
            exists_or_has_history(guarded) || inspect::status(guarded).pid.is_some()
        }));
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }
}
