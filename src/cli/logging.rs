//! Sends tracing's records to journald, with fields to filter by, to files, or to standard error.

use std::path::Path;

use tracing::{Level, subscriber::set_global_default};
use tracing_appender::{
    non_blocking::{NonBlockingBuilder, WorkerGuard},
    rolling::{RollingFileAppender, Rotation},
};
use tracing_subscriber::{
    filter::Targets,
    fmt::{self, MakeWriter},
    prelude::*,
};

use crate::{os, text};

const KEPT_LOG_FILES: usize = 7;
/// Past this many lines that wait to be written, new ones are dropped.
const WAITING_LINES: usize = 2048;

/// What `RUST_LOG` asks for, if it is set and can be read.
fn requested() -> Option<Targets> {
    let value = std::env::var("RUST_LOG").ok()?;
    value.parse().ok().filter(|_| !value.is_empty())
}

/// `RUST_LOG` can only make the log more verbose, so that a value meant for another program does
/// not silence the guard.
fn filter() -> Targets {
    let level = [Level::TRACE, Level::DEBUG].into_iter().find(|level| {
        requested().is_some_and(|targets| targets.would_enable("stateguard::decide", level))
    });
    Targets::new().with_target("stateguard", level.unwrap_or(Level::INFO))
}

fn is_verbose() -> bool {
    filter().would_enable("stateguard", &Level::DEBUG)
}

/// For a command that prints its own results. It logs only if `RUST_LOG` asks for debug output.
pub fn start_for_command() {
    if is_verbose() {
        log_to(std::io::stderr, Times::Omitted);
    }
}

/// For a guard that keeps running. Dropping the result flushes the log.
pub fn start_for_guard() -> Option<WorkerGuard> {
    if let Some(journal) = os::systemd::journal() {
        set_global_default(tracing_subscriber::registry().with(filter()).with(journal)).ok();
        return None;
    }
    Some(log_in_background(std::io::stderr(), Times::Omitted))
}

/// A paused terminal, or a pipe that nobody reads, must not stop the guard. Lines are dropped instead.
fn log_in_background(writer: impl std::io::Write + Send + 'static, times: Times) -> WorkerGuard {
    let queue = NonBlockingBuilder::default().buffered_lines_limit(WAITING_LINES);
    let (writer, flush) = queue.finish(writer);
    log_to(writer, times);
    flush
}

/// For a service whose supervisor keeps no log. A day's file is begun by its first line, so this
/// needs no timer. A folder that cannot be written must not stop the guard.
pub fn start_in_folder(folder: &Path) -> Option<WorkerGuard> {
    // The appender complains on standard error if it has to make the folder itself.
    crate::os::make_folder(folder).ok();
    let files = RollingFileAppender::builder()
        .rotation(Rotation::DAILY)
        .filename_prefix("stateguard")
        .filename_suffix("log")
        .max_log_files(KEPT_LOG_FILES)
        .build(folder);
    match files {
        Ok(files) => Some(log_in_background(files, Times::Shown)),
        Err(error) => {
            let flush = start_for_guard();
            tracing::warn!("cannot log to {}: {error}", text::path(folder));
            flush
        }
    }
}

/// Whether each line starts with its time. Debug output always has it.
#[derive(PartialEq)]
enum Times {
    Shown,
    Omitted,
}

fn log_to(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static, times: Times) {
    let registry = tracing_subscriber::registry().with(filter());
    let layer = fmt::layer().with_target(false).with_writer(writer);
    if is_verbose() {
        set_global_default(registry.with(layer)).ok();
        return;
    }
    let message_only = fmt::format::debug_fn(|writer, field, value| {
        if field.name() == "message" {
            write!(writer, "{value:?}")
        } else {
            Ok(())
        }
    });
    let layer = layer.with_level(false).fmt_fields(message_only);
    if times == Times::Shown {
        set_global_default(registry.with(layer)).ok();
    } else {
        set_global_default(registry.with(layer.without_time())).ok();
    }
}
