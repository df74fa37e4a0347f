//! The values of keys that look like secrets are kept, and are not shown.

use crate::{formats::STRICT, workspace::*};

/// A file's name, its text, and a write that drops one secret and adds another. Each secret starts with `s3cr3t`.
const CASES: [(&str, &str, &str); 7] = [
    (
        "a.json",
        r#"{"db": {"host": "h", "password": "s3cr3t-old"}, "credentials": {"ana": "s3cr3t-a", "bo": "b"}, "end": 1}"#,
        r#"{"credentials": {"bo": "b"}, "end": 1, "ci": {"apiKey": "s3cr3t-new"}}"#,
    ),
    (
        "a.jsonc",
        "{\n  // Ours\n  \"token\": \"s3cr3t-old\",\n  \"end\": 1,\n}\n",
        "{\n  // Ours\n  \"run\": \"deploy --token=s3cr3t-new\",\n  \"end\": 1,\n}\n",
    ),
    (
        "a.jsonl",
        "{\"id\": 1, \"token\": \"s3cr3t-old\"}\n{\"id\": 2}\n",
        "{\"id\": 1}\n{\"id\": 2}\n{\"id\": 3, \"token\": \"s3cr3t-new\"}\n",
    ),
    (
        "a.yaml",
        "db:\n  private_key: |\n    s3cr3t-old\nend: 1\n",
        "end: 1\nsecrets:\n  ci: s3cr3t-new\n",
    ),
    (
        "a.toml",
        "end = 1\n[db]\npassword = '''\ns3cr3t-old'''\n",
        "end = 1\n[credentials]\nci = 's3cr3t-new'\n",
    ),
    (
        "a.md",
        "---\ntoken: s3cr3t-a\nend: 1\n---\n- [ ] T1 Log in with password: s3cr3t-old\n- [ ] T2 Fire\n",
        "---\nend: 1\n---\n- [ ] T2 Fire\n- [ ] T3 Export API_KEY=s3cr3t-new\n",
    ),
    (
        "a.env",
        "END=1\nSTRIPE_KEY=s3cr3t-old-and-longer-than-all-of-the-other-lines\n",
        "TOKEN=s3cr3t-new\nEND=1\n",
    ),
];

fn check(name: &str, good: &str, bad: &str) {
    let workspace = Workspace::empty();
    workspace.put(name, good);
    workspace.put(
        "stateguard.toml",
        format!("[[file]]\npath = '{name}'\n{STRICT}"),
    );
    workspace.run("approve").ok();
    let guard = workspace.watch();
    workspace.put(name, bad);
    guard.says("rejected");

    let mut shown = workspace.hook("PostToolUse") + &workspace.hook("SessionStart") + &guard.log();
    shown += &std::fs::read_to_string(workspace.store().join("journal.jsonl")).unwrap();
    shown += &workspace.transcript(&[
        "status",
        "status --json",
        "log",
        "log --json",
        "brief",
        "brief --json",
        "show 2",
        "salvage",
    ]);
    assert!(
        shown.contains("[hidden]") && !shown.contains("s3cr3t"),
        "{shown}"
    );
    assert_eq!(workspace.log()[1]["patch_clipped"], true);

    assert_eq!(workspace.run("show 2 --raw").ok(), bad);
    assert_eq!(workspace.backups(|backup| backup["id"] == 1), [good]);
    let salvaged = workspace.get(name);
    assert!(
        salvaged.contains("s3cr3t-old") && salvaged.contains("s3cr3t-new"),
        "{salvaged}"
    );
}

#[test]
fn secrets_are_kept_and_not_shown_in_any_format() {
    std::thread::scope(|scope| {
        for (name, good, bad) in CASES {
            let thread = std::thread::Builder::new().name(name.into());
            thread
                .spawn_scoped(scope, || check(name, good, bad))
                .unwrap();
        }
    });
}

#[test]
fn an_agent_is_not_asked_to_write_the_mask() {
    let workspace = Workspace::known();
    workspace.hook("PreToolUse");
    workspace.write(state(
        serde_json::json!({"project": null, "db": {"password": "made-up"}}),
    ));
    let told = workspace.hook("PostToolUse");
    assert!(
        told.contains("never write it") && told.contains("salvage 2"),
        "{told}"
    );
}

#[test]
fn the_services_log_has_rules_and_paths_and_no_value() {
    let workspace = Workspace::empty();
    workspace.put(
        "stateguard.toml",
        "[[file]]\npath = 's.json'\n[[file]]\npath = 'plan.md'",
    );
    workspace.put(
        "s.json",
        r#"{"a":1,"database":"postgres://ana:private1@db"}"#,
    );
    workspace.put(
        "plan.md",
        "- [ ] Call private2\n- [ ] Write\n- [ ] Read\n- [ ] Rest\n",
    );
    workspace.run("approve").ok();
    workspace.run("add");
    let daemon = workspace.start("daemon");
    daemon.says("guarding 1 workspace");
    workspace.put("s.json", r#"{"a":"private3"}"#);
    daemon.says("field-removed  /database\n");
    workspace.put("s.json", "{private4]");
    daemon.says("invalid-json\n");
    workspace.put("plan.md", "- [ ] Write\n- [ ] Read\n- [ ] Rest\n");
    daemon.says("task-removed");
    workspace.run("snapshot -m private5").ok();
    workspace.put("s.json", r#"{"a":2,"database":""}"#);
    daemon.says("pinned");
    assert!(!daemon.log().contains("private"), "{}", daemon.log());
}
