//! Drafts a project's first `stateguard.toml`, and checks a configuration before it is approved.

use std::path::Path;

use serde::Serialize;

use super::{Context, output};
use crate::{
    commands::check_guardable,
    document::{Document, Format},
    error::{Error, Result},
    file::read_bounded,
    policy::{
        FilePath, OnViolation,
        preset::{self, Presets},
    },
    text,
    workspace::{
        CONFIG, ConfigSource, Workspace,
        tools::{self, ToolFile},
    },
};

/// One `[[file]]` to be written.
#[derive(Serialize)]
pub struct Table {
    pub path: String,
    /// Whether `path` is one file's name, whatever characters it has.
    #[serde(skip)]
    is_literal: bool,
    pub preset: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<&'static str>,
    /// Whether the file may never come.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

/// The files that `--file` names, or else the files of each tool that is found in `root`.
pub fn tables(context: &Context, root: &Path, preset: Option<&str>) -> Result<Vec<Table>> {
    let named = context
        .named_files
        .iter()
        .map(|file| table_for_file(context, root, file, preset));
    let mut tables = named.collect::<Result<Vec<_>>>()?;
    if tables.is_empty() {
        tables = tables_for_tools(root, &context.home()?.configs.presets, preset)?;
    }
    Ok(with_default(tables, root))
}

/// A configuration takes the place of the default, which must not end the guarding of that file.
pub fn with_default(mut tables: Vec<Table>, root: &Path) -> Vec<Table> {
    let is_named = tables
        .iter()
        .any(|table| table.path == preset::DEFAULT_PATH);
    if root
        .join(preset::DEFAULT_PATH)
        .parent()
        .is_some_and(Path::exists)
        && !is_named
    {
        tables.push(Table::new(preset::DEFAULT_PATH.into(), preset::DEFAULT));
    }
    tables
}

/// The files of each tool that is found in `root`, and the files that `--file` names.
pub fn tables_for_setup(context: &Context, root: &Path) -> Result<Vec<Table>> {
    let mut tables = tables_for_tools(root, &context.home()?.configs.presets, None)?;
    for file in &context.named_files {
        let named = table_for_file(context, root, file, None)?;
        // A tool's own rules suit its file best.
        match tables.iter_mut().find(|table| table.covers(&named.path)) {
            Some(table) if table.path == named.path => table.format = named.format,
            Some(_) => {}
            None => tables.push(named),
        }
    }
    Ok(tables)
}

pub fn configuration(tables: &[Table], on_violation: OnViolation) -> ConfigSource {
    let listed: String = tables
        .iter()
        .map(|table| table.to_toml(on_violation))
        .collect();
    let mut template = include_str!("draft.toml").to_owned();
    if on_violation == OnViolation::Repair {
        // The tables have that key already, and uncommenting the example would give it twice.
        let lines = template.split_inclusive('\n');
        template = lines
            .filter(|line| !line.starts_with("# on_violation"))
            .collect();
    }
    ConfigSource {
        text: template.replace("\n# FILES\n", &listed),
        schemas: Default::default(),
    }
}

/// Refuses a configuration that names a file which cannot be guarded. One such match of a glob must
/// not keep the other files unguarded, so that only warns.
pub fn check_files(workspace: &Workspace, draft: &ConfigSource) -> Result<()> {
    let workspace = workspace.with_configuration(draft)?;
    for guarded in workspace.files() {
        let Err(error) = check_guardable(&guarded) else {
            continue;
        };
        let is_named = workspace.section_of(&guarded).is_some_and(|(_, section)| {
            !section.policy.is_optional()
                && workspace.root.join(section.path.as_str()) == guarded.path
        });
        if is_named {
            return Err(error);
        }
        output::warn(error);
    }
    Ok(())
}

pub fn table_for_file(
    context: &Context,
    root: &Path,
    file: &Path,
    preset: Option<&str>,
) -> Result<Table> {
    let (_, guarded) = Workspace::of_file(context.home()?, file)?;
    let bytes = guarded
        .path
        .is_file()
        .then(|| read_bounded(&guarded.path))
        .transpose()?;
    let read = |format| Document::read(format, bytes.clone()?.into()).ok();
    let mut document = read(guarded.format());
    let mut format = None;
    // An extension that says nothing is no sign of text: `.eslintrc` may have comments too.
    let may_be_json = document
        .as_ref()
        .is_none_or(|document| document.format() == Format::Text);
    if guarded.format().is_json()
        && may_be_json
        && let Some(commented) = read(Format::Jsonc)
    {
        document = Some(commented);
        format = Some("jsonc").filter(|_| guarded.format() != Format::Jsonc);
    }
    let preset = match preset {
        Some(name) => context.home()?.configs.presets.named(name)?,
        None => guarded.preset(document.as_ref())?,
    };
    let Ok(relative) = guarded.path.strip_prefix(root) else {
        return Err(Error::new(
            format!("{} is outside {}", text::path(file), text::path(root)),
            "run this in the project that holds the file",
        ));
    };
    let path = text::path(relative).replace('\\', "/");
    let table = Table {
        format,
        is_literal: guarded.path.exists() || !path.contains('*'),
        ..Table::new(path, &preset.name)
    };
    if !table.covers(relative) {
        return Err(Error::new(
            format!("{CONFIG} cannot name {}", text::path(file)),
            "give it a path outside .git with no colon, backslash or control character",
        ));
    }
    Ok(table)
}

fn tables_for_tools(root: &Path, presets: &Presets, preset: Option<&str>) -> Result<Vec<Table>> {
    let mut all = presets.tools()?.into_iter();
    let files = match preset {
        None => all
            .flat_map(|tool| tools::installed_files(root, tool))
            .collect(),
        Some(name) => match (presets.named(name), all.find(|tool| tool.name == name)) {
            (Ok(preset), _) => {
                let usual = preset.policy.path.as_ref().ok_or_else(|| {
                    Error::new(
                        format!("the preset `{name}` is for any file"),
                        "name one with --file",
                    )
                })?;
                return Ok(vec![Table::new(usual.as_str().into(), name)]);
            }
            (Err(_), Some(tool)) => tools::files_in(root, "", tool),
            (Err(error), None) => return Err(error),
        },
    };
    let table = |ToolFile { path, preset }| {
        let is_expected = preset.policy.is_main() && root.join(&path).exists();
        let optional = !is_expected && preset.name != preset::GENERIC;
        Table {
            optional,
            ..Table::new(path, &preset.name)
        }
    };
    Ok(files.into_iter().map(table).collect())
}

impl Table {
    fn new(path: String, preset: &str) -> Self {
        Self {
            path,
            is_literal: false,
            preset: preset.into(),
            format: None,
            optional: false,
        }
    }

    pub fn written_path(&self) -> String {
        if self.is_literal {
            FilePath::escape(&self.path)
        } else {
            self.path.clone()
        }
    }

    fn covers(&self, file: impl AsRef<Path>) -> bool {
        FilePath::try_from(self.written_path()).is_ok_and(|path| path.matches(file.as_ref()))
    }

    pub fn to_toml(&self, on_violation: OnViolation) -> String {
        let mut table = format!(
            "\n[[file]]\npath = {}\npreset = \"{}\"\n",
            text::json(&self.written_path()),
            self.preset
        );
        if let Some(format) = self.format {
            table += &format!("format = \"{format}\"\n");
        }
        if self.optional {
            table += "optional = true\n";
        }
        if on_violation == OnViolation::Repair {
            table += "on_violation = \"repair\"\n";
        }
        table
    }
}
