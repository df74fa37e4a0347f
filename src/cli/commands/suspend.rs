//! `stateguard suspend`

use jiff::SignedDuration;

use crate::{
    cli::{Answer, Context, each_file, output, time::parse_duration},
    commands,
    error::Result,
    guard::Guard,
    history::Entry,
    report::{self, Audience},
    text::count,
};

/// Edit freely for a while: writes are backed up, and none is undone
///
/// What a write replaces meanwhile is kept, and the suspension ends by itself.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  stateguard suspend      For ten minutes
  stateguard suspend 1h   For an hour")]
pub struct Args {
    /// How long, as in 30s, 10m or 2h
    #[arg(default_value = "10m", value_parser = parse_duration)]
    duration: SignedDuration,
    /// Another way to say how long
    #[arg(long = "for", value_name = "DURATION", conflicts_with = "duration", value_parser = parse_duration)]
    for_duration: Option<SignedDuration>,
}

impl Args {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        set(context, Some(self.for_duration.unwrap_or(self.duration)))
    }
}

/// With no duration, resumes.
pub(super) fn set(context: &Context, duration: Option<SignedDuration>) -> Result<Answer> {
    let files = context.workspace()?.1;
    let sums_up = files.len() > 1 && !context.json;
    let mut entries = Vec::new();
    let outcome = each_file::run(context, &files, |guarded| {
        let audience = context.audience(guarded);
        let entry = commands::suspend(&mut Guard::new(guarded.clone()), duration)?;
        match entry {
            _ if sums_up => {
                entries.extend(entry);
                Ok(())
            }
            Some(entry) => context.report(
                &entry.to_json(&guarded.path),
                &report::entry::describe(&entry, &audience, 0),
            ),
            None => context.report(
                &serde_json::json!({ "changed": false }),
                &format!("{} is not suspended.\n", audience.file),
            ),
        }
    });
    if sums_up && (outcome.is_ok() || !entries.is_empty()) {
        output::print(&summary(&entries, &context.audience(&files[0])))?;
    }
    outcome.map(|()| Answer::Yes)
}

fn summary(entries: &[Entry], audience: &Audience) -> String {
    let files = count(entries.len(), "file");
    match entries.first().map(|entry| entry.state.suspension) {
        None => "No file is suspended.\n".into(),
        Some(None) => format!("Resumed {files}.\n"),
        Some(Some(suspension)) => format!(
            "Suspended {files}. Nothing is restored until {}.\n",
            audience.time(suspension.until)
        ),
    }
}
