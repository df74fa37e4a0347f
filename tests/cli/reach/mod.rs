//! What `setup` guards beyond the tools' state files, and what it leaves in a project.
#![cfg(unix)]

mod agent_files;
mod configuration;
mod own_files;
mod presets;
mod removed_worktrees;

use serde_json::{Value, json};

use crate::workspace::*;

const TODO: &str = "# Work\n\n- [x] Add the basket\n- [ ] Take payments\n- [ ] Refund an order\n";

/// In git, with Claude Code and a TODO.md. No agent of this computer is on its PATH.
fn project() -> Workspace {
    let workspace = Workspace::empty();
    let bin = workspace.top.join("bin");
    std::fs::create_dir(&bin).unwrap();
    for program in ["git", "sh"] {
        std::os::unix::fs::symlink(which::which(program).unwrap(), bin.join(program)).unwrap();
    }
    let path = format!(
        "{}:{}",
        workspace.binary.parent().unwrap().display(),
        bin.display()
    );
    workspace.put(".claude/settings.json", "{}\n");
    workspace.put("TODO.md", TODO);
    workspace.with("PATH", &path).in_git()
}

impl Workspace {
    fn set_up(&self) -> String {
        self.run("setup --yes --no-service").ok()
    }

    /// The names of the guarded files, without their folders.
    fn guarded_names(&self) -> Vec<String> {
        let name = |line: &Value| {
            line["file"]
                .as_str()
                .unwrap()
                .rsplit('/')
                .next()
                .unwrap()
                .to_owned()
        };
        let mut names = Vec::from_iter(self.run("status --json").json_lines().iter().map(name));
        names.sort();
        names
    }

    fn claude(&self, event: &str, session: &str, tool: &str, input: Value) -> String {
        let payload = json!({"hook_event_name": event, "session_id": session, "cwd": self.root, "tool_name": tool, "tool_input": input});
        Run::of(&mut self.command("hook claude"), &payload.to_string()).ok()
    }
}
