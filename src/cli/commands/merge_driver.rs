//! `stateguard merge-driver`

use std::{fs, io, path::PathBuf};

use serde_json::json;

use crate::{
    cli::{Answer, Context, output},
    document::Document,
    error::{Error, IoContext, Result},
    file::read_bounded,
    git::{
        Repository,
        merge_driver::{MergeDriver, merge_lines},
    },
    merge::{Markers, Merged, merge_for_git},
    rules::hidden_values,
    service::{Program, ProgramCopy},
    text::{self, plain},
    workspace::{
        git_patterns::{self, Selection},
        resolve,
    },
};

/// Have git merge the guarded files value by value, and not line by line
///
/// It is set up for this clone only, so each teammate who wants it installs it. The others get git's usual merge.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard merge-driver install
  stateguard merge-driver uninstall")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Register it for this workspace's guarded files
    Install,
    /// Remove it from this clone
    Uninstall,
    #[command(hide = true)]
    Run(Request),
}

/// What git passes to a driver.
#[derive(clap::Args)]
struct Request {
    base: PathBuf,
    /// The result goes here too.
    ours: PathBuf,
    theirs: PathBuf,
    marker_size: usize,
    /// The file's place in the work tree.
    path: PathBuf,
    our_label: String,
    their_label: String,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self.action {
            Action::Install => install(context),
            Action::Uninstall => {
                let changed = MergeDriver::read(&repository(context)?)?.uninstall()?;
                ProgramCopy::of(context.home()?).remove_if_unused();
                let words = if changed {
                    "The merge driver is removed.\n"
                } else {
                    "No merge driver was installed.\n"
                };
                context.report(&json!({ "changed": changed }), words)?;
                Ok(Answer::Yes)
            }
            Action::Run(request) => request.run(context),
        }
    }
}

fn repository(context: &Context) -> Result<Repository> {
    Repository::holding(&context.here).ok_or_else(|| {
        Error::new(
            format!("{} is in no git repository", text::path(&context.here)),
            "run this in the clone that holds the guarded files",
        )
    })
}

fn install(context: &Context) -> Result<Answer> {
    let repository = repository(context)?;
    let (mut workspace, files) = context.workspace()?;
    if context.file.is_some() {
        // Only the named file is meant, and not the others in the configuration.
        workspace.config = None;
    }
    let Selection { patterns, notes } = git_patterns::select(&repository, &workspace, &files)?;
    if patterns.is_empty() && notes.is_empty() {
        return Err(Error::new(
            format!("no guarded file is in {}", text::path(&repository.top)),
            "run this in the clone that holds the guarded files",
        ));
    }

    let mut changed = false;
    let mut words = String::new();
    if !patterns.is_empty() {
        let home = context.home()?;
        let program = Program::choose(home);
        program.provide()?;
        changed = MergeDriver::read(&repository)?.install(&program.path(), &patterns)?;
        ProgramCopy::of(home).keep_for(
            &MergeDriver::settings_file(&repository),
            Some(&repository.top),
        )?;
        words = format!(
            "Git {} merges {} value by value in this clone.\n",
            if changed { "now" } else { "already" },
            plain(&text::some_of(&patterns, 5))
        );
    }
    for note in &notes {
        words += &format!("note: {note}\n");
    }
    let json = json!({ "changed": changed, "files": patterns, "notes": notes });
    context.report(&json, &words)?;
    Ok(Answer::Yes)
}

impl Request {
    fn run(self, context: &Context) -> Result<Answer> {
        // Git before 2.44 has no labels, and leaves their placeholders as they are.
        let markers = Markers {
            size: self.marker_size,
            our_label: if self.our_label == "%X" {
                "ours"
            } else {
                &self.our_label
            },
            their_label: if self.their_label == "%Y" {
                "theirs"
            } else {
                &self.their_label
            },
        };
        let name = text::path(&self.path);
        let (text, merged) = match self.merge(context, &markers) {
            Ok(result) => result,
            Err(error) => {
                let cause = plain(&error.message);
                output::print_stderr(&format!(
                    "stateguard: {name} is merged line by line: {cause}\n"
                ));
                let files = [&self.base, &self.ours, &self.theirs].map(PathBuf::as_path);
                return Ok(merge_lines(&repository(context)?, files, &markers)?.into());
            }
        };
        self.write_result(&text).cannot("write", &self.ours)?;
        for conflict in &merged.conflicts {
            let (place, kind) = (conflict.place(), conflict.kind);
            output::print_stderr(&format!(
                "stateguard: conflict in {name} at {place}: {kind}\n"
            ));
        }
        for change in &merged.renumbered {
            output::print_stderr(&format!("stateguard: in {name}, {change}\n"));
        }
        Ok(merged.conflicts.is_empty().into())
    }

    /// In one step, because git puts whatever a failed driver leaves there into the work tree.
    fn write_result(&self, merged: &[u8]) -> io::Result<()> {
        let draft = self.ours.with_added_extension("new");
        let written = fs::write(&draft, merged).and_then(|()| fs::rename(&draft, &self.ours));
        if written.is_err() {
            fs::remove_file(&draft).ok();
        }
        written
    }

    fn merge(&self, context: &Context, markers: &Markers) -> Result<(Vec<u8>, Merged)> {
        let refusal = |cause: String| Error::new(cause, "");
        let guarded = context.file_to_judge(&resolve(&self.path))?;
        let read = |file: &PathBuf, whose: &str| {
            Document::read(guarded.format(), read_bounded(file)?.into())
                .map_err(|error| refusal(format!("in {whose} version, {error}")))
        };
        let (ours, theirs) = (read(&self.ours, "our")?, read(&self.theirs, "their")?);
        // Where both sides added the file, git passes an empty base.
        let has_base = self.base.metadata().cannot("read", &self.base)?.len() > 0;
        let base = has_base
            .then(|| read(&self.base, "the common"))
            .transpose()?;
        if ours.format() != theirs.format() || ours.root().kind() != theirs.root().kind() {
            return Err(refusal("the two versions have different formats".into()));
        }
        if !hidden_values(&theirs).is_empty() {
            return Err(refusal("their version has a key twice".into()));
        }

        let policy = guarded.policy(Some(&ours))?;
        merge_for_git(&policy, base.as_ref(), [&ours, &theirs], markers)
            .map_err(|error| refusal(error.to_string()))
    }
}
