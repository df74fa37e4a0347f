//! Brings about many situations, and types the commands that their hints suggest.

use crate::{hints::suggestions, workspace::*};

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
    (
        "head -c $(($(wc -c < careless) - 4)) careless > $F",
        "watch --once",
    ),
    (
        "head -c $(($(wc -c < careless) - 4)) careless > $F; sg watch --once || true; sg snapshot",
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
