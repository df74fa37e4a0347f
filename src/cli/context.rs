//! What the global options say: which files a command is about, and how it reports.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use jiff::tz::TimeZone;
use serde::Serialize;

use super::{Answer, output};
use crate::{
    error::{Error, IoContext, Reader, Result},
    report::{self, Audience},
    text,
    workspace::{CONFIG, ConfigSource, GuardedFile, Workspace, home::Home, resolve},
};

pub struct Context {
    /// Kept as a `Result`, so that only the commands that need a home fail without one.
    home: Result<Home>,
    pub here: PathBuf,
    /// The first of `named_files`. Only a few commands take more.
    pub file: Option<PathBuf>,
    pub named_files: Vec<PathBuf>,
    pub json: bool,
    /// Whether `-C` was given, so that the user's shell may be in another folder than `here`.
    moved: bool,
    /// Kept because every hint depends on it, and finding it searches the workspace.
    own: OnceLock<Option<Own>>,
    /// The first workspace whose files were listed, and how many it has.
    counted: OnceLock<(PathBuf, usize)>,
    /// The other workspaces whose files are named by a short label, and not by their whole path.
    labels: OnceLock<Vec<(PathBuf, String)>>,
}

/// The workspace around the current folder.
struct Own {
    root: PathBuf,
    file_count: usize,
    worktrees: Vec<PathBuf>,
}

impl Context {
    pub fn new(folder: Option<PathBuf>, named_files: Vec<PathBuf>, json: bool) -> Result<Self> {
        let home = Home::find();
        if let Some(folder) = &folder {
            std::env::set_current_dir(folder).cannot("go to", folder)?;
        }
        Ok(Self {
            home,
            here: resolve(".".as_ref()),
            file: named_files.first().cloned(),
            named_files,
            json,
            moved: folder.is_some(),
            own: OnceLock::new(),
            counted: OnceLock::new(),
            labels: OnceLock::new(),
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
        if guarded.owner.is_some() {
            let mut audience = guarded.audience();
            audience.file = guarded.name();
            return audience;
        }
        let Some(own) = self.own().filter(|_| self.is_in(&guarded.root)) else {
            let mut audience = guarded.audience();
            audience.file = self.name_in(&guarded.root, guarded.relative_path());
            return audience;
        };
        let mut audience = Audience::anywhere(&guarded.path, TimeZone::system());
        let name = guarded.name();
        if guarded.is_default() || (self.file.is_none() && own.file_count == 1) {
            audience.take_as_default();
        } else if own.file_count > 1 && self.here == guarded.root && !name.starts_with('-') {
            audience.command = format!("stateguard --file {}", text::shell_word(&name));
        }
        audience.file = self.name_in(&guarded.root, guarded.relative_path());
        audience
    }

    /// What to call a path inside the workspace at `root`.
    pub fn name_in(&self, root: &Path, relative: &Path) -> String {
        let labels = self
            .labels
            .get_or_init(|| labels(self.own().map_or(&[], |own| &own.worktrees)));
        match labels.iter().find(|(other, _)| other == root) {
            Some((_, label)) => format!("{label}: {}", text::path(relative)),
            None if self.here.starts_with(root) => text::path(relative),
            None => text::path(&root.join(relative)),
        }
    }

    /// Has each file named with a label for its workspace, for a report on several of those.
    pub fn name_among(&self, roots: &[PathBuf], has_whole_paths: bool) {
        let whole = || {
            roots
                .iter()
                .map(|root| (root.clone(), text::path(root)))
                .collect()
        };
        self.labels
            .set(if has_whole_paths {
                whole()
            } else {
                labels(roots)
            })
            .ok();
    }

    /// A short way to type a path in the user's shell.
    pub fn path_to(&self, path: &Path) -> String {
        let ways = [(Some(&*self.here), ""), (self.here.parent(), "..")];
        let relative = ways
            .iter()
            .find_map(|(start, way)| Some(Path::new(way).join(path.strip_prefix((*start)?).ok()?)));
        let relative = relative
            .map(|it| text::path(&it))
            .filter(|it| it.len() < path.as_os_str().len());
        let is_plain =
            |it: &String| !self.moved && !it.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        relative.filter(is_plain).unwrap_or(text::path(path))
    }

    fn own(&self) -> Option<&Own> {
        let find = || {
            let home = self.home().ok()?;
            let root = self.root().ok()?;
            let workspace = Workspace::find(home, &self.here).ok();
            Some(Own {
                file_count: match self.counted.get() {
                    Some((counted, count)) if *counted == root => *count,
                    _ => workspace.as_ref().map_or(0, |it| it.files().len()),
                },
                root,
                worktrees: workspace.map_or(Vec::new(), |it| it.worktree_roots(home)),
            })
        };
        self.own.get_or_init(find).as_ref()
    }

    /// Whether a command with no options, typed in the user's shell, works on this workspace.
    fn is_in(&self, root: &Path) -> bool {
        !self.moved && self.own().is_some_and(|own| own.root == root)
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
        let reader = self.audience(guarded).reader();
        Reader {
            tagged: reader.tagged,
            ..self.reader_calling(reader.stateguard)
        }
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
        self.counted
            .get_or_init(|| (workspace.root.clone(), files.len()));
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

    pub fn files_or_none(&self) -> Result<Vec<GuardedFile>> {
        Ok(self.workspace()?.1)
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
}

/// The name of each folder, or its whole path where two have the same.
fn labels(roots: &[PathBuf]) -> Vec<(PathBuf, String)> {
    let label = |root: &PathBuf| {
        let is_unique = roots
            .iter()
            .filter(|other| other.file_name() == root.file_name())
            .count()
            == 1;
        (
            root.clone(),
            if is_unique {
                text::folder_name(root)
            } else {
                text::path(root)
            },
        )
    };
    roots.iter().map(label).collect()
}
