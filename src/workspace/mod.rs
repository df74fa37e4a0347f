//! A workspace: the folder whose files are guarded, the rules for each, and where their history is
//! kept.

mod approval;
pub mod git_patterns;
pub mod gone;
mod guarded_file;
pub mod home;
pub mod main_file;
pub mod moves;
pub mod place;
mod search;
pub mod setup_record;
pub mod tools;
mod transfer;
pub mod worktrees;

use std::{
    path::{Component, Path, PathBuf},
    sync::Arc,
};

pub use self::{
    approval::{CONFIG, ConfigSource},
    guarded_file::GuardedFile,
    search::exists_or_has_history,
};
use self::{guarded_file::Rules, home::Home};
use crate::{
    document::Format,
    error::{Error, Hint, Result},
    os,
    policy::{Config, Configs, preset},
    text,
};
use crate::{
    git::Repository,
    store::{Store, StoreRoot},
};

#[derive(Clone)]
pub struct Workspace {
    pub root: PathBuf,
    pub store_root: StoreRoot,
    /// The configuration that a person approved. With none, the default preset applies.
    pub config: Option<Arc<Config>>,
    pub configs: Configs,
    /// Whether the root was in a git repository when this was made.
    is_in_git: bool,
    /// In a git worktree of an added workspace, that workspace. See [`worktrees`].
    original: Option<Arc<Workspace>>,
}

/// An absolute path with links resolved, as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    // `absolute` refuses an empty path, which means the current folder.
    let path = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned());
    match (
        dunce::canonicalize(&path),
        path.parent(),
        path.components().next_back(),
    ) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(Component::ParentDir)) => resolve(parent)
            .parent()
            .map_or(path.clone(), Path::to_owned),
        (_, Some(parent), Some(last)) => resolve(parent).join(last),
        _ => path,
    }
}

/// A path that does not exist yet is a file if it ends like one of the formats, and otherwise a workspace.
pub fn names_a_file(path: &Path) -> bool {
    match path.metadata() {
        Ok(found) if found.is_file() || found.is_dir() => found.is_file(),
        _ => Format::of_path(path) != Format::JsonOrText,
    }
}

/// Fails for a missing workspace, which is probably a typo. A missing file is fine, since the guard
/// can wait for it.
pub fn check_subject(path: &Path) -> Result<()> {
    if path.exists() || names_a_file(path) {
        return Ok(());
    }
    Err(Error::new(
        format!("there is no folder {}", text::path(path)),
        "check the path",
    ))
}

/// The possible shared store roots for this workspace. A new one is created at the first.
pub fn shared_store_roots(root: &Path, repository: Option<&Repository>) -> Vec<StoreRoot> {
    let in_git =
        repository.map(|git| StoreRoot::shared(git.git_folder.join("stateguard"), &git.top));
    in_git
        .into_iter()
        .chain([StoreRoot::shared(root.join(".stateguard"), root)])
        .collect()
}

impl Workspace {
    /// The workspace whose root is exactly this resolved folder.
    pub fn at(home: &Home, root: &Path) -> Result<Self> {
        let mut workspace = Self::unconfigured(home, root);
        workspace.config = workspace
            .obeyed()?
            .map(|approved| approved.parse(&workspace))
            .transpose()?;
        Ok(workspace)
    }

    pub fn unconfigured(home: &Home, root: &Path) -> Self {
        let repository = Repository::holding(root);
        let original = repository
            .as_ref()
            .and_then(|repository| worktrees::original_of(home, root, repository))
            .map(|root| Self::by_itself(home, &root, Repository::holding(&root).as_ref()));
        Self {
            original: original.map(Arc::new),
            ..Self::by_itself(home, root, repository.as_ref())
        }
    }

    fn by_itself(home: &Home, root: &Path, repository: Option<&Repository>) -> Self {
        let shared = shared_store_roots(root, repository)
            .into_iter()
            .find(|store_root| os::is_shared_folder(&store_root.path));
        Self {
            root: root.to_owned(),
            store_root: shared.unwrap_or_else(|| home.store_root.clone()),
            config: None,
            configs: home.configs.clone(),
            is_in_git: repository.is_some(),
            original: None,
        }
    }

    /// The root of the nearest workspace at or above `start`.
    pub fn find_root(home: &Home, start: &Path) -> Option<PathBuf> {
        start
            .ancestors()
            .find(|folder| Self::is_root(home, folder))
            .map(Path::to_owned)
    }

    /// A folder whose guarded files were deleted still counts as a root if it has a store.
    fn is_root(home: &Home, folder: &Path) -> bool {
        let file = join(folder, preset::DEFAULT_PATH);
        let remembered = |store_root: &StoreRoot| {
            Store::path_for(store_root, &file).exists()
                || approval::path(store_root, folder).exists()
        };
        let shared = [
            folder.join(".git").join("stateguard"),
            folder.join(".stateguard"),
        ];
        file.parent().is_some_and(Path::is_dir)
            || folder.join(CONFIG).exists()
            || ((remembered(&home.store_root)
                || shared.iter().any(|store_root| store_root.exists()))
                && Self::unconfigured(home, folder).has_history())
            || Repository::holding(folder).is_some_and(|repository| {
                worktrees::original_of(home, folder, &repository).is_some()
            })
    }

