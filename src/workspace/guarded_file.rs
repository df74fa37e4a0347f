//! One guarded file, with its rules and the place of its store.

use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use jiff::{Timestamp, tz::TimeZone};

use super::{
    follow_links,
    gains::Gains,
    listing::{Listed, Listing, Project},
    paths::{is_temporary, join},
    sighting::Sighting,
};
use crate::{
    document::{Document, Format},
    error::{Error, ErrorKind, Hint, IoContext, Result},
    file::FileHandle,
    git::{NoteList, ReadAhead},
    history::{Event, Mode},
    os::{Folder, names},
    policy::{
        Config, FilePath, Policy, Section,
        preset::{self, Preset, Presets},
    },
    report::Audience,
    rules::Progress,
    store::{Journal, Store, StoreRoot},
    text,
};

#[derive(Clone)]
pub struct GuardedFile {
    pub path: PathBuf,
    pub root: PathBuf,
    pub store_root: StoreRoot,
    /// Set for a file in an agent's own folder. `root` is then a folder of the agent's.
    pub owner: Option<Arc<Owner>>,
    /// Whether its disk takes a name in any letter case for the same.
    pub ignores_case: bool,
    pub(super) rules: Rules,
    pub(super) presets: Presets,
    pub(super) config: Option<Arc<Config>>,
    pub(super) listing: Listing,
    pub gains: Gains,
    pub(super) sighting: Sighting,
    pub git: Arc<GitCache>,
}

/// What the files of one workspace share, so that git is not started for each.
#[derive(Default)]
pub struct GitCache {
    pub answers: ReadAhead,
    pub notes: NoteList,
}

pub struct Owner {
    pub project: PathBuf,
    pub tool: &'static str,
}

#[derive(Clone)]
pub(super) enum Rules {
    /// No configuration names the file, so its name or its content chooses a preset.
    Preset,
    Configured(Arc<Policy>),
}

/// The first section that matches a path inside the workspace, with its index.
pub(super) fn section_for<'a>(
    config: &'a Config,
    root: &Path,
    relative: &Path,
    ignores_case: bool,
) -> Option<(usize, &'a Section)> {
    let folded = ignores_case.then(|| names::fold_path(relative));
    let relative = folded.as_deref().unwrap_or(relative);
    let spelt = |path: &'a FilePath| if ignores_case { path.folded() } else { path };
    let is_ours = |part: &std::ffi::OsStr| {
        part == ".git" || part == ".stateguard" || part.to_string_lossy().contains(".stateguard-")
    };
    let found = config.sections.iter().enumerate().find(|(_, section)| {
        let path = spelt(&section.path);
        path.matches(relative) && (path.names(relative) || !is_temporary(&root.join(relative)))
    });
    let is_excluded = || {
        config
            .exclude
            .iter()
            .any(|path| spelt(path).matches(relative))
    };
    found.filter(|_| !relative.iter().any(is_ours) && !is_excluded())
}

impl GuardedFile {
    /// The file's rules. `document` is its last good version, or else its current content. Pass
    /// `None` if only settings such as `keep` are needed.
    pub fn policy(&self, document: Option<&Document>) -> Result<Arc<Policy>> {
        let policy = match &self.rules {
            Rules::Configured(policy) => policy,
            Rules::Preset => &self.preset(document)?.policy,
        };
        self.presets
            .with_format_defaults(policy, self.format(), document)
    }

    pub fn format(&self) -> Format {
        let configured = match &self.rules {
            Rules::Configured(policy) => policy.format,
            Rules::Preset => None,
        };
        configured.unwrap_or_else(|| Format::of_path(&self.path))
    }

    /// The preset that fits it by its name, its content or its format.
    pub fn preset(&self, document: Option<&Document>) -> Result<&Preset> {
        if let Some(preset) = self.presets.for_path(&self.path)? {
            return Ok(preset);
        }
        let default = self.presets.named(preset::DEFAULT)?;
        let progress =
            document.and_then(|document| Progress::of_run(&default.policy, document.root()));
        if progress.is_some_and(|progress| progress.is_recognisable()) {
            return Ok(default);
        }
        self.presets.for_format(self.format(), document)
    }

