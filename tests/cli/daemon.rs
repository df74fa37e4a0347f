//! One daemon over many workspaces.

#[cfg(unix)]
use std::fs;

use crate::workspace::*;

#[test]
fn add_says_when_no_daemon_is_running() {
    insta::assert_snapshot!(Workspace::new().transcript(&["add", "status --all", "remove", "remove"]), @r"
    $ stateguard add
    Added /shop.
    No daemon is running, so only an agent's hooks can guard it yet.
    hint: run `stateguard service install`, or `stateguard daemon` in a terminal
    $ stateguard status --all
    1 project  1 file not guarded
    problem   no guard is running; `stateguard watch` starts one
              for one that stays: `stateguard service install` and `stateguard add`
    progress  shop: .reversa/state.json  escavacao, phase 2 of 5
              ✓ reconhecimento ▶ escavacao · interpretacao · geracao · revisao
    [exit 1]
    $ stateguard remove
    Removed /shop. Its backups are kept.
    $ stateguard remove
    /shop was not added.
    ");
}

#[test]
fn add_and_remove_reach_a_running_daemon() {
    let first = Workspace::new();
    let second = first.sibling("with space, % and $HOME");
    let daemon = first.start("daemon");
    daemon.says("guarding 0 workspaces");
    for workspace in [&first, &second] {
        assert_eq!(
            workspace.run("add --json").json()["files"][0]["guarded"],
            true
        );
        workspace.undoes(CARELESS);
    }
    assert_eq!(
        first.run("log --all --rejected --json").json_lines().len(),
        2
    );
    assert_eq!(
        first.run("log --all --summary --json").json()["rules"][0]["count"],
        2
    );

    second.run("remove").ok();
    eventually("it is let go", || {
        second.status().unwrap()["guarded"] == false
    });
    second.write("{}");
    first.undoes("{}");
    assert_eq!(
        (second.read().as_str(), second.backups(|_| true)),
        ("{}", vec![STATE.to_owned()])
    );
    assert_eq!(
        first
            .run("status --all --json")
            .json()
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
#[cfg(unix)]
fn a_broken_slow_or_vanished_workspace_affects_no_other() {
    let healthy = Workspace::new();
    let [broken, slow, vanished] =
        ["broken", "slow", "deep/vanished"].map(|name| healthy.sibling(name));
    healthy.run("add . ../broken ../slow ../deep/vanished").ok();
    fs::write(broken.store().join("store.json"), "{\"format\": 99}").unwrap();
    let lock = slow.lock_store();
    let daemon = healthy.start("daemon");
    vanished.is_guarded_by(&daemon);
    fs::rename(healthy.top.join("deep"), healthy.top.join("moved")).unwrap();
    slow.write(CARELESS);

    healthy.is_guarded_by(&daemon);
    healthy.undoes(CARELESS);
    ["has format 99", "keeps the store of"]
        .into_iter()
        .for_each(|words| daemon.says(words));
    healthy.run("status --all").fails(1, "has format 99");

    drop(lock);
    slow.holds(STATE);
    vanished.accepts(&numbered(1));
    vanished.undoes(CARELESS);
}

#[test]
#[cfg(unix)]
fn the_users_command_hears_of_each_rejection_and_cannot_delay_a_restore() {
    let workspace = Workspace::new();
    workspace.put(
        "../home/settings.toml",
        "on_rejection = ['sh', '-c', 'cat >> heard; while [ -e hold ]; do sleep 0.05; done']",
    );
    workspace.put("hold", "");
    let _guard = workspace.watch();
    workspace.undoes(CARELESS);
    eventually("the command runs", || {
        workspace.get("heard").ends_with('\n')
    });
    workspace.undoes("{}");
    fs::remove_file(workspace.path("hold")).unwrap();
    eventually("it hears of the second", || {
        workspace.get("heard").matches('\n').count() == 2
    });
    let heard = Run {
        code: 0,
        out: workspace.get("heard"),
        err: String::new(),
    };
    assert_eq!(
        heard.json_lines(),
        workspace.run("log --rejected --json").json_lines()
    );
}
