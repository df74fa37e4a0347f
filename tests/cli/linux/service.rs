//! The service, against a real systemd.

use super::*;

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
        stateguard setup --yes | grep 'stops when you log out.*enable-linger'; stateguard setup --undo --yes
        cp careless .reversa/state.json; wait_for 'cmp good .reversa/state.json'
        for field in RULE=field-removed RULE=phase-skipped ENTRY=2 'FILE=$PWD/.reversa/state.json'; do
            wait_for "journalctl \"STATEGUARD_$field\" | grep 'rejected .*:2 '"
        done

        pid() {{ systemctl --user show --value -p MainPID stateguard; }}
        tr '\0' '\n' < /proc/$(pid)/environ | grep -Fx "PATH=$PATH"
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
