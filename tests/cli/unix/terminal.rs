//! A real terminal of 80 by 24.

use super::*;

pub struct Terminal(Workspace);

impl Terminal {
    /// Runs the shell command, and then shows its exit code.
    pub fn open(workspace: &Workspace, command: &str) -> Option<Self> {
        let terminal =
            needs_program("tmux").then(|| Self(workspace.clone().with("SHELL", "/bin/sh")))?;
        terminal
            .tmux(&format!(
                "new-session -d -x 80 -y 24 '{command}; echo \"ended with $?\"; cat'"
            ))
            .ok();
        Some(terminal)
    }

    pub fn tmux(&self, line: &str) -> Run {
        Run::of(
            self.0
                .program("tmux")
                .args(["-u", "-f", "/dev/null", "-S", "../tmux"])
                .args(shlex::split(line).unwrap()),
            "",
        )
    }

    /// Types the keys, and returns the screen once it shows the words.
    #[track_caller]
    pub fn after(&self, keys: &str, words: &str) -> String {
        keys.split_whitespace()
            .for_each(|key| drop(self.tmux(&format!("send-keys {key}")).ok()));
        eventually(&format!("the screen shows {words:?}"), || {
            self.tmux("capture-pane -p").out.contains(words)
        });
        self.tmux("capture-pane -p").ok()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.tmux("capture-pane -p").out);
        }
        self.tmux("kill-server");
    }
}
