//! Changes which files a project's configuration names.

use std::path::Path;

use super::{
    Context,
    draft::{self, Draft, Table},
};
use crate::{
    agents::install::{self, Change},
    error::{Error, Hint, Result},
    policy::{FilePath, OnViolation, config_text, preset::DEFAULT_PATH},
    text,
    workspace::{CONFIG, ConfigSource, GuardedFile, Workspace, resolve},
};

/// The project that a file is in, whether or not that guards it.
pub fn project_of(context: &Context, file: &Path) -> Result<Option<Workspace>> {
    let home = context.home()?;
    let (workspace, guarded) = Workspace::of_file(home, file)?;
    if workspace.guarded_file(&guarded.path).is_some()
        && (workspace.config.is_some() || guarded.is_default())
    {
        return Ok(Some(workspace));
    }
    Workspace::find_root(home, guarded.folder())
        .map(|root| Workspace::at(home, &root))
        .transpose()
}

/// For a folder below a project's root: that project, and the glob for all that is in the folder.
pub fn folder_in_project(context: &Context, path: &Path) -> Result<Option<(Workspace, String)>> {
    let (home, folder) = (context.home()?, resolve(path));
    let Some(root) = Workspace::find_root(home, &folder).filter(|_| folder.is_dir()) else {
        return Ok(None);
    };
    let (workspace, inside) = (
        Workspace::at(home, &root)?,
        folder.strip_prefix(&root).unwrap_or(&folder),
    );
    // With no configuration, the folder of the one guarded file stands for its project.
    let is_the_project = folder == root
        || (workspace.config.is_none() && Path::new(DEFAULT_PATH).starts_with(inside));
    let pattern = format!(
        "{}/**",
        FilePath::escape(&text::path(inside).replace('\\', "/"))
    );
    Ok((!is_the_project).then_some((workspace, pattern)))
}

pub fn no_configuration(workspace: &Workspace) -> Error {
    let message = format!(
        "{} has no {CONFIG}, so only {DEFAULT_PATH} is guarded",
        text::path(&workspace.root)
    );
    Error::new(
        message,
        Hint::stateguard("remove") + " stops guarding the project",
    )
}

pub fn excluding(source: &ConfigSource, pattern: &str) -> Result<ConfigSource> {
    let text = config_text::with_exclusion(&source.text, pattern);
    Ok(ConfigSource {
        text: text.ok_or_else(|| cannot_edit(format!("{CONFIG} cannot be edited")))?,
        ..source.clone()
    })
}

/// The configuration with the file in it. `source` is nothing if the project has none yet.
pub fn with_file(
    context: &Context,
    workspace: &Workspace,
    source: Option<&ConfigSource>,
    file: &Path,
) -> Result<ConfigSource> {
    let mut table = draft::table_for_file(context, &workspace.root, file, None)?;
    // A project's worktrees share its configuration, and not all of them have the file.
    table.optional = workspace.original_root().is_some()
        || !workspace.worktree_roots(context.home()?).is_empty();
    with_table(context, workspace, source, file, table)
}

/// The same for a file that may go when its work is done.
pub fn with_optional_file(
    context: &Context,
    workspace: &Workspace,
    source: &ConfigSource,
    file: &Path,
) -> Result<ConfigSource> {
    let mut table = draft::table_for_file(context, &workspace.root, file, None)?;
    table.optional = true;
    with_table(context, workspace, Some(source), file, table)
}

