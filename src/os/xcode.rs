//! Knows Apple's stubs. On a Mac with no developer tools, `/usr/bin/git` only opens a dialog that
//! offers to install them.

use std::{
    path::Path,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
};

/// Only a yes is remembered, so that a daemon notices when the tools have been installed.
static HAS_GIT: AtomicBool = AtomicBool::new(false);

/// Apple's `git` is the one beside `xcode-select`, so this needs no test of the platform.
pub fn is_git_stub(git: &Path) -> bool {
    if HAS_GIT.load(Ordering::Relaxed) {
        return false;
    }
    let git = git.canonicalize().unwrap_or_else(|_| git.to_owned());
    let xcode_select = git.with_file_name("xcode-select");
    if !xcode_select.exists() {
        return false;
    }
    let has_git = tools_have_git(&xcode_select);
    HAS_GIT.store(has_git, Ordering::Relaxed);
    !has_git
}

/// `xcode-select -p` opens no dialog. It prints the folder of the tools, or fails if there are
/// none. After an upgrade of macOS it can print a folder that no longer holds them.
fn tools_have_git(xcode_select: &Path) -> bool {
    let mut command = Command::new(xcode_select);
    let Ok(answer) = command.arg("-p").stdin(Stdio::null()).output() else {
        return false;
    };
    let folder = String::from_utf8_lossy(&answer.stdout);
    answer.status.success() && Path::new(folder.trim()).join("usr/bin/git").exists()
}
