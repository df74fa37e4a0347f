//! strace kills the program, or fails a call, at every file operation in turn. The next start must heal the file,
//! with no good version lost and no rejected write forgotten.

use std::collections::HashMap;

use super::*;

const FILE_OPERATIONS: &str = "trace=open,openat,write,copy_file_range,ftruncate,fallocate,fchmod,fchown,fcntl,flock,\
                               mkdirat,linkat,renameat,renameat2,unlinkat,fsync,fdatasync";

/// `prepare` leaves `numbered(3)` as the baseline, `numbered(1)` pinned, and whatever it likes in the file.
fn at_every_operation(
    way: &str,
    line: &str,
    prepare: impl Fn(&Workspace) + Sync,
    check: impl Fn(&Workspace) -> bool + Sync,
) {
    if !needs_program("strace") {
        return;
    }
    let run = |injection: Option<String>| {
        let workspace = Workspace::new().with("STATEGUARD_RESTORE", way);
        workspace.put(
            "stateguard.toml",
            "[[file]]\npreset = 'reversa'\nkeep = { backups = 1, log_size = '3 KiB' }",
        );
        workspace.run("approve").ok();
        for (n, line) in [(1, "snapshot"), (3, "watch --once")] {
            workspace.write(numbered(n));
            workspace.run(line).ok();
        }
        prepare(&workspace);
        let mut strace = workspace.program("strace");
        strace
            .args(["-o", "../trace", "-y", "-e", FILE_OPERATIONS])
            .args(injection.iter().flat_map(|injection| ["-e", injection]));
        Run::of(
            strace.arg("stateguard").args(shlex::split(line).unwrap()),
            "",
        );
        workspace
    };
    let (traced, mut seen) = (run(None), HashMap::new());
    let mut injections = Vec::new();
    for call in traced.get("../trace").lines() {
        let name = call.split('(').next().unwrap().to_owned();
        let nth = *seen
            .entry(name.clone())
            .and_modify(|nth| *nth += 1)
            .or_insert(1);
        // Dying before a call that only reads leaves what dying after the call before it leaves.
        let changes = !(name.starts_with("open") && !call.contains("O_CREAT")
            || name == "fcntl" && !call.contains("F_WRLCK")
            || name == "flock");
        if changes && call.contains(traced.top.to_str().unwrap()) {
            injections.extend(
                ["signal=KILL", "error=ENOSPC"]
                    .map(|fault| format!("inject={name}:{fault}:when={nth}")),
            );
        }
    }
    assert!(injections.len() >= 20, "{}", traced.get("../trace"));

    let survive = |injection: &String| {
        let workspace = run(Some(injection.clone()));
        let healed = workspace.run("watch --once");
        let story = || {
            format!(
                "{way}, {injection}: {healed:?}\n{}{}",
                workspace.get("../trace"),
                workspace.run("log").out
            )
        };
        assert!(healed.code < 2 && check(&workspace), "{}", story());
        assert!(
            workspace.neighbours() == ["state.json"] && workspace.pins().contains(&numbered(1)),
            "{}",
            story()
        );
        assert_eq!(
            workspace.backups(|backup| backup["current"] == true),
            [workspace.read()],
            "{}",
            story()
        );
    };
    std::thread::scope(|scope| {
        injections
            .chunks(8)
            .for_each(|chunk| drop(scope.spawn(|| chunk.iter().for_each(survive))))
    });
}

fn has_kept(workspace: &Workspace, content: &str) -> bool {
    workspace
        .log()
        .iter()
        .any(|entry| workspace.run(&format!("show {} --raw", entry["id"])).out == content)
}

#[test]
fn during_a_restore() {
    let longer = CARELESS.replace("Ana", &"Ana".repeat(100));
    for (way, bad) in [
        ("lease", CARELESS),
        ("lease", &longer),
        ("exchange", CARELESS),
        ("rename", CARELESS),
    ] {
        at_every_operation(
            way,
            "watch --once",
            |workspace| workspace.write(bad),
            |workspace| workspace.read() == numbered(3) && has_kept(workspace, bad),
        );
    }
}

#[test]
fn during_an_acceptance_and_its_pruning() {
    at_every_operation(
        "lease",
        "watch --once",
        |workspace| workspace.write(numbered(4)),
        |workspace| workspace.read() == numbered(4),
    );
}

#[test]
fn during_the_accept_command() {
    let reject = |workspace: &Workspace| {
        workspace.write(CARELESS);
        workspace.run("watch --once").fails(1, "rejected");
    };
    let either =
        |workspace: &Workspace| [CARELESS, &numbered(3)].contains(&workspace.read().as_str());
    let both_kept = |workspace: &Workspace| {
        has_kept(workspace, CARELESS) && workspace.backups(|_| true).contains(&numbered(3))
    };
    at_every_operation("lease", "accept", reject, |workspace| {
        either(workspace) && both_kept(workspace)
    });
}
