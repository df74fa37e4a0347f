//! Sends the guard's log to journald, with fields to filter by, or else to standard error.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use tracing::Level;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use crate::{
    guard::inspect,
    history::Entry,
    os,
    report::{Audience, unpainted},
    store::Store,
    workspace::GuardedFile,
};

/// Dropping the result flushes the log.
pub fn start() -> Option<WorkerGuard> {
    let registry =
        tracing_subscriber::registry().with(Targets::new().with_target("stateguard", Level::INFO));
    if let Some(journal) = os::systemd::journal() {
        tracing::subscriber::set_global_default(registry.with(journal)).ok();
        return None;
    }
    // A terminal that is paused, or a pipe that nobody reads, must not stop the guard; lines are dropped instead.
    let (stderr, flush) = NonBlockingBuilder::default()
        .buffered_lines_limit(2048)
        .finish(std::io::stderr());
    let message_only = fmt::format::debug_fn(|writer, field, value| {
        if field.name() == "message" {
            write!(writer, "{value:?}")
        } else {
            Ok(())
        }
    });
    let layer = fmt::layer()
        .without_time()
        .with_level(false)
        .with_file(false)
        .fmt_fields(message_only)
        .with_writer(stderr);
    tracing::subscriber::set_global_default(registry.with(layer)).ok();
    Some(flush)
}

pub fn entry(guarded: &GuardedFile, store: &Store, entry: &Entry) {
    let mut audience = Audience::anywhere(&guarded.path, TimeZone::system());
    let file = audience.file.clone();
    if guarded.is_default() && std::env::current_dir().is_ok_and(|here| here == guarded.root) {
        (audience.file, audience.command) = (guarded.name(), "stateguard".into());
    }
    let text = unpainted(&inspect::explain(guarded, store, entry, &audience, 10));
    let (text, event, id) = (text.trim_end(), entry.event.to_string(), entry.id.number());
    let rules: BTreeSet<_> = entry
        .violations
        .iter()
        .chain(&entry.warnings)
        .map(|reason| reason.rule)
        .collect();
    if rules.is_empty() && entry.note.is_none() {
        return tracing::info!(file, event, entry = id, "{text}");
    }
    // A journald field can have several values, but tracing's fields are fixed at compile time.
    let mut rules = rules.iter().map(ToString::to_string);
    let [a, b, c, d, e, f, g, h] = std::array::from_fn(|_| rules.next());
    tracing::warn!(
        file,
        event,
        entry = id,
        rule = a,
        rule = b,
        rule = c,
        rule = d,
        rule = e,
        rule = f,
        rule = g,
        rule = h,
        "{text}"
    );
}
