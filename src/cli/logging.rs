//! Sends tracing's records to journald, with fields to filter by, or else to standard error.

use tracing::Level;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{
    filter::Targets,
    fmt::{self, MakeWriter},
    prelude::*,
};

use crate::os;

/// What `RUST_LOG` asks for, if it is set and can be read.
fn requested() -> Option<Targets> {
    std::env::var("RUST_LOG")
        .ok()
        .filter(|value| !value.is_empty())?
        .parse()
        .ok()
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
        log_to(std::io::stderr);
    }
}

/// For a guard that keeps running. Dropping the result flushes the log.
pub fn start_for_guard() -> Option<WorkerGuard> {
    if let Some(journal) = os::systemd::journal() {
        tracing::subscriber::set_global_default(
            tracing_subscriber::registry().with(filter()).with(journal),
        )
        .ok();
        return None;
    }
    // A paused terminal, or a pipe that nobody reads, must not stop the guard. Lines are dropped
    // instead.
    let (stderr, flush) = NonBlockingBuilder::default()
        .buffered_lines_limit(2048)
        .finish(std::io::stderr());
    log_to(stderr);
    Some(flush)
}

fn log_to(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    let registry = tracing_subscriber::registry().with(filter());
    let layer = fmt::layer().with_target(false).with_writer(writer);
    if is_verbose() {
        tracing::subscriber::set_global_default(registry.with(layer)).ok();
        return;
    }
    let message_only = fmt::format::debug_fn(|writer, field, value| {
        if field.name() == "message" {
            write!(writer, "{value:?}")
        } else {
            Ok(())
        }
    });
    let layer = layer
        .without_time()
        .with_level(false)
        .fmt_fields(message_only);
    tracing::subscriber::set_global_default(registry.with(layer)).ok();
}
