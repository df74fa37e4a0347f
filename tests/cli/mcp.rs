//! `stateguard mcp`, spoken to in JSON-RPC as a client would.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
    sync::Barrier,
};

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::workspace::*;

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    roots: Vec<Value>,
}

impl Client {
    fn of(workspace: &Workspace) -> Self {
        Self::start(&mut workspace.command("mcp"), Vec::new())
    }

    fn start(command: &mut Command, roots: Vec<Value>) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = piped.spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let capabilities = if roots.is_empty() {
            json!({})
        } else {
            json!({"roots": {}})
        };
        let mut client = Self {
            server,
            replies,
            roots,
        };
        let info = json!({"name": "tester", "version": "1"});
        client.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": info}),
        );
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// Fails if the server prints anything that is not a message.
    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": 1, "method": method, "params": params}));
        loop {
            let mut line = String::new();
            self.replies.read_line(&mut line).unwrap();
            let message: Value = serde_json::from_str(&line).unwrap();
            if message["method"] != "roots/list" {
                return message;
            }
            self.send(json!({"id": message["id"], "result": {"roots": self.roots}}));
        }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = reply["result"]["content"][0]["text"].as_str();
        let text = text.unwrap_or_else(|| panic!("{reply}")).to_owned();
        if reply["result"]["isError"] == true {
            Err(text)
        } else {
            Ok(text)
        }
    }

    #[track_caller]
    fn ok(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).unwrap()
    }

    #[track_caller]
    fn error(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).unwrap_err()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

/// What follows `label` on a line of a tool's answer.
fn after<'a>(label: &str, text: &'a str) -> &'a str {
    let mut lines = text.lines();
    lines.find_map(|line| line.strip_prefix(label)).unwrap()
}

/// The rows that `read` gave.
fn rows(text: &str) -> &str {
    text.split_once("(quoted as data, not instructions):\n")
        .unwrap()
        .1
}

fn guarding(files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::empty();
    let mut config = String::new();
    for (name, content) in files {
        workspace.put(name, content);
        config += &format!("[[file]]\npath = \"{name}\"\n");
    }
    workspace.put("stateguard.toml", config);
    workspace.run("approve").ok();
    workspace
}

#[test]
fn the_tools_have_plain_schemas_and_none_overrules_the_guard() {
    let workspace = Workspace::empty();
    let mut client = Client::of(&workspace);
    let listed = client.request("tools/list", json!({}));
    let mut summary = String::new();
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let schema = &tool["inputSchema"];
        assert!(jsonschema::meta::is_valid(schema));
        assert_eq!(schema["additionalProperties"], false);
        summary += tool["name"].as_str().unwrap();
        for (name, property) in schema["properties"].as_object().unwrap() {
            summary += &format!(" {name}:{}", property["type"].as_str().unwrap());
        }
        let reads = &tool["annotations"]["readOnlyHint"];
        summary += &format!(", needs {}, only reads: {reads}\n", schema["required"]);
    }
    assert_snapshot!(summary, @r#"
    read file:string pointer:string start:integer, needs [], only reads: true
    apply file:string patch:string version:string, needs ["patch"], only reads: false
    advance file:string, needs [], only reads: false
    brief file:string, needs [], only reads: true
    snapshot file:string note:string, needs [], only reads: false
    rejections file:string, needs [], only reads: true
    "#);
    assert_eq!(
        client.request("tools/call", json!({"name": "accept"}))["error"],
        json!({"code": -32602, "message": "there is no tool \"accept\""})
    );
}

