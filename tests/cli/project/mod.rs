//! A project with its worktrees is the unit of all that a person reads or recovers.

mod brief;
mod files;
pub mod going_back;
mod screen;
mod timeline;

use serde_json::{Value, json};

use crate::workspace::*;

pub const CART: &str = "specs/001-cart/tasks.md";
pub const SEARCH: &str = "specs/002-search/tasks.md";
const CART_TASKS: &str = "# Tasks\n\n- [ ] T001 Model the cart\n- [ ] T002 Take payments\n- [ ] T003 Send receipts\n- [ ] T004 Apply coupons\n";
const SEARCH_TASKS: &str = "# Tasks\n\n- [ ] T001 Index products\n- [ ] T002 Rank results\n";

/// A Spec Kit project with two features, which is added and has its baselines.
pub fn shop() -> Workspace {
    let workspace = Workspace::empty();
    workspace.put(".specify/memory/constitution.md", "# Rules\n");
    workspace.put(CART, CART_TASKS);
    workspace.put(SEARCH, SEARCH_TASKS);
    workspace.put("specs/002-search/spec.md", "# Spec\n\nFind pots.\n");
    workspace.run("init").ok();
    workspace.run("add").ok();
    workspace
}

impl Workspace {
    pub fn look(&self) {
        assert!(self.run("watch --once").code < 2);
    }

    pub fn replace(&self, name: &str, from: &str, to: &str) {
        assert!(self.get(name).contains(from), "{from}");
        self.put(name, self.get(name).replace(from, to));
        self.look();
    }

    pub fn tick(&self, name: &str, task: &str) {
        self.replace(name, &format!("[ ] {task}"), &format!("[x] {task}"));
    }

    pub fn delete(&self, folder: &str) {
        std::fs::remove_dir_all(self.path(folder)).unwrap();
        self.look();
    }

    fn worktree(&self, name: &str) -> Self {
        self.git(&format!("worktree add -q -b {name} ../{name}"))
            .ok();
        let worktree = self.at(name);
        worktree.look();
        worktree
    }

    /// The agent saves the whole file through its hooks, and insists if it is only asked. Returns whether
    /// it was written.
    fn saved_by(&self, agent: &str, name: &str, content: &str) -> bool {
        let call = |event: &str| {
            let input = match agent {
                "gemini" => {
                    json!({"hook_event_name": event.replace("PreToolUse", "BeforeTool").replace("PostToolUse", "AfterTool"), "tool_name": "write_file"})
                }
                _ => json!({"hook_event_name": event, "tool_name": "Write"}),
            };
            let mut payload = json!({"session_id": agent, "cwd": self.root, "tool_input": {"file_path": self.path(name), "content": content}});
            json_patch::merge(&mut payload, &input);
            Run::of(
                &mut self.command(&format!("hook {agent}")),
                &payload.to_string(),
            )
            .ok()
        };
        self.hook_reads(agent, name);
        let is_let_through = (0..2).any(|_| !call("PreToolUse").contains("deny"));
        if is_let_through {
            self.put(name, content);
            call("PostToolUse");
        }
        is_let_through
    }

    fn hook_reads(&self, agent: &str, name: &str) {
        let event = if agent == "gemini" {
            "AfterTool"
        } else {
            "PostToolUse"
        };
        let payload = json!({"hook_event_name": event, "session_id": agent, "cwd": self.root, "tool_name": "Read", "tool_input": {"file_path": self.path(name)}});
        Run::of(
            &mut self.command(&format!("hook {agent}")),
            &payload.to_string(),
        )
        .ok();
    }

    /// Runs the first command in the text that has these words.
    #[track_caller]
    pub fn follow(&self, text: &str, words: &str) -> Run {
        let mut commands = text.split('`').skip(1).step_by(2);
        let command = commands
            .find(|command| command.contains(words))
            .unwrap_or_else(|| panic!("{text}"));
        self.run(command.strip_prefix("stateguard ").unwrap())
    }

    fn last_entry(&self) -> Value {
        self.log().pop().unwrap()
    }
}
