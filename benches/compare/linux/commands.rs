//! The time that hooks and commands take, from their start to their exit.

use std::{
    fs::{self, File},
    path::Path,
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{
    samples::{Sample, good_state},
    table::{compare, heading},
    workspace::*,
};

const ROUNDS: usize = 500;
/// After this long without a change, the first hook that follows a tool call finds the workspace quiet.
const UNTIL_QUIET: Duration = Duration::from_millis(2100);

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

fn hooks() {
    let workspace = project();
    let edit =
        json!({"file_path": workspace.path("src/main.rs"), "old_string": "a", "new_string": "b"});
    let shell = json!({"command": "ls"});
    let mut builds = vec![("", binary())];
    builds.extend(std::env::var_os("STATEGUARD_STATIC").map(|path| (", static", path.into())));

    heading("Hook, with 30 guarded files | Median ms | `/bin/true` | Ratio");
    for (build, program) in builds {
        let time = |event, tool, input: &Value, before_each: &dyn Fn()| {
            let payload = json!({"session_id": "s", "cwd": workspace.root, "hook_event_name": event, "tool_name": tool, "tool_input": input});
            workspace.put("../payload", payload.to_string());
            let mut hook = workspace.program(&program);
            hook.args(["hook", "claude"]);
            let pair = [hook, workspace.program("/bin/true")];
            time_in_turn(pair, &workspace.path("../payload"), before_each)
        };
        let add_a_file = || {
            workspace.put("notes", "");
            fs::remove_file(workspace.path("notes")).unwrap();
        };
        let [own, other] = time("PostToolUse", "Bash", &shell, &add_a_file);
        compare(
            &format!("when every file must be checked{build}"),
            &own,
            &other,
        );

        sleep(UNTIL_QUIET);
        for (name, event, tool, input) in [
            ("after a shell command", "PostToolUse", "Bash", &shell),
            ("before one", "PreToolUse", "Bash", &shell),
            (
                "after an edit of another file",
                "PostToolUse",
                "Edit",
                &edit,
            ),
            ("before one", "PreToolUse", "Edit", &edit),
        ] {
            let [own, other] = time(event, tool, input, &|| {});
            compare(&format!("{name}{build}"), &own, &other);
        }
    }
}

fn long_history() {
    let (short, long) = (Workspace::new(), Workspace::new());
    short.write(good_state());
    long.write(good_state());
    // As many entries as `log -n 20` prints.
    for _ in 0..20 {
        short.run("snapshot").ok();
    }
    long.lengthen_history();
    long.run("snapshot").ok();
    sleep(Duration::from_secs(1));

    heading("Command | Median ms with 100,000 entries | With 20 | Ratio");
    for line in ["status", "log -n 20"] {
        let pair = [long.command(line), short.command(line)];
        let [own, other] = time_in_turn(pair, "/dev/null".as_ref(), &|| {});
        compare(&format!("`{line}`"), &own, &other);
    }
}

fn time_in_turn(
    mut pair: [Command; 2],
    input: &Path,
    before_each: &dyn Fn(),
) -> [Vec<Duration>; 2] {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        before_each();
        for (command, times) in pair.iter_mut().zip(&mut times) {
            command
                .stdin(File::open(input).unwrap())
                .stdout(Stdio::null());
            let start = Instant::now();
            command.status().unwrap();
            times.push(start.elapsed());
        }
    }
    times
}
