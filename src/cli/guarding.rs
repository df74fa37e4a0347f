//! Changes which files a project's configuration names.

use super::{Context, draft};
use crate::{
    agents::install::{self, Change},
    error::{Error, Hint, Result},
    policy::{OnViolation, config_text},
    text,
    workspace::{CONFIG, ConfigSource, GuardedFile, Workspace},
};

/// The project that a file is in, whether or not that guards it.
pub fn project_of(context: &Context, file: &std::path::Path) -> Result<Option<Workspace>> {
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

/// The configuration with the file in it. `source` is nothing if the project has none yet.
pub fn with_file(
    context: &Context,
    workspace: &Workspace,
    source: Option<&ConfigSource>,
    file: &std::path::Path,
) -> Result<ConfigSource> {
    let table = draft::table_for_file(context, &workspace.root, file, None)?;
    let Some(source) = source else {
        let tables = draft::with_default(vec![table], &workspace.root);
        return Ok(draft::configuration(&tables, OnViolation::Restore));
    };
    let path = Workspace::of_file(context.home()?, file)?.1.path;
    let mut source = source.clone();
    if let Some(text) = config_text::without_exclusion(&source.text, &table.written_path()) {
        source.text = text;
    }
    let configured = workspace.with_configuration(&source)?;
    if configured.guarded_file(&path).is_none() {
        // It gets the remedy that its neighbours have.
        let sections = configured.config.iter().flat_map(|config| &config.sections);
        let remedy = sections
            .map(|section| section.policy.on_violation())
            .next_back();
        let remedy = remedy
            .filter(|&remedy| remedy == OnViolation::Repair)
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
        source.text = config_text::with_exclusion(&source.text, &guarded.pattern())
            .ok_or_else(|| cannot_edit(format!("{CONFIG} cannot be edited")))?;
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
