//! What hints say. `unix/hints.rs` types them into a shell.

use std::fs;

use crate::workspace::*;

/// The commands between backticks, and those that an error lists to choose from.
pub fn suggestions(run: &Run) -> Vec<String> {
    let pattern = regex::Regex::new(r"(?m)`(stateguard [^`]+)`|^  (stateguard .+)$").unwrap();
    let text = format!("{}{}", run.out, run.err);
    let found = pattern
        .captures_iter(&text)
        .map(|found| found.extract::<1>().1[0].to_owned());
    // The service has tests of its own, as has the advice to edit the configuration and then approve it.
    let is_after_an_edit =
        |command: &String| command.ends_with("approve") && text.contains("To allow");
    found
        .filter(|command| !command.contains("service install") && !is_after_an_edit(command))
        .collect()
}

#[test]
fn no_restore_is_suggested_that_would_do_nothing() {
    let workspace = Workspace::empty();
    workspace.write("{\"phase\": null,}");
    workspace
        .run("apply {}")
        .fails(2, "hint: there is no backup, so correct it by hand");

    let workspace = Workspace::known();
    fs::remove_dir_all(workspace.path(".reversa")).unwrap();
    workspace.run("watch --once").ok();
    assert_eq!(suggestions(&workspace.run("restore")), [""; 0]);
    assert_eq!(workspace.read(), STATE);
}

#[test]
fn suspend_takes_its_length_with_or_without_the_flag() {
    let workspace = Workspace::known();
    for (line, minutes) in [("suspend", 10), ("suspend 5m", 5), ("suspend --for 1h", 60)] {
        let time = |value: &serde_json::Value| -> jiff::Timestamp {
            value.as_str().unwrap().parse().unwrap()
        };
        let since = time(&workspace.run(&format!("{line} --json")).json()["time"]);
        let until = time(&workspace.status().unwrap()["suspended_until"]);
        assert_eq!(until.duration_since(since).as_mins(), minutes);
    }
    workspace
        .run("suspend 5m --for 1h")
        .fails(2, "cannot be used with");
}

#[test]
fn what_pasting_leaves_in_the_configuration_is_named() {
    let workspace = Workspace::new();
    for (config, cause) in [
        (
            "```toml\n[[file]]\npreset = 'json'\n```",
            "line 1: this is a Markdown code fence",
        ),
        (
            "[[file]]\npreset = 'json'\n```",
            "line 3: this is a Markdown code fence",
        ),
        (
            "[[file]]\npreset\u{a0}= 'json'",
            "line 2: column 7 has a no-break space (U+00A0)",
        ),
        (
            "[[file]]\npreset =\u{a0}'json'",
            "line 2: column 9 has a no-break space",
        ),
        (
            "[[file]]\n\u{a0}\npreset = 'json'",
            "line 2: column 1 has a no-break space",
        ),
        (
            "[[file]]\npreset = “json”",
            "line 2: column 10 has a curly quote",
        ),
        ("[[file]]\npth = 'a\u{a0}b'", "line 2: unknown key `pth`"),
    ] {
        workspace.put("stateguard.toml", config);
        workspace.run("approve").fails(2, cause);
    }
    workspace.put(
        "stateguard.toml",
        "[[file]] # a\u{a0}b\npath = 'a\u{a0}b.json'",
    );
    workspace.run("approve").ok();
}

#[test]
fn options_go_into_commands_and_never_into_text_from_the_file() {
    let workspace = Workspace::empty();
    workspace.put("s.json", r#"{"a": 1, "`stateguard log` `git fsck`": 1}"#);
    workspace.run("init --file s.json").ok();
    workspace.run("watch --once").ok();
    workspace.put("s.json", r#"{"a": 1}"#);

    let status = || workspace.run("-C . status").out;
    let before = status();
    assert!(as_on_unix(&before).contains("s.json restore`"), "{before}");
    workspace.run("watch --once");
    for text in [before, status()] {
        assert!(text.contains("`stateguard log` `git fsck`"), "{text}");
    }
}
