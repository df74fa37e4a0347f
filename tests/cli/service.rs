//! The service's definitions and its log, and a stand-in for schtasks.

use std::{env::consts::EXE_SUFFIX, fs};

use crate::workspace::*;

#[test]
fn the_shipped_units_are_what_service_print_gives() {
    for (format, shipped) in [
        ("systemd", include_str!("../../systemd/stateguard.service")),
        (
            "systemd-template",
            include_str!("../../systemd/stateguard@.service"),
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
    let logs = || -> Vec<String> {
        let entries = fs::read_dir(workspace.top.join("logs")).unwrap();
        let files = entries.map(|entry| entry.unwrap().path());
        let logs = files.filter(|file| file.extension().unwrap() == "log");
        logs.map(|log| fs::read_to_string(log).unwrap()).collect()
    };
    let timed_line = regex::Regex::new(r"\d\d:\d\d:\d\d\S*Z .*rejected #2").unwrap();
    eventually("it is logged", || timed_line.is_match(&logs().concat()));
    assert_eq!(logs().len(), 7);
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
    let workspace = Workspace::empty().with_task_scheduler();
    let home = workspace.top.join("R&D é");
    let workspace = workspace
        .with("STATEGUARD_HOME", home.to_str().unwrap())
        .with("USERDOMAIN", "R&D")
        .with("USERNAME", "ana");
    workspace.run("service install").ok();
    workspace.run("service install").ok();

    let bytes = fs::read(workspace.top.join("task")).unwrap();
    assert_eq!(bytes[..2], [0xff, 0xfe]);
    let task = elements(&encoding_rs::UTF_16LE.decode(&bytes).0);
    let copy = home.join("program-copy").join("stateguard");
    let program = format!("\"{}{EXE_SUFFIX}\"", copy.display());
    let arguments = format!(
        r#"daemon --log-folder "{}" --home "{}""#,
        home.join("logs").display(),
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
        workspace.task_scheduler_calls(),
        ["/Create", "/Run", "/Create", "/Run", "/End", "/Delete"]
    );
    workspace
        .run("service print --program 'C:/%TEMP%/stateguard.exe'")
        .fails(2, "a task cannot hold the path");
}
