//! Says why a file cannot be guarded, before a configuration promises that it is.

use crate::{
    document::{Document, Format, ParseError},
    error::{Error, Result},
    file::read_bounded,
    workspace::GuardedFile,
};

/// A file that is not there yet, or is empty, is waited for. One that has a good version is only
/// damaged, and the guard puts it back.
pub fn check_guardable(guarded: &GuardedFile) -> Result<()> {
    let has_backup = || Some(guarded.store().ok()??.last_good().ok()?.is_some());
    if !guarded.path.exists() || has_backup() == Some(true) {
        return Ok(());
    }
    let name = guarded.name();
    if !guarded.path.is_file() {
        return Err(Error::new(
            format!("{name} cannot be guarded: it is not a regular file"),
            "name a file, or the files in a folder with a glob such as \"plans/*.md\"",
        ));
    }
    let bytes = bytes::Bytes::from(read_bounded(&guarded.path)?);
    let format = guarded.format();
    let Err(error) = Document::read(format, bytes.clone()) else {
        return Ok(());
    };
    let hint = match &error {
        _ if bytes.is_empty() => return Ok(()),
        _ if error.is_over_a_limit() => "split the file, or leave it out",
        _ if format == Format::Json && Document::read(Format::Jsonc, bytes.clone()).is_ok() => {
            "add `format = \"jsonc\"` to its `[[file]]`"
        }
        _ if format == Format::Json && Format::of_path(&guarded.path) != format => {
            "to guard it, name it or its extension in the `path` of a `[[file]]`"
        }
        ParseError::Malformed(_) if bytes.contains(&0) => "only text can be guarded",
        _ => "correct the file, or guard it with `format = \"text\"` in its `[[file]]`",
    };
    Err(Error::new(
        format!("{name} cannot be guarded as {format}: {error}"),
        hint,
    ))
}
