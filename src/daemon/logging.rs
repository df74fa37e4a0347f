//! Sends the guard's log to journald, with fields to filter by, or else to standard error.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use tracing::Level;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use crate::{
    disk::{store::Store, workspace::Target},
    guard::inspect,
    pure::{
        history::Entry,
        report::{Voice, unpainted},
    },
    sys,
};

/// Dropping the result flushes the log.
pub fn start() -> Option<WorkerGuard> {
    let registry =
        tracing_subscriber::registry().with(Targets::new().with_target("stateguard", Level::INFO));
    if let Some(journal) = sys::systemd::journal() {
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
        .with_target(false)
        .fmt_fields(message_only)
        .with_writer(stderr);
    tracing::subscriber::set_global_default(registry.with(layer)).ok();
    Some(flush)
}

pub fn entry(target: &Target, store: &Store, entry: &Entry) {
    let mut voice = Voice::anywhere(&target.file, TimeZone::system());
    let file = voice.file.clone();
    if target.is_default() && std::env::current_dir().is_ok_and(|here| here == target.root) {
        (voice.file, voice.command) = (target.name(), "stateguard".into());
    }
    let text = unpainted(&inspect::explain(target, store, entry, &voice, 10));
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
