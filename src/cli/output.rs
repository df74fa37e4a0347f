//! Results go to standard output and remarks to standard error, in colour only on a terminal.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    sync::atomic::{AtomicBool, Ordering},
};

use serde::Serialize;

use super::progress::make_way;
use crate::{
    error::{IoContext, Result},
    report::{WARN, paint, screen::Size},
    text,
};

static HAS_READER: AtomicBool = AtomicBool::new(true);

/// False once the other end of the pipe has closed, as `head` does.
pub fn has_reader() -> bool {
    HAS_READER.load(Ordering::Relaxed)
}

/// Ignores a broken pipe. The command must still finish, since its exit code is its answer.
fn printed(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            HAS_READER.store(false, Ordering::Relaxed);
            Ok(())
        }
        outcome => outcome.cannot("write to", "standard output".as_ref()),
    }
}

pub fn print(text: &str) -> Result<()> {
    printed(make_way(io::stdout(), || {
        anstream::stdout().lock().write_all(text.as_bytes())
    }))
}

pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    printed(make_way(io::stdout(), || {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes)?;
        stdout.flush()
    }))
}

/// Streams the JSON, since a patch can be far larger than the file.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    printed(make_way(io::stdout(), || {
        let mut stdout = io::BufWriter::new(io::stdout().lock());
        text::write_json(&mut stdout, value)?;
        stdout.write_all(b"\n")?;
        stdout.flush()
    }))
}

/// The terminal's, less a row for the prompt. A pipe, or a terminal that is smaller, gets 80 by 24.
pub fn screen_size() -> Size {
    let terminal = io::stdout()
        .is_terminal()
        .then(ratatui::crossterm::terminal::size);
    let (columns, rows) = terminal.and_then(io::Result::ok).unwrap_or_default();
    Size {
        columns: usize::from(columns).max(80),
        rows: usize::from(rows).max(24) - 1,
    }
}

pub fn print_stderr(text: &str) {
    make_way(io::stderr(), || {
        anstream::stderr().write_all(text.as_bytes()).ok();
    });
}

pub fn warn(warning: impl Display) {
    print_stderr(&format!("{} {warning}\n", paint(WARN, "warning:")));
}
