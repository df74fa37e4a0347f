//! The configuration that `setup` proposes: a new one, or the project's own with what is new in it.

use std::path::Path;

use crate::{
    agents::install::{self, Change},
    cli::{
        Context,
        draft::{self, Draft},
        guarding,
    },
    error::{Error, Result},
    git::Repository,
    policy::{OnViolation, config_text, preset::Tool},
    text,
    workspace::{CONFIG, ConfigSource, Workspace, tools},
};

/// More files than this with open tasks are a collection of something else, so only the latest are offered.
const MOST_OFFERED: usize = 20;

pub struct Proposal {
    /// The project's file is read only once, so that the text shown is the text approved.
    pub source: ConfigSource,
    /// They write `stateguard.toml`, and any schema of it that is gone.
    pub changes: Vec<Change>,
    /// The files that are added for their open tasks.
    pub offered: Vec<String>,
    pub notes: Vec<String>,
}

/// `is_project` says that the folder has an agent, or was set up before.
pub fn propose(context: &Context, workspace: &Workspace, is_project: bool) -> Result<Proposal> {
    let root = &workspace.root;
    let present = ConfigSource::read(root, &workspace.configs)?;
    if present.is_none() && root.join(CONFIG).symlink_metadata().is_ok() {
        let message = format!(
            "{} is a folder or a broken link",
            text::path(&root.join(CONFIG))
        );
        return Err(Error::new(message, "move it out of the way"));
    }
    let used = draft::used_tools(&workspace.configs.presets, root)?;
    let known = match &present {
        None => workspace.approved()?,
        present => present.clone(),
    };
    let mut source = match known.clone() {
        Some(source) => with_new_tools(workspace, source, &used)?,
        None => first_configuration(workspace, &used)?,
    };
    for file in &context.named_files {
        source = guarding::with_file(context, workspace, Some(&source), file)?;
    }
    let is_top = Repository::at(root).is_some();
    let is_project = is_project
        || is_top
        || known.is_some()
        || !used.is_empty()
        || !context.named_files.is_empty();
    let installed = Vec::from_iter(used.iter().flat_map(|tool| &tool.found_by));
    let mut others = workspace
        .with_configuration(&source)?
        .unguarded_work(&installed);
    // In a folder that only holds projects, their tasks are not its own.
    others.retain(|file| is_project || file.parent() == Some(root));
    if !is_project && others.is_empty() {
        return Err(Error::new(
            format!("found no progress file in {}", text::path(root)),
            "run this in the project's top folder, or name a file with --file",
        ));
    }
    let mut notes = Vec::from_iter(
        used.iter()
            .filter_map(|tool| tool.note.clone().filter(|_| !has_a_file(root, tool))),
    );
    if let more @ 1.. = others.len().saturating_sub(MOST_OFFERED) {
        notes.push(format!(
            "{} with open tasks stay unguarded; `stateguard add` takes a glob",
            text::count(more, "older file")
        ));
        others.truncate(MOST_OFFERED);
    }
    others.sort();
    let mut offered = Vec::new();
    for file in others {
        // A name that no configuration can hold is no reason to leave the rest unguarded.
        if let Ok(with_file) = guarding::with_optional_file(context, workspace, &source, &file) {
            offered.push(super::name_in(root, &file));
            source = with_file;
        }
    }
    let mut changes = Vec::new();
    if Some(&source) != present.as_ref() {
        let lost = source
            .schemas
            .iter()
            .filter(|(name, _)| !root.join(name).exists());
        for (name, text) in lost
            .map(|(name, text)| (name.as_str(), text))
            .chain([(CONFIG, &source.text)])
        {
            let path = root.join(name);
            changes.push(Change {
                old: install::read_file(&path)?,
                path,
                new: Some(text.clone().into_bytes()),
                kept_folder: root.clone(),
            });
        }
    }
    Ok(Proposal {
        source,
        changes,
        offered,
        notes,
    })
}

fn first_configuration(workspace: &Workspace, used: &[&Tool]) -> Result<ConfigSource> {
    let mut tools = workspace.configs.presets.tools()?;
    tools.retain(|tool| tool.is_for_any_project || used.iter().any(|used| used.name == tool.name));
    let draft = Draft {
        tools,
        tables: Vec::new(),
    }
    .with_default(&workspace.root);
    Ok(draft.configuration(&workspace.root, OnViolation::Repair))
}

/// A configuration that names its files one by one gains only a tool that has a file which it leaves out.
fn with_new_tools(
    workspace: &Workspace,
    mut source: ConfigSource,
    used: &[&Tool],
) -> Result<ConfigSource> {
    let (root, config) = (
        &workspace.root,
        source.parse(&workspace.root, &workspace.configs)?,
    );
    let guarded = workspace.with_configuration(&source)?.files().len();
    let lists_tools = !config.tools.is_empty();
    let was_drafted = config
        .sections
        .iter()
        .any(|it| it.policy.tool.is_some() && it.policy.is_optional());
    let all_repair = config
        .sections
        .iter()
        .all(|it| it.policy.on_violation() == OnViolation::Repair);
    let first_text = source.text.clone();
    let mut wanted = workspace.configs.presets.tools()?;
    wanted.retain(|tool| {
        used.iter().any(|used| used.name == tool.name)
            || config.tools.iter().any(|name| name == tool.name)
            || (tool.is_for_any_project && was_drafted && !lists_tools)
    });
    for tool in wanted {
        let moved = tools::moved_folders(root, tool);
        if moved.is_empty() && config.tools.iter().any(|name| name == tool.name) {
            continue;
        }
        let with_tool = |text: &str| {
            Some(ConfigSource {
                text: config_text::with_tool(text, tool.name, &moved)?,
                ..source.clone()
            })
        };
        let guards_more = |alone: ConfigSource| {
            workspace
                .with_configuration(&alone)
                .is_ok_and(|it| it.files().len() > guarded)
        };
        if lists_tools || was_drafted || with_tool(&first_text).is_some_and(guards_more) {
            source = with_tool(&source.text).unwrap_or(source);
        }
    }
    if source.text != first_text && all_repair && config.on_violation.is_none() {
        source.text = config_text::with_repair(&source.text).unwrap_or(source.text);
    }
    Ok(source)
}

fn has_a_file(root: &Path, tool: &Tool) -> bool {
    let moved = tools::moved_folders(root, tool);
    tool.files(&moved)
        .any(|(path, _)| tools::has_match(root, &path))
}
