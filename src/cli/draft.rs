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
        FilePath, OnViolation, config_text,
        preset::{self, Presets, Tool},
    },
    text,
    workspace::{CONFIG, ConfigSource, Workspace, tools},
};

/// One `[[file]]` to be written.
#[derive(Clone, Serialize)]
pub struct Table {
    pub path: String,
    /// Whether `path` is one file's name, whatever characters it has.
    #[serde(skip)]
    is_literal: bool,
    pub preset: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<&'static str>,
    /// Whether the file may never come.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

/// A new configuration.
#[derive(Default)]
pub struct Draft<'a> {
    pub tools: Vec<&'a Tool>,
    pub tables: Vec<Table>,
}

impl<'a> Draft<'a> {
    /// For the files that `--file` names, or else for the tool or preset with this name, or else for each tool
    /// that is found in `root`.
    pub fn of(context: &'a Context, root: &Path, name: Option<&str>) -> Result<Self> {
        let (presets, mut draft) = (&context.home()?.configs.presets, Self::default());
        for file in &context.named_files {
            draft
                .tables
                .push(table_for_file(context, root, file, name)?);
        }
        match name {
            _ if !draft.tables.is_empty() => {}
            None => draft.tools = used_tools(presets, root)?,
            Some(name) => match (presets.named(name), presets.tool_named(name)) {
                (Ok(preset), Ok((_, tool)))
                    if preset.paths.len() > 1 && !preset.policy.is_main() =>
                {
                    draft.tools.push(tool)
                }
                (Ok(preset), _) => {
                    let usual = preset.policy.path.as_ref().ok_or_else(|| {
                        Error::new(
                            format!("the preset `{name}` is for any file"),
                            "name one with --file",
                        )
                    })?;
                    draft.tables.push(Table::new(usual.as_str().into(), name));
                }
                (_, Ok((_, tool))) => draft.tools.push(tool),
                (Err(error), _) => return Err(error),
            },
        }
        Ok(draft.with_default(root))
    }

    /// A configuration takes the place of the default, which must not end the guarding of that file.
    pub fn with_default(mut self, root: &Path) -> Self {
        let is_named = self
            .tables
            .iter()
            .any(|table| table.path == preset::DEFAULT_PATH)
            || self.tools.iter().any(|tool| tool.name == preset::DEFAULT);
        if root
            .join(preset::DEFAULT_PATH)
            .parent()
            .is_some_and(Path::exists)
            && !is_named
        {
            self.tables
                .push(Table::new(preset::DEFAULT_PATH.into(), preset::DEFAULT));
        }
        self
    }

    pub fn configuration(&self, root: &Path, on_violation: OnViolation) -> ConfigSource {
        let mut settings = String::new();
        for tool in &self.tools {
            let with_tool =
                config_text::with_tool(&settings, tool.name, &tools::moved_folders(root, tool));
            settings = with_tool.unwrap_or(settings);
        }
        if on_violation == OnViolation::Repair {
            settings += "on_violation = \"repair\"  # keeps a bad write's new work; or \"restore\", or \"observe\" to only report\n";
        }
        if !settings.is_empty() {
            settings.insert(0, '\n');
        }
        let mut text = include_str!("draft.toml").replace("# SETTINGS\n", &settings);
        text.extend(
            self.tables
                .iter()
                .map(|table| table.to_toml(OnViolation::Restore)),
        );
        ConfigSource {
            text,
            schemas: Default::default(),
        }
    }
}

pub fn used_tools<'a>(presets: &'a Presets, root: &Path) -> Result<Vec<&'a Tool>> {
    let mut all = presets.tools()?;
    all.retain(|tool| tools::is_used(root, tool));
    Ok(all)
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

impl Table {
    pub fn new(path: String, preset: &str) -> Self {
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