fn with_table(
    context: &Context,
    workspace: &Workspace,
    source: Option<&ConfigSource>,
    file: &Path,
    table: Table,
) -> Result<ConfigSource> {
    let Some(source) = source else {
        let draft = Draft {
            tables: vec![table],
            ..Draft::default()
        }
        .with_default(&workspace.root);
        return Ok(draft.configuration(&workspace.root, OnViolation::Restore));
    };
    let path = Workspace::of_file(context.home()?, file)?.1.path;
    let mut source = source.clone();
    if let Some(text) = config_text::without_exclusion(&source.text, &table.written_path()) {
        source.text = text;
    }
    let configured = workspace.with_configuration(&source)?;
    let has_own_table = |guarded: &GuardedFile| {
        configured
            .section_of(guarded)
            .is_some_and(|(_, it)| it.tool_preset.is_none())
    };
    // A tool's rules do not know that this file has comments.
    if !configured
        .guarded_file(&path)
        .is_some_and(|it| table.format.is_none() || has_own_table(&it))
    {
        // It gets the remedy that its neighbours have.
        let config = configured
            .config
            .as_ref()
            .filter(|config| config.on_violation.is_none());
        let last =
            config.and_then(|config| config.sections.iter().rfind(|it| it.tool_preset.is_none()));
        let remedy = last
            .map(|section| section.policy.on_violation())
            .unwrap_or_default();
        source.text = config_text::with_table(&source.text, &table.to_toml(remedy));
    }
    match workspace.with_configuration(&source) {
        Ok(configured) if configured.guarded_file(&path).is_some() => Ok(source),
        Ok(_) => Err(cannot_edit(format!(
            "`exclude` in {CONFIG} covers {}",
            text::path(file)
        ))),
        Err(_) => Err(cannot_edit(format!(
            "{CONFIG} does not list its files as `[[file]]` tables"
        ))),
    }
}

/// The configuration without the file. Its own table goes, and from a glob it is excluded.
pub fn without_file(
    workspace: &Workspace,
    source: &ConfigSource,
    guarded: &GuardedFile,
) -> Result<ConfigSource> {
    let mut source = source.clone();
    let configured = workspace.with_configuration(&source)?;
    let is_the_only_table = configured
        .config
        .as_ref()
        .is_some_and(|config| config.sections.len() == 1);
    if let Some((index, section)) = configured.section_of(guarded)
        && section.path.names(guarded.relative_path())
        && section.tool_preset.is_none()
        && !is_the_only_table
        && let Some(text) = config_text::without_table(&source.text, index)
    {
        source.text = text;
    }
    if workspace
        .with_configuration(&source)?
        .guarded_file(&guarded.path)
        .is_some()
    {
        return excluding(&source, &guarded.pattern());
    }
    Ok(source)
}

fn cannot_edit(why: String) -> Error {
    Error::new(
        why,
        "change it by hand, then run " + Hint::stateguard("approve"),
    )
}

/// Makes one edit both to `stateguard.toml` and to the copy that is obeyed. So any other change in the file
/// stays as unapproved as it was. Returns the obeyed text before and after.
pub fn edit(
    workspace: &Workspace,
    edit: impl Fn(Option<&ConfigSource>) -> Result<ConfigSource>,
) -> Result<(String, String)> {
    let workspace = workspace.configured_by();
    let path = workspace.root.join(CONFIG);
    let (old, obeyed) = (install::read_file(&path)?, workspace.obeyed()?);
    let present = ConfigSource::read(&workspace.root, &workspace.configs)?;
    if present.is_some() && obeyed.is_none() {
        let hint = "read it, then run " + Hint::stateguard("approve");
        return Err(Error::new(
            format!("nobody has approved {}", text::path(&path)),
            hint,
        ));
    }
    let approved = edit(obeyed.as_ref())?;
    let written = edit(present.as_ref().or(obeyed.as_ref()))?;
    draft::check_files(workspace, &approved)?;
    if Some(&written) != present.as_ref().or(obeyed.as_ref()) {
        let kept_folder = workspace.root.clone();
        let new = Some(written.text.into_bytes());
        Change {
            path,
            old,
            new,
            kept_folder,
        }
        .apply()?;
    }
    if Some(&approved) != obeyed.as_ref() {
        workspace.approve(Some(&approved))?;
    }
    Ok((
        obeyed.map(|source| source.text).unwrap_or_default(),
        approved.text,
    ))
}
