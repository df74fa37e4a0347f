//! `browse`, in a real terminal of 80 by 24.

use super::{terminal::Terminal, *};
use crate::{
    project::{CART, SEARCH, going_back::tree, shop},
    suspicions::missing,
};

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
            .contains("✓ reconhecimento ▶ escavacao · interpretacao")
    );
    workspace.undoes(CARELESS);
    terminal.after("", "phase-skipped");
    assert!(
        !regex::Regex::new(r"\x1b\[[34][0-8]")
            .unwrap()
            .is_match(&terminal.tmux("capture-pane -p -e").out)
    );
    terminal.after("Right Right Right", "modules_analyzed");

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
fn it_opens_on_the_losses_and_can_salvage_dismiss_and_go_back() {
    let shop = shop().with("NO_COLOR", "1");
    let start = tree(&shop);
    shop.tick(CART, "T001");
    shop.replace(CART, "- [ ] T003 Send receipts\n", "");
    shop.delete("specs/002-search");
    shop.tick(CART, "T002");
    let Some(terminal) = Terminal::open(&shop, "stateguard browse") else {
        return;
    };
    let screen = terminal.after("", "first the 3 with missing work");
    let rows = Vec::from_iter(
        screen
            .lines()
            .filter(|line| line.contains(".md  ") && line.starts_with([' ', '>'])),
    );
    assert!(
        rows[2].starts_with(" !")
            && rows[2].contains("dropped T003")
            && rows[3].contains("ticked T002"),
        "{screen}"
    );
    assert!(
        screen.contains("\ndone 2 ") && screen.contains("\nopen 1 "),
        "{screen}"
    );

    terminal.after("s", "Put 2 files of 002-search back?");
    terminal.after("y", "first the 1 with missing work");
    terminal.after("d y", "no longer listed");
    assert_eq!(
        (missing(&shop), shop.get(SEARCH).matches("[ ]").count()),
        (Vec::new(), 2)
    );
    let mended = tree(&shop);
    terminal.after("/ ticked Space T001 Enter", "1 of ");
    terminal.after("t", "Put 1 file of shop back to just before");
    terminal.after("y", "`u` undoes it");
    assert_eq!(tree(&shop), start);
    terminal.after("u y", "as before the restore");
    assert_eq!(tree(&shop), mended);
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
