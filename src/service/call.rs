//! Runs a supervisor's own program, such as `systemctl`.

use std::process::Command;

use crate::{
    error::{Error, Result},
    os::search_path,
};

/// Returns what it printed.
pub fn call(program: &str, arguments: &[&str], hint: &str) -> Result<String> {
    let failure = |cause: &str| {
        let (arguments, cause) = (arguments.join(" "), cause.trim().replace('\n', " "));
        Error::new(format!("`{program} {arguments}` failed: {cause}"), hint)
    };
    // Given a bare name, Windows would look beside stateguard and in its own folders before `PATH`.
    let on_path = search_path::find_all(program).into_iter().next();
    let output = Command::new(on_path.unwrap_or(program.into()))
        .args(arguments)
        .output()
        .map_err(|error| failure(&error.to_string()))?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(failure(&text(&output.stderr)))
    }
}
