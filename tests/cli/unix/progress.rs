//! Long work shows its progress on a terminal, and nowhere else.

use super::{terminal::Terminal, *};

/// Two commits, which git cannot read until the file `go` is there.
fn slow_history() -> Workspace {
    let workspace = Workspace::new().in_git();
    workspace.write(numbered(1));
    workspace.commit("second");
    workspace.put(".git/info/attributes", "*.json filter=slow\n");
    let filter = "until [ -e go ] || [ ! -e .git ]; do sleep 0.05; done; cat";
    workspace
        .git(&format!("config filter.slow.smudge '{filter}'"))
        .ok();
    workspace
}

#[test]
fn audit_counts_commits_and_clears_the_line() {
    let workspace = slow_history();
    let Some(terminal) = Terminal::open(&workspace, "stateguard audit") else {
        return;
    };
    let screen = terminal.after("", "Auditing 0/2");
    let line = regex::Regex::new(r"^Auditing 0/2 ░+ \d+s$").unwrap();
    assert!(line.is_match(screen.trim_end()), "{screen}");
    workspace.put("go", "");
    assert_eq!(
        terminal.after("", "ended").trim_end(),
        "2 commits judged, 0 rejected.\nended with 0"
    );
}

#[test]
fn a_pipe_gets_no_progress() {
    // The filter that waits is the work here: it lasts twice as long as progress takes to show.
    let workspace = slow_history().with("TERM", "xterm");
    let run = workspace.shell("(sleep 1; touch go) & stateguard audit");
    assert_eq!(run.err, "");
    assert_eq!(run.ok(), "2 commits judged, 0 rejected.\n");
}

#[test]
fn output_never_shares_a_line_with_the_progress() {
    let first = Workspace::known();
    let second = first.sibling("zoo");
    second.run("watch --once").ok();
    let (first_lock, second_lock) = (first.lock_store(), second.lock_store());
    let Some(terminal) = Terminal::open(&first, "stateguard watch --once . ../zoo") else {
        return;
    };
    terminal.after("", "Files 0/2");
    drop(first_lock);
    terminal.after("", "Nothing new in .reversa/state.json.\nFiles 1/2");
    drop(second_lock);
    assert_eq!(
        terminal.after("", "ended").trim_end(),
        format!(
            "Nothing new in {FILE}.\nNothing new in {}.\nended with 0",
            second.path(FILE).display()
        )
    );
}
