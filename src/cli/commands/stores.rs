//! `stateguard stores`

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use serde_json::{Value, json};

use crate::{
    cli::{Answer, Context, arrival::follow, progress},
    error::{Error, Result},
    moves::{
        self,
        gone::{self, GoneWorkspace},
    },
    text::{self, count, shell_path},
    workspace::{CONFIG, Workspace, home::Home, resolve},
};

/// List, delete or move the backups and history of workspaces that are gone
///
/// A workspace that was moved is listed too, until a command runs in its new place.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard stores                List them
  stateguard stores delete --yes   Delete them")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Delete their backups and history, for good
    #[command(after_help = "Examples:\n  stateguard stores delete --yes ~/old-shop")]
    Delete {
        /// Workspaces that are gone; by default all, except those whose disk may be unmounted
        paths: Vec<PathBuf>,
        /// Delete them; without this, only say what would go
        #[arg(long)]
        yes: bool,
    },
    /// Give this workspace the history of its former path, as after a move to another disk
    #[command(after_help = "Examples:\n  stateguard stores move /mnt/old/shop")]
    Move {
        /// Where it was
        from: PathBuf,
    },
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        // The workspace that the person is in must not be taken for gone.
        follow(context.home()?, &context.here)?;
        match self.action {
            None => list(context)?,
            Some(Action::Delete { paths, yes }) => return delete(context, &paths, yes),
            Some(Action::Move { from }) => move_here(context, &from)?,
        }
        Ok(Answer::Yes)
    }
}

fn list(context: &Context) -> Result<()> {
    let home = context.home()?;
    let all = find_gone(home);
    let mut words = rows(home, &all);
    if all.is_empty() {
        words += "No workspace is gone.\n";
    } else {
        words += "hint: if one was moved, run `stateguard status` in its new place\n";
    }
    if all.iter().any(|gone| !gone.may_be_unmounted) {
        words += "hint: `stateguard stores delete --yes` deletes those marked gone\n";
    }
    context.report(&to_json(home, &all), &words)
}

fn delete(context: &Context, paths: &[PathBuf], is_confirmed: bool) -> Result<Answer> {
    let home = context.home()?;
    let mut all = find_gone(home);
    let (chosen, spared): (Vec<_>, Vec<_>) = if paths.is_empty() {
        all.into_iter().partition(|gone| !gone.may_be_unmounted)
    } else {
        let roots = paths.iter().map(|path| gone_root(&all, path));
        let roots = roots.collect::<Result<Vec<_>>>()?;
        all.retain(|gone| roots.contains(&gone.root));
        (all, Vec::new())
    };
    let json = json!({
        "changed": is_confirmed && !chosen.is_empty(),
        "chosen": to_json(home, &chosen),
        "spared": to_json(home, &spared),
    });
    let mut words = rows(home, &chosen);
    let workspaces = count(chosen.len(), "workspace");
    if chosen.is_empty() {
        words += "There is nothing to delete.\n";
    } else if is_confirmed {
        for gone in progress::over("Deleting", &chosen) {
            gone.delete(home)?;
        }
        words += &format!("Deleted the history of {workspaces}.\n");
    } else {
        let named = chosen.iter().filter(|_| !paths.is_empty());
        let named: String = named
            .map(|gone| format!(" {}", shell_path(&gone.root)))
            .collect();
        words += &format!(
            "This would delete the history of {workspaces}, for good. Nothing was deleted.\n\
             hint: `stateguard stores delete --yes{named}` does it\n"
        );
    }
    for gone in &spared {
        words += &format!(
            "Kept {}, whose disk may be unmounted.\n\
             hint: if it is gone for good, run `stateguard stores delete --yes {}`\n",
            text::path(&gone.root),
            shell_path(&gone.root)
        );
    }
    context.report(&json, &words)?;
    Ok((is_confirmed || chosen.is_empty()).into())
}

fn move_here(context: &Context, from: &Path) -> Result<()> {
    let home = context.home()?;
    let from = gone_root(&find_gone(home), from)?;
    let to = context.root()?;
    moves::follow_by_name(home, &from, &to)?;
    let (old, new) = (text::path(&from), text::path(&to));
    let mut words = format!("The history of {old} is now that of {new}.\n");
    if Workspace::unconfigured(home, &to)
        .unapproved_change()?
        .is_some()
    {
        let command = context.command_in(&to);
        words +=
            &format!("hint: no approval came along; read {CONFIG}, then run `{command} approve`\n");
    }
    let json = json!({ "from": from.to_string_lossy(), "to": to.to_string_lossy() });
    context.report(&json, &words)
}

fn find_gone(home: &Home) -> Vec<GoneWorkspace> {
    progress::during("Finding workspaces", || gone::list(home))
}

/// The root of the gone workspace that a person means by `path`.
fn gone_root(all: &[GoneWorkspace], path: &Path) -> Result<PathBuf> {
    let root = resolve(path);
    if let Some(gone) = all
        .iter()
        .find(|gone| gone.root == root || gone.root == path)
    {
        return Ok(gone.root.clone());
    }
    Err(Error::new(
        format!("{} is not a workspace that is gone", text::path(&root)),
        "`stateguard stores` lists those",
    ))
}

fn rows(home: &Home, all: &[GoneWorkspace]) -> String {
    let row = |gone: &GoneWorkspace| {
        let state = if gone.may_be_unmounted {
            "unmounted?"
        } else {
            "gone"
        };
        let files = count(gone.files.len(), "file");
        let size = ByteSize(gone.size(home)).to_string();
        format!(
            "{state:10}  {files:>9}  {size:>10}  {}\n",
            text::path(&gone.root)
        )
    };
    progress::over("Measuring", all).map(row).collect()
}

fn to_json(home: &Home, all: &[GoneWorkspace]) -> Value {
    let object = |gone: &GoneWorkspace| {
        let mut files: Vec<_> = gone
            .files
            .iter()
            .map(|file| file.to_string_lossy())
            .collect();
        files.sort();
        json!({
            "workspace": gone.root.to_string_lossy(),
            "may_be_unmounted": gone.may_be_unmounted,
            "files": files,
            "size": gone.size(home),
        })
    };
    progress::over("Measuring", all).map(object).collect()
}
