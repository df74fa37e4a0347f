//! A hook in a usual project, and commands with a long history, from their start to their exit.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

use serde_json::json;

use super::{
    samples::{Sample, good_state},
    table::{compare, heading},
    workspace::*,
};

const ROUNDS: usize = 40;
const ENTRIES: usize = 100_000;

pub fn run() {
    hooks();
    long_history();
}

/// A Reversa project with nine features, which makes 30 guarded files.
fn project() -> Workspace {
    let (workspace, plan) = (Workspace::new(), Sample::plan());
    workspace.write(good_state());
    workspace.put(plan.file, &plan.good);
    workspace.put(".reversa/config.toml", "[specs]\nlayout = 'modules'\n");
    for feature in 1..=9 {
        let path = |name| format!("_reversa_forward/{feature:03}-feature/{name}");
        workspace.put(&path("actions.md"), &plan.good);
        workspace.put(&path("regression-watch.md"), "# Watch\n\n- Prices\n");
        workspace.put(&path("progress.jsonl"), "{\"action\":\"T001\"}\n");
    }
    let workspace = workspace.in_git();
    workspace.run("init").ok();
    workspace.run("add").ok();
    assert_eq!(workspace.home.join("files").read_dir().unwrap().count(), 30);
    workspace
}

/// cc-safety-net is another guard that runs before each of an agent's shell commands.
fn hooks() {
    let workspace = project();
    workspace.becomes_quiet();
    let payload = json!({"session_id": "one", "cwd": workspace.root, "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}});
    workspace.put("../payload", payload.to_string());
    let mut peer = workspace.program("cc-safety-net");
    peer.args(["hook", "--coding-cli"]);
    let [peer, own] = time_in_turn(
        [peer, workspace.command("hook claude")],
        &workspace.path("../payload"),
    );
    heading("Hook, with 30 guarded files | cc-safety-net, median ms | stateguard | Ratio");
    compare("before `ls`", &peer, &own);
}

/// Repeats a real entry, each time about another task and with versions that have been pruned.
fn lengthen(workspace: &Workspace) -> PathBuf {
    let plan = "# Plan\n\n- [ ] Draw the cart\n";
    workspace.put("stateguard.toml", "[[file]]\npath = 'plan.md'");
    workspace.run("approve").ok();
    for text in [plan, &format!("{plan}- [ ] Test module NUMBER\n")] {
        workspace.put("plan.md", text);
        workspace.run("watch --once").ok();
    }
    let journal = workspace.store().join("journal.jsonl");
    let text = fs::read_to_string(&journal).unwrap();
    let last = text.lines().last().unwrap();
    let digests = regex::Regex::new("[0-9a-f]{64}").unwrap();
    let entry = |n: usize| {
        let line = last.replacen("\"id\":2,", &format!("\"id\":{n},"), 1);
        let line = line.replace("NUMBER", &format!("m{n}x")) + "\n";
        if n < ENTRIES {
            digests.replace_all(&line, format!("{n:064x}")).into()
        } else {
            line
        }
    };
    fs::write(&journal, String::from_iter((1..=ENTRIES).map(entry))).unwrap();
    journal
}

fn long_history() {
    let workspace = Workspace::empty();
    let journal = lengthen(&workspace);
    assert_eq!(
        workspace
            .run("log --grep 'module m500x'")
            .ok()
            .lines()
            .count(),
        1
    );
    heading("With 100,000 entries | Median ms | `grep` of the journal | Ratio");
    for line in ["log --grep 'module m500x'", "log -n 20", "status"] {
        let mut grep = workspace.program("grep");
        grep.args(["-c", "module m500x"]).arg(&journal);
        let [own, other] = time_in_turn([workspace.command(line), grep], "/dev/null".as_ref());
        compare(&format!("`{line}`"), &own, &other);
    }
}

/// The output is read, since `grep` stops at its first match if that goes to `/dev/null`.
fn time_in_turn(mut pair: [Command; 2], input: &Path) -> [Vec<Duration>; 2] {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (command, times) in pair.iter_mut().zip(&mut times) {
            command.stdin(File::open(input).unwrap());
            let start = Instant::now();
            let output = command.output().unwrap();
            times.push(start.elapsed());
            assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        }
    }
    times
}
