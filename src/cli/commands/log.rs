//! `stateguard log`

use std::time::Duration;

use jiff::{Timestamp, tz::TimeZone};

use crate::{
    cli::{Answer, Context, output, time::parse_moment},
    disk::workspace::Target,
    pure::{
        error::Result,
        history::{Cursor, Entry},
        policy::Rule,
        report::{self, Voice, summary::Summary},
    },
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
        let targets = if self.all {
            context.all_targets()?
        } else {
            context.workspace()?.1
        };
        let voice = |target: &Target| {
            if self.all {
                Voice::anywhere(&target.file, TimeZone::system())
            } else {
                context.voice(target)
            }
        };
        let voices: Vec<_> = targets.iter().map(voice).collect();
        let mut cursors = vec![Cursor::default(); targets.len()];
        let print = |entries: &[(usize, Entry)]| {
            entries
                .iter()
                .try_for_each(|(at, entry)| match context.json {
                    true => output::print_json(&entry.to_json(&targets[*at].file)),
                    false => output::print(&report::entry::describe(entry, &voices[*at], 10)),
                })
        };

        let entries = self.gather(&targets, &mut cursors, self.last)?;
        if self.summary {
            let mut summary = Summary::default();
            entries
                .iter()
                .for_each(|(at, entry)| summary.add(&targets[*at].file.to_string_lossy(), entry));
            return context
                .report(&summary.to_json(), &summary.describe())
                .map(|()| Answer::Yes);
        }
        print(&entries)?;
        if entries.is_empty() && !context.json && !self.follow {
            output::aside("No entries.\n");
        }
        while self.follow && output::has_reader() {
            std::thread::sleep(Duration::from_millis(200));
            print(&self.gather(&targets, &mut cursors, None)?)?;
        }
        Ok(Answer::Yes)
    }

    /// The wanted entries after each cursor, with the index of their file.
    fn gather(
        &self,
        targets: &[Target],
        cursors: &mut [Cursor],
        last: Option<usize>,
    ) -> Result<Vec<(usize, Entry)>> {
        let mut entries = Vec::new();
        for (at, target) in targets.iter().enumerate() {
            let journal = match target
                .store()
                .and_then(|store| store.map(|store| store.journal()).transpose())
            {
                Err(error) if self.all => {
                    output::aside(&format!("warning: {error}\n"));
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
        if targets.len() > 1 {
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
