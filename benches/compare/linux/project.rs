//! Every interface in projects of four sizes, beside `sha256sum` of all the guarded files.

use std::{
    fs,
    io::{Read, Write},
    process::Stdio,
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{
    process::{megabytes, wait_until_idle},
    table::{heading, percentile},
    workspace::*,
};

/// Each feature has three files. The ratio is for the third size.
const FEATURES: [usize; 4] = [5, 50, 500, 5000];
const ROUNDS: usize = 5;
const PLAN: &str = "specs/0001-feature/tasks.md";

type Rows = Vec<(&'static str, f64)>;

pub fn run() {
    let columns = FEATURES.map(measure);
    heading("Median ms | 15 files | 150 | 1,500 | × floor | 15,000");
    for (row, (name, _)) in columns[0].iter().enumerate() {
        let [a, b, c, d] = columns.each_ref().map(|column| column[row].1);
        let ratio = (!name.ends_with("MB")).then(|| format!("{:.1}", c / columns[2][0].1));
        let ratio = ratio.unwrap_or_default();
        println!("| {name} | {a:.0} | {b:.0} | {c:.0} | {ratio} | {d:.0} |");
    }
}

/// A Spec Kit project in git. On the branch `other`, every file lacks a line.
fn project(features: usize) -> Workspace {
    let workspace = Workspace::empty();
    workspace.put(".specify/README", "");
    workspace.put(".claude/settings.json", "{}");
    for n in 0..features {
        let lines = |line: &dyn Fn(usize) -> String| (0..25).map(line).collect::<String>();
        let tasks = lines(&|task| format!("- [ ] T{task:03} Build part {task} of feature {n}\n"));
        let text =
            lines(&|rule| format!("Rule {rule} of feature {n} must hold for every order.\n"));
        for (name, lines) in [("tasks", &tasks), ("spec", &text), ("plan", &text)] {
            let path = format!("specs/{n:04}-feature/{name}.md");
            workspace.put(&path, format!("# The {name}\n\n{lines}"));
        }
    }
    let workspace = workspace.in_git();
    workspace.git("switch -qc other").ok();
    workspace
        .shell("find specs -type f -exec sed -i 3d {} +")
        .ok();
    workspace.commit("other");
    workspace.git("switch -q main").ok();
    workspace.shell("sync").ok();
    workspace
}

fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn median(round: impl FnMut(usize) -> Duration) -> f64 {
    percentile(&Vec::from_iter((0..ROUNDS).map(round)), 50)
}

fn once<T>(work: impl FnOnce() -> T) -> f64 {
    percentile(&[time(work)], 50)
}

fn hook(workspace: &Workspace, event: &str, tool: &str, input: Value) -> Duration {
    let payload = json!({"session_id": "one", "cwd": workspace.root, "hook_event_name": event, "tool_name": tool, "tool_input": input});
    time(|| Run::of(&mut workspace.command("hook claude"), &payload.to_string()).ok())
}

fn measure(features: usize) -> Rows {
    let workspace = &project(features);
    let setup = once(|| workspace.run("setup --yes --no-service").ok());
    workspace.commit("guard");
    let mut floor = workspace.program("sha256sum");
    let files = workspace.git("ls-files specs").ok();
    floor.args(files.lines());
    let mut rows = vec![
        ("floor", median(|_| time(|| Run::of(&mut floor, "").ok()))),
        ("`setup`", setup),
    ];
    rows.extend(commands(workspace));
    rows.extend(with_daemon(workspace));
    rows.extend(hooks(workspace));
    rows.push(("`git merge` of one plan", merge(workspace)));

    let before = jiff::Timestamp::now();
    // The file system's clock lags by a few milliseconds.
    sleep(Duration::from_millis(50));
    workspace.git("switch -q other").ok();
    rows.push((
        "Hook after a checkout of all",
        once(|| workspace.hook("PostToolUse")),
    ));
    rows.push((
        "`restore --at` of all",
        once(|| workspace.run(&format!("restore --at {before}")).ok()),
    ));
    assert_eq!(workspace.git("diff --stat main -- specs").ok(), "");
    workspace.shell("rm -r specs").ok();
    rows.push((
        "Hook after `rm -r` of all",
        once(|| workspace.hook("PostToolUse")),
    ));
    rows
}

fn commands(workspace: &Workspace) -> Rows {
    let command = |line| median(|_| time(|| workspace.run(line)));
    let browse = "stty rows 24 cols 80; stateguard browse";
    let start = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
    let requests = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": start}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "brief", "arguments": {}}}),
    ];
    let requests = requests.map(|request| format!("{request}\n")).concat();
    let first_screen = |_| {
        until(
            workspace
                .program("script")
                .args(["-qec", browse, "/dev/null"]),
            "",
            "baseline",
        )
    };
    vec![
        ("`status`", command("status")),
        ("`brief`", command("brief")),
        ("`log`", command("log")),
        ("`audit` of all", command("audit")),
        ("`browse`, first screen", median(first_screen)),
        (
            "MCP's start and `brief`",
            median(|_| until(&mut workspace.command("mcp"), &requests, "Build part")),
        ),
    ]
}

/// The time until the program prints these words.
fn until(command: &mut std::process::Command, input: &str, words: &str) -> Duration {
    let start = Instant::now();
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let (mut output, mut piece) = (String::new(), [0; 4096]);
    while !output.contains(words) {
        let length = child.stdout.as_mut().unwrap().read(&mut piece).unwrap();
        assert!(length > 0, "{output}");
        output += &String::from_utf8_lossy(&piece[..length]);
    }
    let time = start.elapsed();
    child.stdin.as_mut().unwrap().write_all(b"q\n").ok();
    child.wait().unwrap();
    time
}

fn with_daemon(workspace: &Workspace) -> Rows {
    let start = Instant::now();
    let daemon = workspace.start("daemon");
    daemon.says(" files in ");
    let start = percentile(&[start.elapsed()], 50);
    wait_until_idle(&daemon);
    let private = megabytes(&daemon, "RssAnon");
    // After ten quiet seconds, as is usual, `status` also makes sure that the daemon does not hang.
    sleep(Duration::from_secs(11));
    let status = median(|_| time(|| workspace.run("status").ok()));
    vec![
        ("Daemon's start", start),
        ("Its private MB", private),
        ("`status` with it", status),
    ]
}

fn hooks(workspace: &Workspace) -> Rows {
    let after_shell = |command| {
        hook(
            workspace,
            "PostToolUse",
            "Bash",
            json!({"command": command}),
        )
    };
    let start = percentile(&[hook(workspace, "SessionStart", "", json!({}))], 50);
    let edit = |round| {
        let file = workspace.path(PLAN);
        let (old, new) = (format!("[ ] T01{round}"), format!("[x] T01{round}"));
        let input = json!({"file_path": file, "old_string": old, "new_string": new});
        hook(workspace, "PreToolUse", "Edit", input.clone());
        fs::write(file, workspace.get(PLAN).replace(&old, &new)).unwrap();
        hook(workspace, "PostToolUse", "Edit", input)
    };
    let commit = |round| {
        workspace.put("NOTES", format!("{round}"));
        workspace.commit("notes");
        after_shell("git commit")
    };
    vec![
        ("Hook at a conversation's start", start),
        (
            "Hook after an unrelated call",
            median(|_| after_shell("ls")),
        ),
        ("Hook after an edit of one", median(edit)),
        ("Hook after a commit", median(commit)),
    ]
}

/// Two branches tick neighbouring tasks, which only the driver can merge.
fn merge(workspace: &Workspace) -> f64 {
    let tick = |task| {
        let ticked = workspace
            .get(PLAN)
            .replace(&format!("[ ] {task}"), &format!("[x] {task}"));
        workspace.put(PLAN, ticked);
        workspace.commit(task);
    };
    workspace.git("switch -qc side").ok();
    tick("T020");
    workspace.git("switch -q main").ok();
    tick("T021");
    let time = once(|| workspace.git("merge -q side").ok());
    workspace.hook("PostToolUse");
    time
}
