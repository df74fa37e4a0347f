//! `stateguard init`

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::Path,
};

use serde_json::json;

use crate::{
    cli::{
        Answer, Context,
        draft::{Draft, Table, check_files},
    },
    error::{Error, Result},
    policy::OnViolation,
    text,
    workspace::{CONFIG, Workspace, tools},
};

/// Write a commented stateguard.toml here, and approve it
///
/// It lists each tool that it finds, which also covers the files that the tool will write later.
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

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (root, home) = (&context.here, context.home()?);
        let draft = Draft::of(context, root, self.preset.as_deref())?;
        let tables = all_paths(&draft, root);
        if tables.is_empty() {
            return Err(Error::new(
                format!("found no known state file in {}", text::path(root)),
                "name one with --file, or choose rules with --preset",
            ));
        }
        let draft = draft.configuration(root, OnViolation::Restore);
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
        let words = describe(&tables, root, &context.command_in(root));
        context.finish(&report, &words)
    }
}

fn all_paths(draft: &Draft, root: &Path) -> Vec<Table> {
    let mut tables = draft.tables.clone();
    for tool in &draft.tools {
        for (path, preset) in tool.files(&tools::moved_folders(root, tool)) {
            let mut table = Table::new(path.as_str().into(), &preset.name);
            table.optional = !(preset.policy.is_main() && root.join(&table.path).exists());
            tables.push(table);
        }
    }
    tables
}

fn describe(tables: &[Table], root: &Path, command: &str) -> String {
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
    words + &format!("hint: `{command} watch` or `{command} add` starts guarding\n")
}
