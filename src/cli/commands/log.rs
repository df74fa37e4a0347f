//! `stateguard log`

use std::{
    collections::HashMap,
    path::PathBuf,
    time::{Duration, Instant},
};

use jiff::{Timestamp, tz::TimeZone};

use crate::{
    cli::{Answer, Context, output, progress, time::parse_moment},
    error::Result,
    history::{Cursor, Entry},
    policy::Rule,
    report::{Audience, log, summary::Summary},
    workspace::GuardedFile,
};

/// How often `--follow` searches for files that have appeared.
const SEARCH_PERIOD: Duration = Duration::from_secs(1);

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
        let mut files = self.files(context)?;
        let mut cursors = HashMap::new();
        let entries = self.gather(&files, &mut cursors, self.last)?;
        if self.summary {
            let mut summary = Summary::default();
            for (at, entry) in last_of(&entries, self.last) {
                summary.add(&files[*at].path.to_string_lossy(), entry);
            }
            return context.finish(&summary.to_json(), &summary.describe());
        }
        self.print(context, &files, &entries, self.last)?;
        if entries.is_empty() && !context.json && !self.follow {
            output::print_stderr("No entries.\n");
        }
        let mut searched = Instant::now();
        while self.follow && output::has_reader() {
            std::thread::sleep(Duration::from_millis(200));
            if searched.elapsed() > SEARCH_PERIOD {
                files = self.files(context).unwrap_or(files);
                searched = Instant::now();
            }
            let entries = self.gather(&files, &mut cursors, None)?;
            self.print(context, &files, &entries, None)?;
        }
        Ok(Answer::Yes)
    }

    fn files(&self, context: &Context) -> Result<Vec<GuardedFile>> {
        if self.all {
            context.all_files()
        } else {
            Ok(context.workspace()?.1)
        }
    }

    /// For people, a routine step that many files took together is one line, and counts as one.
    fn print(
        &self,
        context: &Context,
        files: &[GuardedFile],
        entries: &[(usize, Entry)],
        last: Option<usize>,
    ) -> Result<()> {
        if context.json {
            return last_of(entries, last)
                .iter()
                .try_for_each(|(at, entry)| output::print_json(&entry.to_json(&files[*at].path)));
        }
        if entries.is_empty() {
            return Ok(());
        }
        let audience = |guarded: &GuardedFile| {
            if self.all {
                Audience::anywhere(&guarded.path, TimeZone::system())
            } else {
                context.audience(guarded)
            }
        };
        let audiences: Vec<_> = files.iter().map(audience).collect();
        last_of(&log::groups(entries), last)
            .iter()
            .try_for_each(|group| output::print(&log::describe(group, &audiences)))
    }

    /// At most `last` wanted entries after each file's cursor, with the index of their file.
    fn gather(
        &self,
        files: &[GuardedFile],
        cursors: &mut HashMap<PathBuf, Cursor>,
        last: Option<usize>,
    ) -> Result<Vec<(usize, Entry)>> {
        let mut entries = Vec::new();
        for (at, guarded) in progress::over("Reading", files).enumerate() {
            let journal = match guarded.journal() {
                Err(error) if self.all => {
                    output::warn(error);
                    continue;
                }
                journal => journal?,
            };
            let Some(journal) = journal else { continue };
            let wanted = journal
                .newest_since(cursors.entry(guarded.path.clone()).or_default())
                .filter(|entry| self.wants(entry));
            let newest: Vec<_> = wanted.take(last.unwrap_or(usize::MAX)).collect();
            entries.extend(newest.into_iter().rev().map(|entry| (at, entry)));
        }
        if files.len() > 1 {
            entries.sort_by_key(|(_, entry)| entry.time);
        }
        Ok(entries)
    }

    fn wants(&self, entry: &Entry) -> bool {
        let has_reason = |rule| entry.reasons().any(|reason| reason.rule == rule);
        (!self.rejected || entry.is_rejection())
            && self.rule.is_none_or(has_reason)
            && self.since.is_none_or(|since| entry.latest_time() >= since)
    }
}

fn last_of<T>(items: &[T], last: Option<usize>) -> &[T] {
    &items[items.len().saturating_sub(last.unwrap_or(usize::MAX))..]
}
