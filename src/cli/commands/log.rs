//! `stateguard log`

use std::time::Duration;

use jiff::{Timestamp, tz::TimeZone};

use crate::{
    cli::{Answer, Context, output, time::parse_moment},
    error::Result,
    history::{Cursor, Entry},
    policy::Rule,
    report::{self, Audience, summary::Summary},
    workspace::GuardedFile,
};

/// List what happened, oldest first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard log --rejected --since 2h   What was undone lately
  stateguard log -n 5 --follow           The last five entries, then each new one
  stateguard log --all --summary         Which rules and fields are hit most")]
pub struct Args {
    /// Only rejected writes
    #[arg(long)]
    rejected: bool,
    /// Only entries with this rule among their reasons
    #[arg(long)]
    rule: Option<Rule>,
    /// Only since a time, as in 2h, 2026-04-26 or 2026-04-26T10:30:00Z
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    since: Option<Timestamp>,
    /// Only the last N
    #[arg(short = 'n', value_name = "N")]
    last: Option<usize>,
    /// Go on printing new entries
    #[arg(long, short)]
    follow: bool,
    /// Every workspace
    #[arg(long)]
    all: bool,
    /// Count rejections by rule, field and file
    #[arg(long, conflicts_with = "follow")]
    summary: bool,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let files = if self.all {
            context.all_files()?
        } else {
            context.workspace()?.1
        };
        let audience = |guarded: &GuardedFile| {
            if self.all {
                Audience::anywhere(&guarded.path, TimeZone::system())
            } else {
                context.audience(guarded)
            }
        };
        let audiences: Vec<_> = files.iter().map(audience).collect();
        let mut cursors = vec![Cursor::default(); files.len()];
        let print = |entries: &[(usize, Entry)]| {
            entries
                .iter()
                .try_for_each(|(at, entry)| match context.json {
                    true => output::print_json(&entry.to_json(&files[*at].path)),
                    false => output::print(&report::entry::describe(entry, &audiences[*at], 10)),
                })
        };

        let entries = self.gather(&files, &mut cursors, self.last)?;
        if self.summary {
            let mut summary = Summary::default();
            entries
                .iter()
                .for_each(|(at, entry)| summary.add(&files[*at].path.to_string_lossy(), entry));
            return context
                .report(&summary.to_json(), &summary.describe())
                .map(|()| Answer::Yes);
        }
        print(&entries)?;
        if entries.is_empty() && !context.json && !self.follow {
            output::print_stderr("No entries.\n");
        }
        while self.follow && output::has_reader() {
            std::thread::sleep(Duration::from_millis(200));
            print(&self.gather(&files, &mut cursors, None)?)?;
        }
        Ok(Answer::Yes)
    }

    /// The wanted entries after each cursor, with the index of their file.
    fn gather(
        &self,
        files: &[GuardedFile],
        cursors: &mut [Cursor],
        last: Option<usize>,
    ) -> Result<Vec<(usize, Entry)>> {
        let mut entries = Vec::new();
        for (at, guarded) in files.iter().enumerate() {
            let journal = match guarded
                .store()
                .and_then(|store| store.map(|store| store.journal()).transpose())
            {
                Err(error) if self.all => {
                    output::print_stderr(&format!("warning: {error}\n"));
                    continue;
                }
                journal => journal?,
            };
            let Some(journal) = journal else { continue };
            let wanted = journal
                .newest_since(&mut cursors[at])
                .filter(|entry| self.wants(entry));
            let start = entries.len();
            entries.extend(
                wanted
                    .take(last.unwrap_or(usize::MAX))
                    .map(|entry| (at, entry)),
            );
            entries[start..].reverse();
        }
        if files.len() > 1 {
            entries.sort_by_key(|(_, entry)| entry.time);
        }
        entries.drain(..entries.len().saturating_sub(last.unwrap_or(usize::MAX)));
        Ok(entries)
    }

    fn wants(&self, entry: &Entry) -> bool {
        (!self.rejected || entry.is_rejection())
            && self.rule.is_none_or(|rule| {
                entry
                    .violations
                    .iter()
                    .chain(&entry.warnings)
                    .any(|reason| reason.rule == rule)
            })
            && self.since.is_none_or(|since| entry.latest_time() >= since)
    }
}
