//! Secrets that no key of their own gives away.

use super::*;

const KEY: &str =
    "-----BEGIN RSA PRIVATE KEY-----\ns3cr3t\ns3cr3t==\n-----END RSA PRIVATE KEY-----\n";

#[test]
fn they_are_in_no_message_as_they_come_or_go() {
    let pair = r#"{"name": "DB_PASSWORD", "value": "s3cr3t"}"#;
    let url = "postgres://ana:s3cr3t@db/shop";
    let state = format!(r#"{{"a": 1, "url": "{url}", "env": [{pair}], "pem": {KEY:?}}}"#);
    let notes = format!(
        "# Notes\n{url}\npassword: s3cr3t\ns3cr3t-too\n\n{KEY}\n- name: TOKEN\n  value: s3cr3t\n"
    );
    for (name, plain, secret) in [
        ("a.json", "{\"a\": 1}", state),
        ("a.md", "# Notes\n", notes.clone()),
        ("a.txt", "# Notes\n", notes),
        ("a.jsonl", "{\"a\": 1}\n", format!("{{\"a\": 1}}\n{pair}\n")),
        (
            "a.yaml",
            "a: 1\n",
            "a: 1\nenv:\n- value: s3cr3t\n  name: TOKEN\n".into(),
        ),
    ] {
        let workspace = Workspace::empty();
        workspace.put(name, plain);
        workspace.run(&format!("init --file {name}")).ok();
        let mut shown =
            String::from_iter([plain, &secret, plain].map(|text| save(&workspace, name, text)));
        shown += &workspace.transcript(&[
            "status",
            "status --json",
            "log",
            "log --json",
            "brief",
            "show 2",
            "show 3",
            "salvage --dry-run",
        ]);
        shown += &std::fs::read_to_string(workspace.store().join("journal.jsonl")).unwrap();
        assert!(
            shown.contains("[hidden]") && !shown.contains("s3cr3t"),
            "{shown}"
        );
    }
}
