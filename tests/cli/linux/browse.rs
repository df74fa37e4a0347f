//! `browse`, in a real terminal of 80 by 24.

use super::{terminal::Terminal, *};

#[test]
fn it_follows_filters_switches_and_recovers_after_a_confirmation() {
    let workspace = Workspace::new().with("NO_COLOR", "1");
    workspace.sibling("zoo").run("add").ok();
    let _guard = workspace.watch();
    let Some(terminal) = Terminal::open(&workspace, "stateguard browse") else {
        return;
    };
    assert!(
        terminal
            .after("", "q quit")
            .contains("✓ reconhecimento  ▶ escavacao  · interpretacao")
    );
    workspace.undoes(CARELESS);
    terminal.after("", "phase-skipped");
    assert!(
        !regex::Regex::new(r"\x1b\[[34][0-8]")
            .unwrap()
            .is_match(&terminal.tmux("capture-pane -p -e").out)
    );
    terminal.after("Right Right", "modules_analyzed");

    terminal.after("a", "Accept #2 whole");
    terminal.after("n", "Nothing was changed");
    assert_eq!(workspace.read(), STATE);
    terminal.after("s y", "Done, as #3");
    assert_eq!(
        workspace.value()["checkpoints"]["archaeologist"]["modules_analyzed"][2],
        "payments"
    );
    terminal.after("x a y", "Done, as #4");
    assert_eq!(workspace.read(), CARELESS);
    terminal.after("x / base Enter", "1 of 4 entries");
    terminal.after("r y", "Done, as #5");
    assert_eq!(workspace.read(), STATE);

    terminal.after("w", "zoo/.reversa/state.json");
    terminal.after("q", "ended with 0");
}

#[test]
fn it_holds_a_hundred_thousand_entries() {
    let workspace = Workspace::known();
    workspace.lengthen_history();
    let Some(terminal) = Terminal::open(&workspace, "stateguard browse") else {
        return;
    };
    terminal.after("", "100000 entries");
    terminal.after("End Up", "baseline #2 ");
    terminal.after("/ '#54321' Enter", "baseline #54321 ");
}
