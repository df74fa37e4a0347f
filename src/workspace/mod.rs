//! A workspace: the folder whose files are guarded, the rules for each, and where their history is
//! kept.

pub mod approval;
mod gains;
pub mod git_patterns;
mod guarded_file;
pub mod home;
mod listing;
pub mod main_file;
pub mod outside;
mod outside_files;
mod paths;
pub mod place;
pub mod renames;
pub mod restore_record;
mod search;
pub mod setup_record;
mod sighting;
mod spelling;
pub mod tools;
mod unguarded;
mod walk;
pub mod worktrees;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

pub use self::{
    approval::{CONFIG, ConfigSource},
    guarded_file::{GuardedFile, exists_or_has_history},
    listing::Listed,
    paths::{check_subject, follow_links, names_a_file, resolve},
};
use self::{
    gains::Gains,
    guarded_file::{GitCache, Rules},
    home::Home,
    listing::Listing,
    outside::OutsideFiles,
    paths::join,
    place::Place,
    renames::Renames,
    sighting::Sighting,
};
use crate::{
    document::text_of,
    error::{Error, Hint, Result},
    file::read_bounded,
    git::Repository,
    os::{self, Folder},
    policy::{Config, Configs, Section, preset},
    store::{Store, StoreRoot},
    text,
};