    /// Whether a command in its workspace finds it with no `--file` and no configuration.
    pub fn is_default(&self) -> bool {
        matches!(self.rules, Rules::Preset)
            && self.path.strip_prefix(&self.root) == Ok(Path::new(preset::DEFAULT_PATH))
    }

    /// The file's path inside its workspace, safe to print.
    pub fn name(&self) -> String {
        let path = text::path(self.relative_path());
        match &self.owner {
            Some(owner) => format!("{}: {path}", owner.tool),
            None => path,
        }
    }

    /// The root of the workspace that it belongs to.
    pub fn project_root(&self) -> &Path {
        self.owner
            .as_ref()
            .map_or(&self.root, |owner| &owner.project)
    }

    /// Its path as a configuration names it.
    pub fn pattern(&self) -> String {
        FilePath::escape(&self.name().replace('\\', "/"))
    }

    pub fn with_rules(&self, policy: Arc<Policy>) -> Self {
        Self {
            rules: Rules::Configured(policy),
            ..self.clone()
        }
    }

    /// How to speak of it to a reader who may be in any folder.
    pub fn audience(&self) -> Audience {
        let mut audience = Audience::anywhere(&self.path, TimeZone::system());
        audience.is_workspace_gone = !self.root.exists();
        if self.store_root.is_shared() {
            // Its store is inside the workspace, so no search from outside finds it.
            audience.drop_tag();
        }
        audience
    }

    pub fn relative_path(&self) -> &Path {
        self.path.strip_prefix(&self.root).unwrap_or(&self.path)
    }

    /// Another file of its workspace, if the configuration names that.
    pub fn other_file(&self, path: PathBuf) -> Option<Self> {
        let relative = path.strip_prefix(&self.root).ok()?;
        let rules = match &self.config {
            Some(config) => Rules::Configured(
                section_for(config, &self.root, relative, self.ignores_case)?
                    .1
                    .policy
                    .clone(),
            ),
            None => (relative == Path::new(preset::DEFAULT_PATH)).then_some(Rules::Preset)?,
        };
        Some(Self {
            path,
            rules,
            ..self.clone()
        })
    }

    /// All the files of its project, as they were at this time or later.
    pub fn project_files(&self, time: Timestamp) -> Arc<[Listed]> {
        let project = Project {
            root: if self.owner.is_some() {
                self.folder()
            } else {
                &self.root
            },
            file: &self.path,
            store: &self.store_root.path,
        };
        self.listing.files(&project, time)
    }

    /// For a command that is about to wait for the file, as it may have for others.
    pub fn unchanged_since(&self) -> Option<Instant> {
        self.sighting.unchanged_since(&self.path)
    }

    /// Gives back the memory of that list, and of what is known of those files and of git.
    pub fn forget_project_files(&self) {
        self.git.answers.forget_old_answers();
        self.git.notes.forget();
        self.listing.forget();
        self.gains.forget();
    }

