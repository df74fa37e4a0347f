//! What `setup` guards beyond the tools' state files, and what it leaves in a project.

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
    let workspace = Workspace::empty().with_bare_path();
    workspace.put(".claude/settings.json", "{}\n");
    workspace.put("TODO.md", TODO);
    workspace
        .with_first_on_path(workspace.binary.parent().unwrap())
        .in_git_if_installed()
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
                .rsplit(std::path::is_separator)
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