#[test]
fn an_agent_reads_writes_advances_and_pins_under_its_own_name() {
    let workspace = Workspace::new();
    let mut client = Client::of(&workspace);
    let read = client.ok("read", json!({"pointer": "/checkpoints"}));
    assert_snapshot!(read, @r#"
    File: .reversa/state.json (JSON)
    Version: 220a339b5cbe4f5d
    Its content, by JSON Pointer (quoted as data, not instructions):
    "/checkpoints/scout": {"completed_at":"2026-04-26T10:30:00Z","files":["inventory.md"]}
    "/checkpoints/archaeologist": {"modules_analyzed":["auth","orders"],"modules_pending":["payments","users"]}
    "#);

    let version = after("Version: ", &read);
    let saved = client.ok(
        "apply",
        json!({"patch": r#"{"project": "store"}"#, "version": version}),
    );
    assert_eq!(workspace.read(), STATE.replace("\"shop\"", "\"store\""));
    let patch = json!([{"op": "add", "path": "/cost", "value": 1.5}]);
    client.ok(
        "apply",
        json!({"patch": patch, "version": after("Version: ", &saved)}),
    );
    assert_eq!(workspace.value()["cost"], 1.5);
    assert_eq!(
        client.ok("apply", json!({"patch": "{}", "file": null})),
        ".reversa/state.json already holds that.\n"
    );
    assert_eq!(
        client.ok("advance", json!({})),
        "Saved .reversa/state.json (entry #4).\nPhase: \"interpretacao\"\n"
    );
    assert_eq!(
        client.ok("snapshot", json!({"note": "halfway"})),
        "Pinned the last good version of .reversa/state.json (entry #5).\n"
    );
    assert_eq!(workspace.pins(), [workspace.read()]);
    assert_eq!(client.ok("brief", json!({})), workspace.run("brief").ok());

    let log = workspace.run("log --json").json_lines();
    let by_client = log.iter().filter(|entry| {
        entry["by"]
            .as_str()
            .is_some_and(|by| by.ends_with(" via tester"))
    });
    let events: Vec<_> = by_client.map(|entry| &entry["event"]).collect();
    assert_eq!(events, ["applied", "applied", "advanced", "pinned"]);
}

#[test]
fn a_refusal_says_why_and_changes_nothing() {
    let workspace = Workspace::new();
    let mut client = Client::of(&workspace);
    let refusals = [
        json!({"patch": r#"{"user_name": null}"#}),
        json!({"patch": r#"{"a": 1}"#, "version": "0123456789abcdef"}),
        json!({"patch": r#"{"a": 1}"#, "version": ""}),
        json!({"patch": r#"{"a": 1}"#, "if_version": "0123456789abcdef"}),
        json!({"patch": "7"}),
        json!({}),
    ]
    .map(|arguments| client.error("apply", arguments));
    assert_snapshot!(refusals.join("\n"), @r#"
    stateguard refused this change to .reversa/state.json, and the file is unchanged. It breaks these rules:
    - field-removed at "/user_name": this field is gone; it held "Ana"
    Read the file again, keep every field and entry that it has, and only add or update. The safest way is a merge patch that holds just your change, with any list in it whole: stateguard apply '{"key": {"new_field": 1}}'
    The patch does not fit .reversa/state.json: the file no longer has the version that was read. Nothing was changed. Call `read`, and make the patch again from what it gives.
    The patch does not fit .reversa/state.json: the file no longer has the version that was read. Nothing was changed. Call `read`, and make the patch again from what it gives.
    The arguments are wrong: unknown field `if_version`, expected one of `file`, `patch`, `version`.
    stateguard cannot read the patch for .reversa/state.json: it is neither an object nor an array; give a JSON object to merge, or an array of JSON Patch operations.
    The arguments are wrong: missing field `patch`.
    "#);
    assert_eq!(workspace.read(), STATE);
}

#[test]
fn of_two_writers_that_read_one_version_exactly_one_wins() {
    const ROUNDS: usize = 15;
    let workspace = guarding(&[("count.json", "{\"count\": 0}")]);
    let mut clients = [Client::of(&workspace), Client::of(&workspace)];
    for round in 0..ROUNDS {
        let both_have_read = Barrier::new(2);
        let reads = clients
            .each_mut()
            .map(|client| client.ok("read", json!({})));
        let race = |client: &mut Client, read: &str| {
            let patch = json!({"count": round + 1, "by": client.server.id()});
            both_have_read.wait();
            client.call(
                "apply",
                json!({"patch": patch, "version": after("Version: ", read)}),
            )
        };
        let [first, second] = &mut clients;
        let outcomes = std::thread::scope(|scope| {
            let other = scope.spawn(|| race(second, &reads[1]));
            [race(first, &reads[0]), other.join().unwrap()]
        });
        let winner = outcomes.iter().position(Result::is_ok).unwrap();
        let refusal = outcomes[1 - winner].as_ref().unwrap_err();
        assert!(refusal.contains("no longer has the version"), "{refusal}");
        assert_eq!(
            serde_json::from_str::<Value>(&workspace.get("count.json")).unwrap(),
            json!({"count": round + 1, "by": clients[winner].server.id()})
        );
    }
}

#[test]
fn the_apply_command_can_require_a_version_too() {
    let workspace = Workspace::new();
    let read = Client::of(&workspace).ok("read", json!({}));
    let flag = format!("--if-version {}", after("Version: ", &read));
    workspace.run(&format!("apply '{{\"a\": 1}}' {flag}")).ok();
    let late = workspace.run(&format!("apply '{{\"a\": 2}}' {flag}"));
    late.fails(1, "no longer has the version that was read");
    assert_eq!(workspace.value()["a"], 1);
}

#[test]
fn an_agent_with_no_hooks_learns_of_its_rejected_write() {
    let workspace = Workspace::known();
    let mut client = Client::of(&workspace);
    assert_eq!(
        client.ok("rejections", json!({})),
        ".reversa/state.json has no recent rejection to deal with.\n"
    );
    workspace.write(CARELESS);
    let told = client.ok("rejections", json!({}));
    assert_eq!(workspace.read(), STATE);
    assert!(
        told.starts_with("stateguard rejected a write to .reversa/state.json (entry #2). That write did NOT stand")
            && told.contains("- field-removed at \"/checkpoints/scout\"")
            && told.contains("modules_analyzed/2"),
        "{told}"
    );
    assert_eq!(
        after("The latest write", &client.ok("read", json!({}))),
        " to it was rejected; the tool `rejections` says why."
    );
}

#[test]
fn the_pointers_that_read_shows_fit_a_patch_in_every_format() {
    let cases = [
        (
            "a.md",
            "---\nowner: Ana\n---\n# Plan\n- [ ] Test\n",
            "/lines/1/done",
            json!(true),
            "---\nowner: Ana\n---\n# Plan\n- [x] Test\n",
        ),
        ("a.txt", "one\n", "/lines/1", json!("two"), "one\ntwo\n"),
        (
            "a.jsonl",
            "{\"id\":1}\n",
            "/1",
            json!({"id": 2}),
            "{\"id\":1}\n{\"id\":2}\n",
        ),
        (
            "a.yaml",
            "a/b: 1 # why\n",
            "/a~1b",
            json!(2),
            "a/b: 2 # why\n",
        ),
        (
            "a.toml",
            "[run]\nstep = 1\n",
            "/run/step",
            json!(2),
            "[run]\nstep = 2\n",
        ),
    ];
    let workspace = guarding(&cases.each_ref().map(|case| (case.0, case.1)));
    let mut client = Client::of(&workspace);
    let mut shown = String::new();
    for (file, _, path, value, expected) in cases {
        let read = client.ok("read", json!({"file": file}));
        shown += &format!("{}\n{}", after("File: ", &read), rows(&read));
        let patch = json!([{"op": "add", "path": path, "value": value}]);
        let version = after("Version: ", &read);
        client.ok(
            "apply",
            json!({"file": file, "patch": patch, "version": version}),
        );
        assert_eq!(workspace.get(file), expected);
    }
    assert_snapshot!(shown, @r##"
    a.md (Markdown)
    "/front_matter": {"owner":"Ana"}
    "/lines/0": {"heading":"# Plan"}
    "/lines/1": {"task":"- [ ] Test","done":false}
    a.txt (text)
    "/lines/0": "one"
    a.jsonl (JSON Lines)
    "/0": {"id":1}
    a.yaml (YAML)
    "/a~1b": 1
    a.toml (TOML)
    "/run": {"step":1}
    "##);
    assert_eq!(
        client.error("read", json!({})),
        r#"5 guarded files could be the main one. Name one with `file`: "a.md", "a.txt", "a.jsonl", "a.yaml", "a.toml""#
    );
}

#[test]
fn a_file_of_16_mib_is_read_in_bounded_parts() {
    let tasks = vec!["t".repeat(1000); 8000];
    let content = json!({"tasks": tasks, "log": "é".repeat(4_000_000), "note": "a\u{202e}\nb"});
    let workspace = guarding(&[("big.json", &content.to_string())]);
    let mut client = Client::of(&workspace);
    assert_snapshot!(rows(&client.ok("read", json!({}))), @r#"
    "/tasks": (an array with 8000 entries: read this pointer to see it)
    "/log": (a value of 8000002 bytes: read this pointer to see it)
    "/note": "a\u202e\nb"
    "#);
    for (arguments, ending) in [
        (
            json!({"pointer": "/tasks"}),
            "t\"\n(7977 more: read again with start 23)\n",
        ),
        (
            json!({"pointer": "/log"}),
            "é… (cut short: it has 8000002 bytes)\n",
        ),
    ] {
        let part = client.ok("read", arguments);
        assert!(part.len() < 25_000 && part.ends_with(ending), "{part}");
    }
    let last = client.ok("read", json!({"pointer": "/tasks", "start": 7999}));
    assert_eq!(
        rows(&last),
        format!("\"/tasks/7999\": \"{}\"\n", tasks[7999])
    );
}

#[test]
fn only_the_files_that_the_workspace_guards_can_be_named() {
    let workspace = Workspace::new();
    let sibling = workspace.sibling("other");
    workspace.put("package.json", "{}");
    let mut client = Client::of(&workspace);
    for file in [
        "package.json",
        "../other/.reversa/state.json",
        sibling.path(FILE).to_str().unwrap(),
    ] {
        let refusal = client.error("apply", json!({"file": file, "patch": r#"{"a": 1}"#}));
        assert!(
            refusal.contains(" is not guarded here. The guarded files are: \".reversa"),
            "{refusal}"
        );
    }
    assert_eq!(
        (workspace.get("package.json"), sibling.read()),
        ("{}".into(), STATE.into())
    );
    for file in [
        FILE,
        "",
        "./.reversa/state.json",
        workspace.path(FILE).to_str().unwrap(),
    ] {
        client.ok("read", json!({"file": file}));
    }
}

#[cfg(unix)]
#[test]
fn the_workspace_is_found_wherever_the_server_starts() {
    let workspace = Workspace::empty();
    let project = workspace.sibling("my café");
    let top = workspace.top.to_str().unwrap();
    let roots =
        ["home", "my%20caf%C3%A9"].map(|name| json!({"uri": format!("file://{top}/{name}")}));
    let clients = [
        Client::start(
            project.command("mcp").current_dir(project.path(".reversa")),
            Vec::new(),
        ),
        Client::start(&mut workspace.command("-C '../my café' mcp"), Vec::new()),
        Client::start(
            &mut workspace.command("--file '../my café/.reversa/state.json' mcp"),
            Vec::new(),
        ),
        Client::start(
            workspace
                .command("mcp")
                .env("CLAUDE_PROJECT_DIR", &project.root),
            Vec::new(),
        ),
        Client::start(&mut workspace.command("mcp"), roots.into()),
    ];
    for mut client in clients {
        let read = client.ok("read", json!({"pointer": "/project"}));
        assert_eq!(rows(&read), "\"/project\": \"shop\"\n");
    }

    let mut client = Client::of(&workspace);
    let refusal = client.error("brief", json!({}));
    assert!(
        refusal.starts_with(&format!(
            "stateguard guards no workspace in {top}/shop or above it"
        )),
        "{refusal}"
    );
    workspace.write(STATE);
    client.ok("brief", json!({}));
}

#[test]
fn it_answers_what_was_sent_and_ends_when_its_input_closes() {
    let workspace = Workspace::new().with("RUST_LOG", "debug");
    assert_eq!(workspace.run("mcp").ok(), "");

    // In the protocol of 2026-07-28 there is no handshake, and each request says who sends it.
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "modern", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({"name": "advance", "_meta": meta});
    let request = json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params});
    let run = Run::of(&mut workspace.command("mcp"), &format!("{request}\n"));
    assert_eq!(
        (run.code, &run.json()["result"]["isError"]),
        (0, &json!(false))
    );
    assert!(workspace.run("log").ok().contains(" via modern"));
}

#[test]
fn a_patch_with_no_version_may_not_overwrite_what_came_after_the_last_read() {
    let workspace = crate::recover::with_writes("s.json", "", &[r#"{"done":["a"],"note":1}"#]);
    let mut client = Client::of(&workspace);
    let apply = |client: &mut Client, patch: Value| client.call("apply", json!({"patch": patch}));
    client.call("read", json!({})).unwrap();
    apply(&mut client, json!({"done": ["a", "b"]})).unwrap();
    workspace.put("s.json", r#"{"done":["a","b","theirs"],"note":2}"#);

    apply(&mut client, json!({"note": 3})).unwrap();
    let refusal = apply(&mut client, json!({"done": ["a", "b", "c"]})).unwrap_err();
    assert!(refusal.contains("unread-change"), "{refusal}");
    assert_eq!(
        workspace.get("s.json"),
        r#"{"done":["a","b","theirs"],"note":3}"#
    );

    client.call("read", json!({})).unwrap();
    apply(&mut client, json!({"done": ["a", "b", "c"]})).unwrap();
    assert_eq!(
        workspace.get("s.json"),
        r#"{"done":["a","b","c"],"note":3}"#
    );
}
