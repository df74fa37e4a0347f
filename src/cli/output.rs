//! Results go to standard output and remarks to standard error, in colour only on a terminal.

use std::io::Write;

use serde::Serialize;

use crate::pure::{
    error::{Cannot, Result},
    text,
};

pub fn print(text: &str) -> Result<()> {
    anstream::stdout().lock().write_all(text.as_bytes()).cannot("write to", "standard output".as_ref())
}

pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).cannot("write to", "standard output".as_ref())
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print_bytes((text::json(value) + "\n").as_bytes())
}

pub fn aside(text: &str) {
    anstream::stderr().write_all(text.as_bytes()).ok();
}
