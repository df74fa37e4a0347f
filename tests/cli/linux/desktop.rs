//! Desktop notifications, on a private D-Bus.

use super::*;

/// A workspace whose notifications go to a bus of its own, that bus, and a monitor that prints them.
pub(super) fn with_desktop() -> Option<(Workspace, Running, Running)> {
    if !["dbus-daemon", "dbus-monitor"]
        .into_iter()
        .all(needs_program)
    {
        return None;
    }
    let workspace = Workspace::new();
    let address = format!("unix:path={}/bus", workspace.top.display());
    // No service folder, so the bus can start nothing of the real desktop's.
    let policy = "<policy context='default'><allow own='*'/><allow send_destination='*' eavesdrop='true'/><allow eavesdrop='true'/></policy>";
    workspace.put(
        "bus.conf",
        format!("<busconfig><listen>{address}</listen>{policy}</busconfig>"),
    );
    workspace.put("../home/settings.toml", "");
    let workspace = workspace.with("DBUS_SESSION_BUS_ADDRESS", &address);
    let bus = workspace.spawn(
        workspace
            .program("dbus-daemon")
            .args(["--config-file=bus.conf", "--print-address"]),
    );
    bus.says("unix:path");
    let monitor = workspace.spawn(workspace.program("dbus-monitor").arg("member=Notify"));
    monitor.says("NameLost");

    Some((workspace, bus, monitor))
}

#[test]
fn the_daemon_notifies_with_the_commands_and_sums_up_a_burst() {
    let Some((workspace, _bus, monitor)) = with_desktop() else {
        return;
    };
    let daemon = workspace.start("daemon");
    workspace.run("add").ok();
    workspace.is_guarded_by(&daemon);
    workspace.undoes(CARELESS);
    let tag = workspace.log()[0]["name"]
        .as_str()
        .unwrap()
        .replace(":1", "");
    monitor.says(&format!(
        "Inspect: stateguard show {tag}:2\nUndo: stateguard accept {tag}:2"
    ));
    (0..5).for_each(|n| workspace.undoes(&format!("{{\"<b>\": {n}}}")));
    monitor.says(&format!("accept {tag}:7"));
    assert!(
        monitor.log().matches("member=Notify").count() < 6
            && monitor.log().contains("stateguard rejected"),
        "{}",
        monitor.log()
    );
}

#[test]
fn a_notification_names_no_task() {
    let Some((workspace, _bus, monitor)) = with_desktop() else {
        return;
    };
    let workspace = workspace.in_git();
    let daemon = workspace.start("daemon");
    workspace.run("add").ok();
    workspace.is_guarded_by(&daemon);
    workspace.accepts(&STATE.replace("\"orders\"", "\"orders\", \"private\""));
    workspace.git("reset --hard").ok();
    monitor.says("Bring it back: stateguard salvage");
    assert!(workspace.run("status").out.contains("private"));
    assert!(
        !monitor.log().to_lowercase().contains("private"),
        "{}",
        monitor.log()
    );
}

#[test]
fn doctor_says_that_a_notification_could_not_be_shown() {
    let workspace = Workspace::new();
    let no_bus = format!("unix:path={}/no-bus", workspace.top.display());
    let workspace = workspace.with("DBUS_SESSION_BUS_ADDRESS", &no_bus);
    workspace.put("../home/settings.toml", "");
    let daemon = workspace.start("daemon");
    workspace.run("add").ok();
    workspace.is_guarded_by(&daemon);
    let complains = || workspace.run("doctor").out.contains("could not be shown");
    assert!(!complains());
    workspace.undoes(CARELESS);
    eventually("doctor says so", complains);
    workspace.put("../home/settings.toml", "desktop_notifications = false");
    assert!(!complains());
}
