//! The service, against a real systemd, and against a stand-in for launchctl.

use super::*;

#[test]
fn the_shipped_units_are_what_service_print_gives() {
    for (format, shipped) in [
        (
            "systemd",
            include_str!("../../../systemd/stateguard.service"),
        ),
        (
            "systemd-template",
            include_str!("../../../systemd/stateguard@.service"),
        ),
    ] {
        assert_eq!(
            Workspace::empty()
                .run(&format!(
                    "service print --format {format} --program /usr/bin/stateguard"
                ))
                .ok(),
            shipped
        );
    }
}

#[test]
fn systemd_starts_it_logs_for_it_restarts_it_and_lets_it_go() {
    if !needs_root()
        || !needs(
            "systemd",
            fs::exists("/lib/systemd/systemd-journald").unwrap(),
        )
    {
        return;
    }
    let workspace = Workspace::new().as_user(65534, 65534);
    workspace.put("careless", CARELESS);
    let script = format!(
        r#"{WAIT_FOR}
        odd="$HOME/a b%h\$HOME"; mkdir "$odd"; cp {binary} "$odd"; cp -r {root} "$odd/shop"; cd "$odd/shop"; cp .reversa/state.json good
        export STATEGUARD_HOME="$odd/home" PATH="$odd:$PATH"
        stateguard add | grep 'No daemon'
        stateguard service install | grep linger; stateguard service install
        stateguard status; stateguard service status
        cp careless .reversa/state.json; wait_for 'cmp good .reversa/state.json'
        for field in RULE=field-removed RULE=phase-skipped ENTRY=2 'FILE=$PWD/.reversa/state.json'; do
            wait_for "journalctl \"STATEGUARD_$field\" | grep 'rejected #2'"
        done

        pid() {{ systemctl --user show --value -p MainPID stateguard; }}
        first=$(pid); kill -9 $first; cp careless .reversa/state.json
        wait_for 'cmp good .reversa/state.json'; wait_for 'stateguard service status'; test $(pid) != $first

        mkdir ~/.config/systemd/user/stateguard.service.d
        printf '[Service]\nWatchdogSec=2\nWatchdogSignal=KILL\n' > ~/.config/systemd/user/stateguard.service.d/short.conf
        stateguard service install; kill -STOP $(pid)
        wait_for "journalctl | grep 'Watchdog timeout'"; wait_for 'stateguard status'

        stateguard service uninstall | grep removed; stateguard service uninstall
        if stateguard service status || stateguard status; then exit 1; fi
        find ~/.config/systemd -name stateguard.service | wc -l"#,
        binary = workspace.binary.display(),
        root = workspace.root.display(),
    );
    let harness = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/cli/linux/under-systemd.sh"
    );
    let output = Run::of(Command::new("sh").args([harness, &script]), "").ok();
    assert!(output.ends_with("\n0\n"), "{output}");
}

#[test]
fn launchd_gets_an_agent_and_the_documented_calls() {
    let workspace = Workspace::empty().with("STATEGUARD_SUPERVISOR", "launchd");
    let stand_in = "#!/bin/sh\necho \"$*\" >> calls\ncase $1 in\n  print) test -e loaded && echo 'state = running';;\n  bootstrap) test ! -e loaded && touch loaded;;\n  bootout) rm loaded;;\nesac\n";
    Run::of(
        workspace
            .program("sh")
            .args(["-c", "cat > launchctl; chmod +x launchctl"]),
        stand_in,
    )
    .ok();
    let workspace = workspace.clone().with(
        "PATH",
        &format!("{}:/usr/bin:/bin", workspace.root.display()),
    );
    let file = workspace
        .home
        .join("Library/LaunchAgents/dev.stateguard.daemon.plist");

    ["service install", "service install", "service status"]
        .into_iter()
        .for_each(|line| drop(workspace.run(line).ok()));
    let agent: serde_json::Value = plist::from_file(&file).unwrap();
    assert_eq!(
        agent["ProgramArguments"],
        serde_json::json!([workspace.binary, "daemon"])
    );
    assert!(
        agent["KeepAlive"]["SuccessfulExit"] == false
            && agent["StandardErrorPath"]
                .as_str()
                .unwrap()
                .ends_with("Library/Logs/stateguard.log")
    );
    (0..2).for_each(|_| drop(workspace.run("service uninstall").ok()));
    assert!(!file.exists() && workspace.run("service status").code == 1);

    let domain = format!("gui/{}", rustix::process::geteuid().as_raw());
    let (bootstrap, bootout) = (
        format!("bootstrap {domain} {}", file.display()),
        format!("bootout {domain}/dev.stateguard.daemon"),
    );
    assert_eq!(
        workspace
            .get("calls")
            .lines()
            .filter(|call| call.starts_with("boot"))
            .collect::<Vec<_>>(),
        [&bootstrap, &bootout, &bootstrap, &bootout]
    );
}
