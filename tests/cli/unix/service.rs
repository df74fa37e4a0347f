//! The service, against a stand-in for launchctl.

use super::*;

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
        serde_json::json!([
            workspace.home.join("program-copy/stateguard"),
            "daemon",
            "--log-folder",
            workspace.home.join("Library/Logs/stateguard")
        ])
    );
    assert_eq!(
        agent["EnvironmentVariables"]["PATH"],
        format!("{}:/usr/bin:/bin", workspace.root.display())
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

#[test]
fn the_service_gets_the_absolute_folders_of_the_path_as_text() {
    let workspace = Workspace::empty().with("PATH", "/opt/a b/%h:.::bin:/x\"<&$HOME:/line\nbreak");
    let unit = workspace.run("service print --format systemd").ok();
    let line = r#"Environment="PATH=/opt/a b/%%h:/x\"<&$HOME""#;
    assert!(unit.lines().any(|found| found == line), "{unit}");
    let agent = workspace.run("service print --format launchd").ok();
    let agent: serde_json::Value = plist::from_bytes(agent.as_bytes()).unwrap();
    assert_eq!(
        agent["EnvironmentVariables"]["PATH"],
        "/opt/a b/%h:/x\"<&$HOME"
    );
}
