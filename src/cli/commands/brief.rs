//! `stateguard brief`

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    cli::{Answer, Context, output},
    commands,
    commands::workspace_brief::{Asker, MainFile, WorkspaceBrief},
    decide::BLIND_GRACE,
    error::{ErrorKind, Result},
    guard::Guard,
    policy::Policy,
    report::{brief::Brief, other_files::OtherFiles, pause},
    text,
    workspace::GuardedFile,
};

/// Tell an agent where the work stands, and what is next
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard brief
  stateguard brief --pause   When the context is nearly full")]
pub struct Args {
    /// Pin a backup and print the message for the user; the exit code is 1 if some work is not saved
    #[arg(long)]
    pause: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let files = context.files()?;
        let are_several = files.len() > 1;
        let audience = |guarded: &GuardedFile| {
            let mut audience = context.audience(guarded);
            if audience.command.contains("--file") {
                // An agent may be in another folder by the time that it runs a command.
                audience.command = guarded.audience().command;
            }
            audience
        };
        let asker = Asker {
            guard: &|guarded| Guard::new(guarded.clone()),
            audience: &audience,
            writer_timeout: BLIND_GRACE,
        };
        let mut brief = WorkspaceBrief::gather(&files, &asker)?;
        let program = context.command_in(files[0].project_root());
        if context.file.is_none() {
            brief = brief.with_left_behind(context.home()?, &context.workspace()?.0, &program)?;
        }
        let text = brief.text(&program);
        let WorkspaceBrief {
            mut main_files,
            others,
        } = brief;

        let mut json = match main_files.first() {
            Some(main) => json!(main.briefing.brief()),
            None => json!(Brief::default()),
        };
        if are_several || !others.troubles.is_empty() {
            json["main_files"] = main_files.iter().map(to_json).collect();
            json["feature"] = json!(others.feature);
            json["other_files"] = json!(others);
        }
        if !self.pause {
            json["text"] = text.as_str().into();
            return context.finish(&json, &text);
        }

        main_files.retain(|main| !main.briefing.is_put_away);
        let unsaved = pin_and_find_unsaved(&mut main_files, &others);
        let message = pause_message(files[0].project_root(), &main_files, unsaved.as_ref());
        json["text"] = message.as_str().into();
        json["saved"] = unsaved.is_none().into();
        context.report(&json, &message)?;
        Ok(unsaved.is_none().into())
    }
}

fn to_json(main: &MainFile) -> Value {
    let mut json = json!(main.briefing.brief());
    json["file"] = main.guard.guarded.path.to_string_lossy().into();
    json
}

/// A file that lacks some work, and the command that shows it.
struct Unsaved {
    file: String,
    command: String,
}

/// Pins the main files, and returns the first file of any kind that lacks work.
fn pin_and_find_unsaved(main_files: &mut [MainFile], others: &OtherFiles) -> Option<Unsaved> {
    let mut unsaved = Vec::new();
    for MainFile {
        guard,
        audience,
        briefing,
    } in main_files
    {
        // In a sandbox nothing can be pinned, but the file itself still holds the work.
        let pinned = commands::pin(guard, Some("pause"), None).map(drop);
        let pinned = pinned.or_else(|error| {
            if error.kind == ErrorKind::ReadOnly {
                Ok(())
            } else {
                Err(error)
            }
        });
        let pinned = pinned.inspect_err(|error| output::warn(error));
        let command = match briefing.unsaved {
            Some(id) => audience.command_on("show", id),
            None if briefing.problem.is_some() || pinned.is_err() => {
                format!("{} status", audience.command)
            }
            None => continue,
        };
        unsaved.push(Unsaved {
            file: audience.file.clone(),
            command,
        });
    }
    unsaved.extend(others.troubles.iter().map(|trouble| Unsaved {
        file: trouble.audience.file.clone(),
        command: trouble.command(),
    }));
    unsaved.into_iter().next()
}

/// The first main file gives the user's name and language.
fn pause_message(root: &Path, main_files: &[MainFile], unsaved: Option<&Unsaved>) -> String {
    let names: Vec<_> = main_files
        .iter()
        .map(|main| main.audience.file.as_str())
        .collect();
    let place = match unsaved {
        Some(unsaved) => unsaved.file.clone(),
        None if names.is_empty() => text::path(root),
        None => names.join(", "),
    };
    let command = unsaved.map(|unsaved| unsaved.command.as_str());
    match main_files.first().map(|main| &main.briefing) {
        Some(main) => pause::message(&main.policy, Some(main.document.root()), &place, command),
        None => pause::message(&Policy::default(), None, &place, command),
    }
}
