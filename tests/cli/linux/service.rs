//! The service, against a real systemd, and against stand-ins for launchctl and schtasks.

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

#[test]
fn the_daemon_keeps_seven_days_of_its_own_log() {
    let workspace = Workspace::new();
    workspace.run("add").ok();
    for day in 10..20 {
        workspace.put(&format!("../logs/stateguard.2020-01-{day}.log"), "old");
    }
    workspace.put("../logs/notes.txt", "not ours");
    let mut command = workspace.command("daemon --log-folder ../logs --home ../home");
    let daemon = workspace.spawn(command.env("STATEGUARD_HOME", workspace.top.join("other")));
    workspace.is_guarded_by(&daemon);
    workspace.undoes(CARELESS);
    let all_logs = || workspace.shell("cat ../logs/*.log").ok();
    let timed_line = regex::Regex::new(r"\d\d:\d\d:\d\d\S*Z .*rejected #2").unwrap();
    eventually("it is logged", || timed_line.is_match(&all_logs()));
    assert_eq!(workspace.shell("ls ../logs/*.log").ok().lines().count(), 7);
    assert_eq!(workspace.get("../logs/notes.txt"), "not ours");
    assert_eq!(daemon.log(), "");
}

#[test]
fn a_log_folder_that_cannot_be_made_does_not_stop_the_daemon() {
    let workspace = Workspace::new();
    workspace.run("add").ok();
    let daemon = workspace.start("daemon --log-folder .reversa/state.json/logs");
    daemon.says("cannot log to");
    workspace.is_guarded_by(&daemon);
}

/// The text of each element, under the names of its parent and itself.
fn elements(xml: &str) -> std::collections::HashMap<String, String> {
    use quick_xml::events::Event;
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut open = vec![(String::new(), 0)];
    let mut found = std::collections::HashMap::new();
    loop {
        let before = reader.buffer_position() as usize;
        match reader.read_event().unwrap() {
            Event::Start(_) => {
                let after = reader.buffer_position() as usize;
                let name = xml[before + 1..after].split([' ', '>']).next().unwrap();
                open.push((name.to_owned(), after));
            }
            Event::End(_) => {
                let (name, start) = open.pop().unwrap();
                let text = quick_xml::escape::unescape(&xml[start..before]).unwrap();
                found.insert(format!("{}/{name}", open.last().unwrap().0), text.into());
            }
            Event::Eof => return found,
            _ => {}
        }
    }
}

#[test]
fn task_scheduler_gets_a_task_of_the_users_own_with_no_limits() {
    let workspace = Workspace::empty();
    let home = workspace.top.join("R&D <é>");
    let stand_in = "#!/bin/sh\necho \"$1\" >> calls\ncase $1 in\n  /Create) cp \"$5\" task;;\n  /Delete) rm task;;\n  *) test -e task;;\nesac\n";
    let script = "cat > schtasks; chmod +x schtasks";
    Run::of(workspace.program("sh").args(["-c", script]), stand_in).ok();
    let path = format!("{}:/usr/bin:/bin", workspace.root.display());
    let workspace = workspace
        .with("STATEGUARD_SUPERVISOR", "task-scheduler")
        .with("STATEGUARD_HOME", home.to_str().unwrap())
        .with("USERDOMAIN", "R&D")
        .with("USERNAME", "ana")
        .with("PATH", &path);
    workspace.run("service install").ok();
    workspace.run("service install").ok();

    let bytes = fs::read(workspace.path("task")).unwrap();
    assert_eq!(bytes[..2], [0xff, 0xfe]);
    let task = elements(&encoding_rs::UTF_16LE.decode(&bytes).0);
    let program = format!("\"{}/program-copy/stateguard\"", home.display());
    let arguments = format!(
        r#"daemon --log-folder "{0}/logs" --home "{0}""#,
        home.display()
    );
    for (element, expected) in [
        ("LogonTrigger/UserId", r"R&D\ana"),
        ("Principal/UserId", r"R&D\ana"),
        ("Principal/LogonType", "InteractiveToken"),
        ("Principal/RunLevel", "LeastPrivilege"),
        ("Settings/ExecutionTimeLimit", "PT0S"),
        ("Settings/DisallowStartIfOnBatteries", "false"),
        ("Settings/StopIfGoingOnBatteries", "false"),
        ("Exec/Command", &program),
        ("Exec/Arguments", &arguments),
    ] {
        assert_eq!(task[element], expected, "{element}");
    }

    workspace
        .run("service status")
        .fails(1, "installed, but not running");
    let _daemon = workspace.start(&arguments);
    eventually("it runs", || workspace.run("service status").code == 0);
    workspace.run("service uninstall").ok();
    workspace.run("service uninstall").ok();
    assert_eq!(
        workspace.get("calls").replace("/Query\n", ""),
        "/Create\n/Run\n/Create\n/Run\n/End\n/Delete\n"
    );
    workspace
        .run("service print --program 'C:/%TEMP%/stateguard.exe'")
        .fails(2, "a task cannot hold the path");
}
