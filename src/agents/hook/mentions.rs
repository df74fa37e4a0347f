//! Says which guarded files a call of a tool has to do with, apart from those that it edits.

use std::{cell::OnceCell, path::Path};

use super::{
    call::Call,
    effects::Effect,
    reading,
    shell::{self, FileName},
};
use crate::text;

/// Shell commands with these words write a guarded file without naming it, unless they have `--file`.
const WRITING_COMMANDS: [&str; 2] = ["stateguard apply", "stateguard advance"];

/// A workspace can have thousands of files, so the call is taken apart once.
pub struct Mentions<'a> {
    call: &'a Call,
    effects: OnceCell<Vec<Effect>>,
    /// The command and the arguments that may be paths, folded.
    text: String,
    globs: Vec<String>,
}

impl<'a> Mentions<'a> {
    pub fn of(call: &'a Call) -> Self {
        let parts = Vec::from_iter(call.command.iter().chain(&call.paths).map(String::as_str));
        let text = text::fold(&parts.join("\n"));
        Self {
            call,
            effects: OnceCell::new(),
            globs: shell::globs_in(&text),
            text,
        }
    }

    /// Whether the call may read or write it.
    pub fn has(&self, file: FileName) -> bool {
        self.may_write(file)
            || (self.may_name(file.path) && reading::use_of(self.call, file).is_some())
    }

    /// Whether the call's shell command may write it.
    pub fn may_write(&self, file: FileName) -> bool {
        let Some(command) = &self.call.command else {
            return false;
        };
        let mut effects = self.effects.get_or_init(|| self.call.effects()).iter();
        (self.text.contains(shell::last_piece(&name_of(file.path)))
            && shell::use_of(command, file).is_some())
            || (WRITING_COMMANDS.iter().any(|words| command.contains(words))
                && !command.contains("--file"))
            || effects.any(|effect| effect.on(file).is_some())
    }

    /// A quick test, which most files fail.
    fn may_name(&self, file: &Path) -> bool {
        let name = name_of(file);
        let piece = shell::last_piece(&name);
        let fits = |glob: &String| {
            [&name, piece]
                .iter()
                .any(|name| shell::fits(glob, name, false))
        };
        self.text.contains(piece) || self.globs.iter().any(fits)
    }
}

pub fn name_of(file: &Path) -> String {
    text::fold(&file.file_name().unwrap_or_default().to_string_lossy())
}