    /// False for a folder where a guard once waited for a file that never came.
    fn has_history(&self) -> bool {
        let store = Store::open(&self.store_root, &join(&self.root, preset::DEFAULT_PATH));
        approval::path(&self.store_root, &self.root).exists()
            || store.is_err()
            || store
                .ok()
                .flatten()
                .is_some_and(|store| store.journal().is_ok_and(|journal| journal.size() > 0))
    }

    pub fn find(home: &Home, start: &Path) -> Result<Self> {
        Self::at(home, &Self::root_at_or_above(home, start)?)
    }

    fn root_at_or_above(home: &Home, start: &Path) -> Result<PathBuf> {
        let missing = || {
            let message = format!(
                "no {} and no {CONFIG} in {} or above it",
                preset::DEFAULT_PATH,
                text::path(start)
            );
            Error::new(
                message,
                "go to the project, name a file with --file, or run " + Hint::stateguard("init"),
            )
        };
        Self::find_root(home, start).ok_or_else(missing)
    }

    /// The workspace of a file that a person named, and that file, whether or not a configuration
    /// names it too.
    pub fn of_file(home: &Home, file: &Path) -> Result<(Self, GuardedFile)> {
        let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        // A preset's own folder may be a symlink. Resolve only the folders above it, so that the
        // file gets the same path however it is named.
        let known = preset::PATHS_IN_FOLDERS
            .into_iter()
            .find(|known| file.ends_with(known));
        let depth = known.map_or(1, |known| known.split('/').count());
        let folder = file.ancestors().nth(depth).unwrap_or(&file);
        let (root, file) = (
            resolve(folder),
            resolve(folder).join(
                file.strip_prefix(folder)
                    .unwrap_or(&file)
                    .iter()
                    .collect::<PathBuf>(),
            ),
        );
        for above in file
            .ancestors()
            .skip(1)
            .filter(|folder| Self::is_root(home, folder))
        {
            let workspace = Self::at(home, above)?;
            if let Some(guarded) = workspace.guarded_file(&file) {
                return Ok((workspace, guarded));
            }
        }
        let workspace = Self::unconfigured(home, &root);
        let guarded = GuardedFile::new(&workspace, file, Rules::Preset);
        Ok((workspace, guarded))
    }

    /// What a path given to `watch` or `add` stands for: a workspace's files, or one file.
    pub fn of_subject(home: &Home, path: &Path) -> Result<(Self, Vec<GuardedFile>)> {
        if names_a_file(path) {
            return Self::of_file(home, path)
                .map(|(workspace, guarded)| (workspace, vec![guarded]));
        }
        let workspace = Self::at(home, path)?;
        let guarded_files = workspace.files();
        Ok((workspace, guarded_files))
    }

    /// Its files. Fails if all that makes it a workspace is a configuration that nobody approved.
    pub fn approved_files(&self) -> Result<Vec<GuardedFile>> {
        let files = self.files();
        let has_default = || {
            files.iter().any(|guarded| {
                guarded.folder().exists()
                    || Store::path_for(&guarded.store_root, &guarded.path).exists()
            })
        };
        if self.config.is_none() && self.root.join(CONFIG).exists() && !has_default() {
            ConfigSource::read(&self.root, &self.configs)?;
            let message = format!(
                "nobody has approved {}",
                text::path(&self.root.join(CONFIG))
            );
            return Err(Error::new(
                message,
                "read it, then run " + Hint::stateguard("approve"),
            ));
        }
        Ok(files)
    }

    /// The first section that matches decides a file's rules.
    pub fn guarded_file(&self, file: &Path) -> Option<GuardedFile> {
        let relative = file.strip_prefix(&self.root).ok()?;
        let Some(config) = &self.config else {
            return (relative == Path::new(preset::DEFAULT_PATH))
                .then(|| GuardedFile::new(self, file.into(), Rules::Preset));
        };
        let ours = |part: &std::ffi::OsStr| {
            part == ".git"
                || part == ".stateguard"
                || part.to_string_lossy().contains(".stateguard-")
        };
        let section = config
            .sections
            .iter()
            .find(|section| {
                section.path.names(relative)
                    || (section.path.matches(relative) && !is_temporary(file))
            })
            .filter(|_| !relative.iter().any(ours))?;
        Some(GuardedFile::new(
            self,
            file.into(),
            Rules::Configured(section.policy.clone()),
        ))
    }

    /// The repository that a resolved folder is in. If the root is in none, the search ends there.
    pub fn repository_holding(&self, folder: &Path) -> Option<Repository> {
        let may_be_top = |top: &&Path| self.is_in_git || *top != self.root;
        folder
            .ancestors()
            .take_while(may_be_top)
            .find_map(Repository::at)
    }

    /// The same workspace, with its history in another place.
    pub fn with_store_root(&self, store_root: StoreRoot) -> Self {
        Self {
            store_root,
            ..self.clone()
        }
    }
}

/// Whether this looks like a writer's temporary file, such as `plan.tmp.json`. It is renamed away a
/// moment later, and the guard must not restore it.
fn is_temporary(file: &Path) -> bool {
    let name = file
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_draft = |word: &str| {
        matches!(
            word.trim_end_matches(char::is_numeric),
            "tmp" | "temp" | "swp"
        )
    };
    name.starts_with(".#")
        || name.ends_with('~')
        || name.split(|c: char| !c.is_alphanumeric()).any(is_draft)
}

/// Joins with the platform's separator, so that a file's path has only one spelling.
fn join(root: &Path, relative: &str) -> PathBuf {
    relative
        .split('/')
        .filter(|part| !part.is_empty())
        .fold(root.to_owned(), |path, part| path.join(part))
}