#[derive(Clone)]
pub struct Workspace {
    pub root: PathBuf,
    pub store_root: StoreRoot,
    /// The configuration that a person approved. With none, the default preset applies.
    pub config: Option<Arc<Config>>,
    pub configs: Configs,
    /// The user's own store root, which differs from `store_root` in a shared workspace.
    personal: StoreRoot,
    renames: Arc<Renames>,
    outside: Arc<OutsideFiles>,
    listing: Listing,
    gains: Gains,
    sighting: Sighting,
    ignores_case: OnceLock<bool>,
    /// The files that have a store, by their folded path. It is read only where spellings can differ.
    known_spellings: Arc<OnceLock<HashMap<PathBuf, PathBuf>>>,
    git: Arc<GitCache>,
    /// Whether the root was in a git repository when this was made.
    is_in_git: bool,
    /// In a git worktree of an added workspace, that workspace. See [`worktrees`].
    original: Option<Arc<Workspace>>,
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
            .map(|approved| approved.parse(root, &workspace.configs))
            .transpose()?;
        workspace.outside = OutsideFiles::read(&home.store_root, root).into();
        workspace.renames = renames::read(&workspace.store_root, root).into();
        Ok(workspace)
    }

    pub fn unconfigured(home: &Home, root: &Path) -> Self {
        let repository = Repository::holding(root);
        let original = repository
            .as_ref()
            .and_then(|repository| worktrees::original_of(home, root, repository))
            .or_else(|| place::original_of_removed(home, root))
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
            personal: home.store_root.clone(),
            renames: Arc::default(),
            outside: Arc::default(),
            listing: Listing::default(),
            gains: Gains::default(),
            sighting: Sighting::default(),
            ignores_case: OnceLock::new(),
            known_spellings: Arc::default(),
            git: Arc::default(),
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
            || place::original_of_removed(home, folder).is_some()
            || Repository::holding(folder).is_some_and(|repository| {
                worktrees::original_of(home, folder, &repository).is_some()
            })
    }

    /// False for a folder where a guard once waited for a file that never came.
    fn has_history(&self) -> bool {
        let default = self.file(join(&self.root, preset::DEFAULT_PATH), Rules::Preset);
        self.approval_path().exists() || guarded_file::has_history(&default)
    }

    pub fn find(home: &Home, start: &Path) -> Result<Self> {
        Self::at(home, &Self::root_at_or_above(home, start)?)
    }

    pub fn root_at_or_above(home: &Home, start: &Path) -> Result<PathBuf> {
        Self::find_root(home, start).ok_or_else(|| {
            let (default, start) = (preset::DEFAULT_PATH, text::path(start));
            Error::new(
                format!("no {default} and no {CONFIG} in {start} or above it"),
                "go to the project, name a file with --file, or run "
                    + Hint::stateguard("setup")
                    + "; `stateguard status --all` lists your projects",
            )
        })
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
        let root = resolve(folder);
        let inside = file.strip_prefix(folder).unwrap_or(&file);
        let file = root.join(PathBuf::from_iter(inside));
        let folders = file
            .ancestors()
            .skip(1)
            .filter(|folder| Self::is_root(home, folder));
        let owner = std::iter::once_with(|| outside::project_of(home, &file)).flatten();
        for root in folders.map(Path::to_owned).chain(owner) {
            let workspace = Self::at(home, &root)?;
            if let Some(guarded) = workspace.guarded_file(&file) {
                return Ok((workspace, guarded));
            }
        }
        let workspace = Self::unconfigured(home, &root);
        let guarded = workspace.file(workspace.own_spelling(&file), Rules::Preset);
        Ok((workspace, guarded))
    }

    pub fn guarded_file(&self, file: &Path) -> Option<GuardedFile> {
        let inside = || {
            let (guarded, section) = self.file_inside(file)?;
            let is_passed_over = section.is_some_and(|it| self.is_only_a_link(&guarded, it));
            (!is_passed_over).then_some(guarded)
        };
        self.file_outside(file).or_else(inside)
    }

    /// Whether it leads to another guarded file, as CLAUDE.md often does to AGENTS.md, or out of the workspace.
    /// Such a path is passed over, unless it is asked for by name or its own history still matters.
    fn is_only_a_link(&self, guarded: &GuardedFile, section: &Section) -> bool {
        let mut inside = guarded.path.ancestors().take_while(|it| *it != self.root);
        if !section.policy.is_optional() || !inside.any(Path::is_symlink) {
            return false;
        }
        let target = follow_links(&guarded.path);
        if !target.starts_with(&self.root) {
            return section.tool_preset.is_some()
                && !section.policy.is_main()
                && !guarded_file::has_history(guarded);
        }
        guarded.path.is_symlink()
            && target != guarded.path
            && self.file_inside(&target).is_some()
            && !guarded_file::matters_by_itself(guarded)
    }

    /// With the `[[file]]` that gives it its rules, if there is a configuration.
    fn file_inside(&self, file: &Path) -> Option<(GuardedFile, Option<&Section>)> {
        let inside = file.strip_prefix(&self.root).ok()?;
        // On Windows, even asking about a file can make its writer's rename fail, so others are left alone.
        let is_named = || self.config.is_none() || self.section_for(inside).is_some();
        if self.ignores_case() && self.renames.is_empty() && !is_named() {
            return None;
        }
        let file = self.own_spelling(file);
        let relative = file.strip_prefix(&self.root).ok()?;
        if self.config.is_none() {
            let first_name = self.renames.get(relative).map_or(relative, |first| first);
            let is_default = [relative, first_name].contains(&preset::DEFAULT_PATH.as_ref());
            return is_default.then(|| (self.file(file, Rules::Preset), None));
        }
        let (_, section) = self.section_for(relative)?;
        let rules = Rules::Configured(section.policy.clone());
        Some((self.file(file, rules), Some(section)))
    }

    /// The `[[file]]` that gives the file its rules, with its index.
    pub fn section_of(&self, guarded: &GuardedFile) -> Option<(usize, &Section)> {
        self.section_for(guarded.relative_path())
    }

    fn section_for(&self, relative: &Path) -> Option<(usize, &Section)> {
        let (config, ignores_case) = (self.config.as_deref()?, self.ignores_case());
        let section =
            |relative| guarded_file::section_for(config, &self.root, relative, ignores_case);
        let first_name = || {
            self.renames
                .get(relative)
                .filter(|_| !config.excludes(relative))
        };
        section(relative).or_else(|| section(first_name()?))
    }

    /// The workspace that this is a worktree of.
    pub fn original_root(&self) -> Option<&Path> {
        Some(&self.original.as_ref()?.root)
    }

    /// The roots of the worktrees that are guarded because this workspace is.
    pub fn worktree_roots(&self, home: &Home) -> Vec<PathBuf> {
        let repository = Repository::holding(&self.root).filter(|_| home.is_added(&self.root));
        let mut copies = repository.map_or(Vec::new(), |it| worktrees::copies_of(&self.root, &it));
        let original =
            |copy: &Path| worktrees::original_of(home, copy, &Repository::holding(copy)?);
        copies.retain(|copy| original(copy).as_ref() == Some(&self.root));
        copies
    }

    /// The same for those that have been removed, whose history is still kept. Another may be at such a path by now.
    pub fn removed_worktree_roots(&self) -> Vec<PathBuf> {
        let mut roots = place::worktrees_of(&self.personal, &self.root);
        let is_made_anew = |root: &Path| {
            Place::read(&self.personal, root).is_some_and(|it| it.is_made_anew || !it.is_in_place())
        };
        roots.retain(|root| !root.exists() || is_made_anew(root));
        roots
    }

    pub fn is_removed_worktree(&self) -> bool {
        self.original.is_some() && !self.root.exists()
    }

    fn file(&self, path: PathBuf, rules: Rules) -> GuardedFile {
        GuardedFile {
            path,
            root: self.root.clone(),
            store_root: self.store_root.clone(),
            owner: None,
            ignores_case: self.ignores_case(),
            rules,
            presets: self.configs.presets.clone(),
            config: self.config.clone(),
            listing: self.listing.clone(),
            gains: self.gains.clone(),
            sighting: self.sighting.clone(),
            git: self.git.clone(),
        }
    }

    pub fn approval_path(&self) -> PathBuf {
        approval::path(&self.store_root, &self.root)
    }

    pub fn renames_path(&self) -> PathBuf {
        renames::path(&self.store_root, &self.root)
    }

    pub fn approval_folder(&self) -> PathBuf {
        self.store_root.path.join(approval::APPROVED)
    }

    pub fn make_approval_folder(&self) -> Result<Folder> {
        self.store_root.make(approval::APPROVED)
    }

    pub fn approved(&self) -> Result<Option<ConfigSource>> {
        approval::read(&self.store_root, &self.root)
    }

    /// The approved configuration. A worktree that has none of its own obeys its original's.
    pub fn obeyed(&self) -> Result<Option<ConfigSource>> {
        match (self.approved()?, &self.original) {
            (None, Some(original)) => original.approved(),
            (approved, _) => Ok(approved),
        }
    }

    /// The workspace whose `stateguard.toml` it obeys.
    pub fn configured_by(&self) -> &Self {
        let original = self.original.as_deref();
        original
            .filter(|_| !self.approval_path().exists())
            .unwrap_or(self)
    }

    pub fn original_approval_path(&self) -> Option<PathBuf> {
        Some(self.original.as_ref()?.approval_path())
    }

    /// `None` removes the approval, so the workspace goes back to the default preset.
    pub fn approve(&self, draft: Option<&ConfigSource>) -> Result<()> {
        approval::write(&self.store_root, &self.root, draft)
    }

    /// Whether `stateguard.toml` is gone, as after `git clean`, while its approved copy is still obeyed.
    pub fn has_lost_configuration(&self) -> bool {
        self.root.is_dir() && !self.root.join(CONFIG).exists() && self.approval_path().exists()
    }

    /// The approved text and the present one, if the file is there and they differ.
    pub fn unapproved_change(&self) -> Result<Option<(String, String)>> {
        if !self.root.join(CONFIG).exists() {
            return Ok(None);
        }
        let listing = |draft: Option<ConfigSource>| draft.map_or(String::new(), |it| it.listing());
        let present = ConfigSource::read(&self.root, &self.configs)
            .map(listing)
            .or_else(|_| read_bounded(&self.root.join(CONFIG)).map(|bytes| text_of(&bytes)))?;
        Ok(Some((listing(self.obeyed()?), present))
            .filter(|(approved, present)| approved != present))
    }

    /// The repository that a resolved folder is in. If the root is in none, the search ends there.
    pub fn repository_holding(&self, folder: &Path) -> Option<Repository> {
        let may_be_top = |top: &&Path| self.is_in_git || *top != self.root;
        folder
            .ancestors()
            .take_while(may_be_top)
            .find_map(Repository::at)
    }

    /// The same workspace, as it would be with this configuration.
    pub fn with_configuration(&self, source: &ConfigSource) -> Result<Self> {
        Ok(Self {
            config: Some(source.parse(&self.root, &self.configs)?),
            ..self.clone()
        })
    }

    /// The same workspace, as it would be with these files of its agents.
    pub fn with_outside(self, outside: OutsideFiles) -> Self {
        Self {
            outside: outside.into(),
            ..self
        }
    }

    /// The same workspace, with its history in another place.
    pub fn with_store_root(&self, store_root: StoreRoot) -> Self {
        Self {
            store_root,
            ..self.clone()
        }
    }
}
