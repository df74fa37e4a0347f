//! Runs a command on several files, so that a fault in one does not leave the rest undone.

use super::{Context, output, progress};
use crate::{
    error::{Error, Result},
    report::{BAD, HANDFUL, paint},
    text::count,
    workspace::GuardedFile,
};

/// Fails with the last error, once every file has had its turn. Earlier errors are printed.
pub fn run(
    context: &Context,
    files: &[GuardedFile],
    mut work: impl FnMut(&GuardedFile) -> Result<()>,
) -> Result<()> {
    let mut errors: Vec<Error> = progress::over("Files", files)
        .filter_map(|guarded| context.with_file(guarded, || work(guarded)).err())
        .collect();
    let Some(last) = errors.pop() else {
        return Ok(());
    };
    let label = paint(BAD.bold(), "error:");
    for error in errors.iter().take(HANDFUL) {
        output::print_stderr(&format!("{label} {error}\n"));
    }
    if errors.len() > HANDFUL {
        let more = count(errors.len() - HANDFUL, "more file");
        output::print_stderr(&format!("{label} it also failed for {more}\n"));
    }
    Err(last)
}
