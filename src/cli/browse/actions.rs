//! What the browser can do to a project's files, each after a question.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use crate::{
    cli::{
        Context,
        going_back::{self, Request},
        time::clock,
    },
    commands::{self, Recovery, go_back::Destination},
    error::Result,
    guard::Guard,
    history::EntryId,
    text::{self, count},
    workspace::GuardedFile,
};

#[derive(Clone)]
pub enum Action {
    Recover(Recovery, GuardedFile, EntryId),
    Dismiss(GuardedFile, EntryId),
    /// For the files at or under a path.
    GoBack(Destination, PathBuf),
}

pub struct Done {
    pub notice: String,
    pub undo: Option<Action>,
}

impl Action {
    /// Puts the workspace back as it was just before an entry took effect.
    pub fn back_to_before(guarded: &GuardedFile, time: Timestamp) -> Self {
        let time = time - SignedDuration::from_nanos(1);
        Self::GoBack(Destination::Time(time), guarded.root.clone())
    }

    pub fn question(&self, context: &Context) -> Result<String> {
        let name = |guarded, id| context.audience(guarded).name(id);
        Ok(match self {
            Self::Recover(Recovery::Restore, guarded, id) => {
                format!(
                    "Restore {}, in place of what the file holds now?",
                    name(guarded, *id)
                )
            }
            Self::Recover(Recovery::Accept, guarded, id) => {
                format!(
                    "Accept {} whole, with all that it loses?",
                    name(guarded, *id)
                )
            }
            Self::Recover(Recovery::Salvage, guarded, id) => {
                format!("Bring back the work of {}?", name(guarded, *id))
            }
            Self::Dismiss(guarded, id) => {
                format!(
                    "Let the work of {} go, and no longer list it?",
                    name(guarded, *id)
                )
            }
            Self::GoBack(destination, path) => {
                let files = count(
                    go_back(context, *destination, path, true)?.changed(),
                    "file",
                );
                let when = match destination {
                    Destination::Time(time) => {
                        format!(" to just before this entry, at {}", clock().say(*time))
                    }
                    Destination::LastGood => String::new(),
                    Destination::Before(_) => " as before that restore".into(),
                };
                format!("Put {files} of {} back{when}?", text::folder_name(path))
            }
        })
    }

    pub fn run(&self, context: &Context) -> Result<Done> {
        let (notice, undo) = match self {
            Self::Recover(recovery, guarded, id) => {
                let outcome = commands::recover(
                    &mut Guard::new(guarded.clone()),
                    *recovery,
                    Some(*id).into(),
                )?;
                let Some(entry) = outcome.entry else {
                    let notice = "The file already holds that.".into();
                    return Ok(Done { notice, undo: None });
                };
                let previous = entry.previous.filter(|_| !entry.was_gone);
                let undo =
                    previous.map(|it| Self::Recover(Recovery::Restore, guarded.clone(), it.id));
                (
                    format!("Done, as {}.", context.audience(guarded).name(entry.id)),
                    undo,
                )
            }
            Self::Dismiss(guarded, id) => {
                commands::dismiss(&mut Guard::new(guarded.clone()), Some(*id))?;
                (
                    "It is no longer listed. `s` on its entry still brings it back.".into(),
                    None,
                )
            }
            Self::GoBack(destination, path) => {
                let outcome = go_back(context, *destination, path, false)?;
                outcome.answer()?;
                let undo = outcome
                    .began
                    .map(|began| Self::GoBack(Destination::Before(began), path.clone()));
                (outcome.in_short(), undo)
            }
        };
        let how = undo.as_ref().map_or("", |_| " `u` undoes it.");
        Ok(Done {
            notice: notice + how,
            undo,
        })
    }
}

fn go_back(
    context: &Context,
    destination: Destination,
    path: &PathBuf,
    is_dry_run: bool,
) -> Result<going_back::Outcome> {
    let paths = std::slice::from_ref(path);
    going_back::run(
        context,
        &Request {
            destination,
            paths,
            is_dry_run,
        },
    )
}
