//! Brings about many situations, and types the commands that their hints suggest.

use std::fs;

use crate::workspace::*;

/// A shell script that brings it about, in a workspace with a baseline, and a command that then
/// gives hints. In the script, `$F` is the file and `sg` is stateguard for that file.
const SITUATIONS: &[(&str, &str)] = &[
    ("true", "status"),
    ("true", "accept"),
    ("true", "accept 1"),
    ("sg advance", "accept 1"),
    ("true", "show 99"),
    ("true", "snapshot --unpin 1"),
    ("cp careless $F", "status"),
    ("cp careless $F", "watch --once"),
    ("cp careless $F; sg watch --once || true", "status"),
    ("cp careless $F; sg watch --once || true", "restore 2"),
    ("cp careless $F; sg watch --once || true", "salvage 2"),
    ("cp careless $F; sg watch --once || true", "accept 2"),
    ("head -c -4 careless > $F", "watch --once"),
    (
        "head -c -4 careless > $F; sg watch --once || true; sg snapshot",
        "accept 2",
    ),
    ("rm $F", "watch --once"),
    ("rm -r .reversa; sg watch --once", "status"),
    ("rm -r .reversa; sg watch --once", "apply {}"),
    ("sg suspend 5m", "status"),
    ("sg advance", "restart"),
    ("sg advance; sg advance; sg advance; sg advance", "advance"),
    (
        "printf '[[file]]\\npreset = \"reversa\"\\n' > stateguard.toml",
        "status",
    ),
];

/// Where the user's shell is, and how the command is pointed at the workspace from there. In
/// `other` is another workspace, which no hint may touch.
const WAYS: [(&str, &str); 4] = [
    ("the shop", ""),
    ("the shop/_reversa_sdd", ""),
    ("other", "-C '../the shop'"),
    ("other", "--file '../the shop/.reversa/state.json'"),
];

fn bring_about(script: &str, has_many_files: bool) -> Workspace {
    let workspace = Workspace::new().moved_to("the shop");
    workspace.sibling("other");
    workspace.put("careless", CARELESS);
    if has_many_files {
        workspace.put("notes.json", r#"{"a": 1}"#);
        let config = "[[file]]\npreset = 'reversa'\n[[file]]\npath = 'notes.json'\n";
        workspace.put("stateguard.toml", config);
    }
    let start = format!("F={FILE}; sg() {{ stateguard --file $F \"$@\"; }}");
    let baseline = "stateguard approve; stateguard watch --once";
    workspace
        .shell(&format!("{start}; {baseline}; {script}"))
        .ok();
    workspace
}

/// The commands between backticks, and those that an error lists to choose from.
fn suggestions(run: &Run) -> Vec<String> {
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

/// Types the command, and checks that it works, does something, and stays in its workspace.
fn type_in(shell: &Workspace, workspace: &Workspace, command: &str, story: &str) {
    let words = shlex::split(command).unwrap();
    let has = |word: &str| words.iter().any(|found| found == word);
    let before = workspace.read();
    let once = if has("watch") { " --once" } else { "" };
    let run = shell.shell(&format!("{command}{once}"));
    let story = format!("{story}, then `{command}`: {run:?}");

    let may_say_no = has("status") || has("watch");
    assert!(run.code == 0 || (run.code == 1 && may_say_no), "{story}");
    for idle in [
        "nothing new to approve",
        "is not suspended",
        "No work is missing",
    ] {
        assert!(!run.out.contains(idle), "{story}");
    }
    if ["restore", "accept", "salvage", "restart"]
        .into_iter()
        .any(has)
        && !has("--dismiss")
    {
        assert!(workspace.read() != before, "{story}");
    }
    let other = workspace.at("other");
    assert!(other.read() == STATE && other.log().is_empty(), "{story}");
}

fn try_every_hint(has_many_files: bool) {
    for (script, line) in SITUATIONS {
        for (folder, option) in WAYS {
            let hints = |workspace: &Workspace| {
                suggestions(&workspace.at(folder).run(&format!("{option} {line}")))
            };
            let story = format!("after `{script}`, in {folder}: `{option} {line}`");
            // Each hint gets the situation anew, since the one before may have changed it.
            for index in 0.. {
                let workspace = bring_about(script, has_many_files);
                let hints = hints(&workspace);
                assert!(!hints.is_empty(), "no hint {story}");
                type_in(&workspace.at(folder), &workspace, &hints[index], &story);
                if index + 1 == hints.len() {
                    break;
                }
            }
        }
    }
}

#[test]
fn every_hint_works_with_one_file() {
    try_every_hint(false);
}

#[test]
fn every_hint_works_among_several_files() {
    try_every_hint(true);
}

#[test]
fn no_hint_makes_the_old_folder_of_a_moved_workspace_anew() {
    let old = Workspace::known();
    old.run("add").ok();
    let shell = old.moved_to("new").at("home");
    let file = "--file ../shop/.reversa/state.json";
    let about_the_file = ["status", "apply {}", "watch --once", "show", "status"];
    let lines = about_the_file.map(|line| format!("{file} {line}"));
    for line in ["status --all".to_owned()].iter().chain(&lines) {
        for command in suggestions(&shell.run(line)) {
            shell.shell(&command.replace(" watch", " watch --once"));
            assert!(!old.root.exists(), "`{line}` suggests `{command}`");
        }
    }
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
    assert!(before.contains("s.json restore`"), "{before}");
    workspace.run("watch --once");
    for text in [before, status()] {
        assert!(text.contains("`stateguard log` `git fsck`"), "{text}");
    }
}
