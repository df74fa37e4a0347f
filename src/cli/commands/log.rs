//! `stateguard log`

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    time::{Duration, Instant},
};

use jiff::Timestamp;

use crate::{
    agents::Agent,
    cli::{Answer, Context, output, progress, project, removed_worktrees, time::parse_moment},
    error::Result,
    history::{Cursor, Entry, Event},
    inspect,
    os::parallel,
    policy::Rule,
    report::{log, summary::Summary},
    text,
    workspace::GuardedFile,
};

/// How often `--follow` searches for files that have appeared.
const SEARCH_PERIOD: Duration = Duration::from_secs(1);

/// List what each change did, and who made it
///
/// It covers the project and its worktrees, oldest first. Other commands take an entry by the name that it has here.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard log --since 8h
  stateguard log --grep 'take payments'   Who added, finished or dropped that
  stateguard log --agent codex -n 5       That agent's last five
  stateguard log --rejected --follow      What is undone, as it happens
  stateguard log --all --summary          What goes wrong most")]
pub struct Args {
    /// Only changes to a task or text with these words, even if it is gone now
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    grep: Option<String>,
    /// Only what this agent wrote or tried to write
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only rejected writes
    #[arg(long)]
    rejected: bool,
    /// Only entries with this rule among their reasons
    #[arg(long)]
    rule: Option<Rule>,
    /// Only since a time, as in 8h, 23:00 or 2026-04-26
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    since: Option<Timestamp>,
    /// Only the last N
    #[arg(short = 'n', value_name = "N")]
    last: Option<usize>,
    /// Go on printing new entries
    #[arg(long, short)]
    follow: bool,
    /// Every project
    #[arg(long)]
    all: bool,
    /// Count rejections, denials and losses, by rule, field, file and agent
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
        if let Some(name) = self.agent.as_ref().filter(|_| entries.is_empty()) {
            warn_if_unknown(name, &files);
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
            project::all(context).map(project::files)
        } else {
            let mut parts = project::here(context)?;
            parts.extend(removed_worktrees::parts(context)?);
            Ok(project::files(parts))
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
                guarded.audience()
            } else {
                context.audience(guarded)
            }
        };
        let audiences: Vec<_> = files.iter().map(audience).collect();
        if self.grep.is_some() {
            // Each worktree begins with the same versions.
            let mut first_versions = HashSet::new();
            let lines = last_of(entries, last).iter().filter(|(at, entry)| {
                entry.event != Event::Baseline
                    || first_versions.insert((files[*at].relative_path(), entry.digest()))
                    || self.all
            });
            let lines = lines.map(|(at, entry)| log::found(entry, &audiences[*at]));
            return output::print(&lines.collect::<String>());
        }
        last_of(&log::groups(entries), last)
            .chunks(1000)
            .try_for_each(|groups| {
                let lines = parallel::map(groups, |group| log::describe(group, &audiences));
                output::print(&lines.concat())
            })
    }

    /// At most `last` wanted entries after each file's cursor, with the index of their file.
    fn gather(
        &self,
        files: &[GuardedFile],
        cursors: &mut HashMap<PathBuf, Cursor>,
        last: Option<usize>,
    ) -> Result<Vec<(usize, Entry)>> {
        let read = progress::map("Reading", files, |guarded| {
            let mut cursor = cursors.get(&guarded.path).copied().unwrap_or_default();
            Result::Ok((self.newest(guarded, &mut cursor, last)?, cursor))
        });
        let mut entries = Vec::new();
        for (at, read) in read.into_iter().enumerate() {
            let (newest, cursor) = match read {
                Err(error) if self.all => {
                    output::warn(error);
                    continue;
                }
                read => read?,
            };
            cursors.insert(files[at].path.clone(), cursor);
            entries.extend(newest.into_iter().rev().map(|entry| (at, entry)));
        }
        if files.len() > 1 {
            entries.sort_by_cached_key(|(_, entry)| entry.time);
        }
        Ok(entries)
    }

    fn newest(
        &self,
        guarded: &GuardedFile,
        cursor: &mut Cursor,
        last: Option<usize>,
    ) -> Result<Vec<Entry>> {
        let Some(store) = guarded.store()? else {
            return Ok(Vec::new());
        };
        let journal = store.journal()?;
        let entries = match &self.grep {
            Some(phrase) => inspect::search(guarded, &store, &journal, cursor, phrase)?,
            None => Box::new(journal.newest_since(cursor)),
        };
        let complete = |entry| match self.summary {
            true => entry,
            false => inspect::with_changes(guarded, &store, entry),
        };
        let wanted = entries.filter(|entry| self.wants(entry)).map(complete);
        Ok(wanted.take(last.unwrap_or(usize::MAX)).collect())
    }

    fn wants(&self, entry: &Entry) -> bool {
        let has_reason = |rule| entry.reasons().any(|reason| reason.rule == rule);
        (!self.rejected || entry.is_rejection())
            && self.agent.as_ref().is_none_or(|agent| entry.is_by(agent))
            && self.rule.is_none_or(has_reason)
            && self.since.is_none_or(|since| entry.latest_time() >= since)
    }
}

/// A subagent or an MCP client can have any name, so one that the log has is known too.
fn warn_if_unknown(name: &str, files: &[GuardedFile]) {
    let known = Vec::from_iter(Agent::ALL.iter().map(|agent| agent.name()).chain(["git"]));
    let mut journals = files.iter().filter_map(|guarded| guarded.journal().ok()?);
    if known.contains(&&*name.to_lowercase())
        || journals.any(|journal| journal.newest_first().any(|entry| entry.is_by(name)))
    {
        return;
    }
    let closeness = |known: &&str| strsim::jaro_winkler(&name.to_lowercase(), known);
    let close = Vec::from_iter(known.iter().copied().filter(|known| closeness(known) > 0.8));
    let names = if close.is_empty() { known } else { close };
    output::warn(format!(
        "there is no agent {}; try {}",
        text::json(&name),
        names.join(", ")
    ));
}

fn last_of<T>(items: &[T], last: Option<usize>) -> &[T] {
    &items[items.len().saturating_sub(last.unwrap_or(usize::MAX))..]
}
