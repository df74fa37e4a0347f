//! `stateguard init`

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::Path,
};

use serde::Serialize;
use serde_json::json;

use super::approve::check_files;
use crate::{
    cli::{Answer, Context},
    document::{Document, Format},
    error::{Error, Result},
    file::read_bounded,
    policy::preset::{self, Presets},
    report::adapt_commands,
    text,
    workspace::{
        CONFIG, ConfigSource, Workspace,
        tools::{self, ToolFile},
    },
};

/// Write a commented stateguard.toml here, and approve it
///
/// It names the files of each tool that it finds, including those that the tool will write later.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard init
  stateguard init --file notes/plan.md
  stateguard init --preset json --file progress.json")]
pub struct Args {
    /// The rules to start from, such as reversa, task-master, gsd, markdown or json
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
}

/// One `[[file]]` to be written.
#[derive(Serialize)]
struct Table {
    path: String,
    preset: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<&'static str>,
    /// Whether the file may never come.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    optional: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (root, home) = (&context.here, context.home()?);
        let mut tables = match &context.file {
            Some(file) => vec![self.table_for_file(context, file)?],
            None => self.tables_for_tools(root, &home.presets)?,
        };
        if tables.is_empty() {
            return Err(Error::new(
                format!("found no known state file in {}", text::path(root)),
                "name one with --file, or choose rules with --preset",
            ));
        }
        // A configuration takes the place of the default, which must not end the guarding of that file.
        if root.join(preset::DEFAULT_PATH).exists()
            && tables
                .iter()
                .all(|table| table.path != preset::DEFAULT_PATH)
        {
            tables.push(Table::new(preset::DEFAULT_PATH.into(), preset::DEFAULT));
        }
        let listed: String = tables.iter().map(Table::to_toml).collect();
        let draft = ConfigSource {
            text: include_str!("init.toml").replace("\n# FILES\n", &listed),
            schemas: Default::default(),
        };
        let workspace = Workspace::unconfigured(home, root);
        check_files(&workspace, &draft)?;

        let file = root.join(CONFIG);
        File::create_new(&file)
            .and_then(|mut new| new.write_all(draft.text.as_bytes()))
            .map_err(|error| match error.kind() {
                ErrorKind::AlreadyExists => Error::new(
                    format!("{} exists already", text::path(&file)),
                    format!("edit it, then run `{} approve`", context.command_in(root)),
                ),
                _ => Error::io("write", &file, &error),
            })?;
        workspace.approve(Some(&draft))?;
        let report = json!({ "configuration": file.to_string_lossy(), "files": tables });
        let words = adapt_commands(&describe(&tables, root), &context.command_in(root));
        context.report(&report, &words)?;
        Ok(Answer::Yes)
    }

    fn table_for_file(&self, context: &Context, file: &Path) -> Result<Table> {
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
        let preset = match &self.preset {
            Some(name) => context.home()?.presets.named(name)?,
            None => guarded.preset(document.as_ref())?,
        };
        let relative = guarded
            .path
            .strip_prefix(&context.here)
            .unwrap_or(&guarded.path);
        let path = text::path(relative).replace('\\', "/");
        Ok(Table {
            format,
            ..Table::new(path, &preset.name)
        })
    }

    fn tables_for_tools(&self, root: &Path, presets: &Presets) -> Result<Vec<Table>> {
        let mut all = presets.tools()?.into_iter();
        let files = match &self.preset {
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
}

impl Table {
    fn new(path: String, preset: &str) -> Self {
        Self {
            path,
            preset: preset.into(),
            format: None,
            optional: false,
        }
    }

    fn to_toml(&self) -> String {
        let mut table = format!(
            "\n[[file]]\npath = {}\npreset = \"{}\"\n",
            text::json(&self.path),
            self.preset
        );
        if let Some(format) = self.format {
            table += &format!("format = \"{format}\"\n");
        }
        if self.optional {
            table += "optional = true\n";
        }
        table
    }
}

fn describe(tables: &[Table], root: &Path) -> String {
    let is_for_later = |table: &&Table| table.optional && !root.join(&table.path).exists();
    let (later, now): (Vec<_>, Vec<_>) = tables.iter().partition(is_for_later);
    let mut words = format!("Wrote and approved {CONFIG}, for:\n");
    for table in now {
        words += &format!("  {}, by the {} rules\n", table.path, table.preset);
    }
    if !later.is_empty() {
        let paths: Vec<_> = later.iter().map(|table| table.path.clone()).collect();
        words += &format!("  whenever they are there: {}\n", text::some_of(&paths, 3));
    }
    words + "hint: `stateguard watch` or `stateguard add` starts guarding\n"
}