    /// The main file of the tool that this file belongs to. Of several, it is the nearest.
    pub fn main_file_of_tool(&self) -> Option<Self> {
        let Rules::Configured(policy) = &self.rules else {
            return None;
        };
        let tool = policy.tool.filter(|_| !policy.is_main())?;
        let sections = self.config.as_ref()?.sections.iter();
        let main = sections.filter(|it| it.policy.is_main() && it.policy.tool == Some(tool));
        let shared_parts = |path: &PathBuf| {
            let parts = path.iter().zip(&self.path);
            parts.take_while(|(one, other)| one == other).count()
        };
        let paths = main.map(|section| join(&self.root, section.path.as_str()));
        let nearness = |path: &PathBuf| {
            (
                shared_parts(path),
                path.exists(),
                Reverse(path.iter().count()),
            )
        };
        self.other_file(paths.max_by_key(nearness)?)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.root)
    }

    /// The highest folder above it that is gone, inside its workspace.
    pub fn gone_folder(&self) -> Option<&Path> {
        let above = self.relative_path().ancestors().skip(1);
        let is_gone = |folder: &&Path| *folder != Path::new("") && !self.root.join(folder).exists();
        above.take_while(is_gone).last()
    }

    /// Its store, for reading.
    pub fn store(&self) -> Result<Option<Store>> {
        Ok(Store::open(&self.store_root, &self.path)?.map(|store| store.of_format(self.format())))
    }

    /// Its journal, for reading.
    pub fn journal(&self) -> Result<Option<Journal>> {
        self.store()?.map(|store| store.journal()).transpose()
    }

    /// Its store, which must exist.
    pub fn history(&self) -> Result<Store> {
        self.store()?.ok_or_else(|| self.no_history())
    }

    pub fn no_history(&self) -> Error {
        let message = format!("no good version of {} is kept", text::path(&self.path));
        Error::new(
            message,
            "once the file can be read, "
                + Hint::stateguard("watch")
                + " or "
                + Hint::stateguard("snapshot")
                + " keeps one",
        )
    }

    /// Opens the folder of `path`, which is the file or its link target. Returns `None` if that
    /// folder is gone.
    ///
    /// A configuration may come from a stranger, and a shared store from another user. With either,
    /// a link that leads out of the workspace is refused.
    pub fn handle(&self, path: &Path) -> Result<Option<FileHandle>> {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Ok(None);
        };
        let opened = if matches!(self.rules, Rules::Configured(_)) || self.store_root.is_shared() {
            match self.open_inside(folder) {
                Some(Ok(opened)) => Ok(opened),
                _ => {
                    let real = follow_links(folder);
                    self.open_inside(&real).ok_or_else(|| {
                        let (path, real) = (text::path(&self.path), text::path(&real));
                        let message = format!("{path} leads out of the workspace, to {real}");
                        Error::new(message, "replace the link with the file itself")
                    })?
                }
            }
        } else {
            Folder::open(folder)
        };
        let name = name.to_owned();
        match opened.cannot("open", folder) {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            opened => opened.map(|folder| Some(FileHandle { folder, name })),
        }
    }

    /// Follows no link. Nothing for a folder that is outside the workspace, or is git's.
    fn open_inside(&self, folder: &Path) -> Option<std::io::Result<Folder>> {
        let inside = folder.strip_prefix(&self.root).ok()?;
        let descend = |root| {
            inside
                .iter()
                .try_fold(root, |at: Folder, part| at.sub(part))
        };
        let is_gits = inside.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        (!is_gits).then(|| Folder::open(&self.root).and_then(descend))
    }
}

pub fn exists_or_has_history(guarded: &GuardedFile) -> bool {
    guarded.path.symlink_metadata().is_ok() || has_history(guarded)
}

/// Whether it is not there because it was renamed, so that another guarded file continues it.
pub(super) fn was_renamed(guarded: &GuardedFile) -> bool {
    let last = || {
        guarded
            .journal()
            .ok()??
            .newest_first()
            .find(|entry| entry.state.mode != Mode::Dormant || entry.event == Event::Dormant)
    };
    !guarded.path.exists() && last().is_some_and(|entry| entry.renamed_to.is_some())
}

/// For a link: whether it has just taken a guarded file's place, or that file's work may be missing.
pub(super) fn matters_by_itself(guarded: &GuardedFile) -> bool {
    let Ok(Some(journal)) = guarded.journal() else {
        return false;
    };
    let state = journal.state();
    let mut undecided = journal
        .newest_first()
        .take(50)
        .take_while(|entry| entry.event != Event::Dismissed);
    (state.is_active() && state.identity.link.is_none()) || undecided.any(|entry| entry.is_loss)
}

/// A store that cannot be read counts as history, so that its fault is reported.
pub(super) fn has_history(guarded: &GuardedFile) -> bool {
    let journal = guarded.journal();
    journal.map_or(true, |found| found.is_some_and(|found| found.size() > 0))
}
