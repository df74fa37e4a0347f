//! Runs a workflow tool's own commands under a live guard, and says what the guard made of them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::*;

pub struct GuardedTool {
    _guard: Running,
    pub workspace: Workspace,
    /// The guarded files that the test follows, whether they are there yet or not.
    files: Vec<String>,
}

/// Runs a command line, which is split as a shell would split it.
pub fn run_line(workspace: &Workspace, line: &str) -> Run {
    let words = shlex::split(line).unwrap();
    Run::of(workspace.program(&words[0]).args(&words[1..]), "")
}

impl GuardedTool {
    /// Guards the workspace by what a plain `init` finds in it, and with repair, as `setup` does.
    pub fn start(workspace: Workspace, files: &[&str]) -> Self {
        workspace.run("init").ok();
        let mut tool = Self {
            _guard: workspace.start("watch --repair"),
            workspace,
            files: Vec::new(),
        };
        for file in files {
            tool.follow(file);
        }
        tool
    }

    pub fn follow(&mut self, file: &str) {
        self.files.push(file.into());
        if let Some(content) = self.content(file) {
            self.wait_until_adopted(file, Some(&content));
        }
    }

    /// The command must change a file, and its result must stand. Returns the warnings.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        self.stands(line, || {
            run_line(&self.workspace, line).ok();
        })
    }

    /// The same for a write that the tool leaves to the agent.
    #[track_caller]
    pub fn put(&self, file: &str, content: &str) -> String {
        self.stands(file, || self.workspace.put(file, content))
    }

    #[track_caller]
    pub fn replace(&self, file: &str, from: &str, to: &str) -> String {
        self.put(file, &self.workspace.get(file).replace(from, to))
    }

    /// The command must leave every file as it was.
    #[track_caller]
    pub fn run_without_change(&self, line: &str) {
        let before = self.contents();
        run_line(&self.workspace, line).ok();
        assert_eq!(self.contents(), before, "{line}");
        self.assert_nothing_undone(line);
    }

    /// Writes an accident, and waits until it is undone. It must be a test's last step.
    #[track_caller]
    pub fn undoes(&self, file: &str, accident: &str, rule: &str) {
        let good = self.content(file);
        self.workspace.put(file, accident);
        eventually("it is undone", || {
            self.workspace.run("log --rejected").ok().contains(rule) && self.content(file) == good
        });
    }

    /// Writes an accident that is only suspected, and brings its work back.
    #[track_caller]
    pub fn lists(&self, file: &str, accident: &str, task: &str) {
        let good = self.content(file);
        assert!(self.put(file, accident).contains("task-removed"));
        assert!(self.workspace.run("status").out.contains(task));
        self.workspace.run("salvage").ok();
        assert_eq!(self.content(file), good);
    }

    #[track_caller]
    fn stands(&self, what: &str, write: impl FnOnce()) -> String {
        let (before, earlier_entries) = (self.contents(), self.workspace.log());
        write();
        let after = self.contents();
        for (index, file) in self.files.iter().enumerate() {
            if after[index] != before[index] {
                self.wait_until_adopted(file, after[index].as_deref());
            }
        }
        self.assert_nothing_undone(what);
        assert_ne!(after, before, "{what} changed nothing");
        assert_eq!(self.contents(), after, "{what}");

        let mut entries = self.workspace.log();
        entries.retain(|entry| !earlier_entries.contains(entry));
        warned_rules(&entries)
    }

    fn content(&self, file: &str) -> Option<String> {
        fs::read_to_string(self.workspace.path(file)).ok()
    }

    fn contents(&self) -> Vec<Option<String>> {
        self.files.iter().map(|file| self.content(file)).collect()
    }

    #[track_caller]
    fn assert_nothing_undone(&self, what: &str) {
        assert_eq!(self.workspace.run("log --rejected").out, "", "{what}");
    }

    /// Waits until the content is the baseline, or, with none, until the guard has let the file go.
    #[track_caller]
    fn wait_until_adopted(&self, file: &str, content: Option<&str>) {
        let ask = |command| {
            self.workspace
                .run(&format!("{command} --json --file {file}"))
        };
        eventually(&format!("the guard has adopted {file}"), || {
            self.assert_nothing_undone(file);
            let Some(content) = content else {
                let last = ask("log").json_lines().pop();
                return last.is_some_and(|entry| entry["event"] == "dormant");
            };
            let backups: Vec<Value> = serde_json::from_str(&ask("backups").out).unwrap_or_default();
            backups.iter().any(|backup| {
                let stored = fs::read_to_string(backup["path"].as_str().unwrap());
                backup["current"] == true && stored.is_ok_and(|stored| stored == content)
            })
        });
    }
}

/// Each rule once, in alphabetical order, because the guard may see a command's writes as one or as
/// several.
fn warned_rules(entries: &[Value]) -> String {
    let warnings = entries
        .iter()
        .flat_map(|entry| entry["warnings"].as_array().unwrap());
    let rules: BTreeSet<_> = warnings
        .map(|warning| warning["rule"].as_str().unwrap())
        .collect();
    Vec::from_iter(rules).join(" ")
}
