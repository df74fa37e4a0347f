//! `stateguard restore`

use std::path::PathBuf;

use jiff::Timestamp;

use crate::{
    cli::{
        Answer, Context,
        going_back::{self, Request},
        time::parse_past_moment,
        writing,
    },
    commands::{Recovery, go_back::Destination},
    error::{Error, Result},
    history::EntryName,
};

/// Go back to a time or a version, or bring back what was deleted
///
/// What it replaces is kept, and it prints the command that undoes it. Only --undo deletes a file, and only
/// one that the restore had brought back.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard restore --at 02:00 --dry-run   See what going back to 2 a.m. would change
  stateguard restore --at 3h specs          Put the files in specs back as they were 3 hours ago
  stateguard restore specs/002-search       Bring back a deleted folder
  stateguard restore kxqmb:12               Put one file back as it was at that entry of the log
  stateguard restore                        The last good version of the file that is damaged")]
pub struct Args {
    /// An entry of the log, or files and folders
    #[arg(value_name = "ID|PATH")]
    what: Vec<PathBuf>,
    /// Put every file back as it was at a time, as in 02:00, 3h or 2026-04-26
    #[arg(long, value_name = "TIME", value_parser = parse_past_moment)]
    at: Option<Timestamp>,
    /// Undo the restore that began at this time, or else the latest in this project
    #[arg(long, value_name = "BEGAN", num_args = 0..=1, conflicts_with = "at", value_parser = parse_began)]
    undo: Option<Option<Timestamp>>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

fn parse_began(text: &str) -> std::result::Result<Timestamp, &'static str> {
    text.parse()
        .map_err(|_| "give the time that the restore printed, or none for the latest")
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let name = |word: &PathBuf| word.to_str()?.parse::<EntryName>().ok();
        let destination = match (self.at, self.undo, &self.what[..]) {
            (Some(time), ..) => Destination::Time(time),
            (_, Some(Some(began)), _) => Destination::Before(began),
            (_, Some(None), _) => Destination::Before(going_back::latest(context)?),
            (.., []) => return writing::recover(context, Recovery::Restore, None, self.dry_run),
            (.., [word]) if name(word).is_some() => {
                return writing::recover(context, Recovery::Restore, name(word), self.dry_run);
            }
            (.., words) if words.iter().any(|word| name(word).is_some()) => {
                let hint = "name one entry at a time, and write a path that is a number as ./12";
                return Err(Error::new("restore takes one entry, or paths", hint));
            }
            _ => Destination::LastGood,
        };
        let request = Request {
            destination,
            paths: &self.what,
            is_dry_run: self.dry_run,
        };
        let outcome = going_back::run(context, &request)?;
        context.report(&outcome.to_json(), &outcome.describe(context))?;
        outcome.answer()
    }
}
