//! Full disks, failed reads, lost events and limits.

use super::*;

#[test]
fn a_full_disk_tears_nothing_and_the_guard_carries_on() {
    // A good version of several pages cannot be put back while the file's disk is full, and no write can be kept
    // while the store's is.
    for full in [".reversa", "../home"] {
        let script = format!(
            "head -c 20000 /dev/zero | tr '\\0' ' ' >> ../good.json
            mount -t tmpfs -o size=256k full {full}; cp ../good.json .reversa/state.json
            stateguard watch 2> ../log & guard=$!; wait_for 'stateguard status'
            kill -STOP $guard; cp ../careless.json .reversa/state.json; ! cat /dev/zero > {full}/filler; kill -CONT $guard
            wait_for 'grep \"No space left.*free some space\" ../log'
            cmp ../careless.json .reversa/state.json
            rm {full}/filler
            wait_for 'cmp ../good.json .reversa/state.json'; wait_for 'stateguard status'
            stateguard log --rejected --json"
        );
        if let Some(run) = isolated(&Workspace::new(), &script) {
            assert!(
                run.code == 0 && run.json()["outcome"] == "restored" && run.json()["repeats"] == 1,
                "{run:?}"
            );
        }
    }
}

#[test]
fn a_write_whose_event_was_lost_to_an_overflow_is_undone() {
    let queue: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events")
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    let workspace = Workspace::new();
    let guard = workspace.watch();
    pause(&guard);
    (0..queue).for_each(|n| {
        drop(fs::File::create(
            workspace.path(&format!(".reversa/noise-{}", n % 2)),
        ))
    });
    workspace.write(CARELESS);
    guard.signal("CONT");
    workspace.holds(STATE);
}

#[test]
fn at_the_limit_on_watches_or_instances_the_guard_says_so_and_polls() {
    for limit in [
        "1 > /proc/sys/user/max_inotify_watches",
        "0 > /proc/sys/user/max_inotify_instances",
    ] {
        let script = format!(
            "echo {limit}; stateguard watch & wait_for 'stateguard status'
            cp ../careless.json .reversa/state.json; wait_for 'cmp ../good.json .reversa/state.json'
            stateguard status"
        );
        isolated(&Workspace::new(), &script)
            .into_iter()
            .for_each(|run| run.fails(0, "polling because"));
    }
}

#[test]
fn four_gibibytes_are_refused_in_little_memory() {
    let workspace = Workspace::new();
    let guard = workspace.watch();
    fs::File::create(workspace.path("huge"))
        .unwrap()
        .set_len(4 << 30)
        .unwrap();
    workspace
        .shell("ulimit -d 100000; stateguard check .reversa/state.json huge")
        .fails(1, "too-large");
    fs::rename(workspace.path("huge"), workspace.path(FILE)).unwrap();
    eventually("it is restored", || {
        workspace.path(FILE).metadata().unwrap().len() == STATE.len() as u64
    });
    guard.says("too-large");
    assert!(process_figure(&guard, "VmHWM") < 100_000);
    assert!(
        workspace.log()[1]["note"]
            .as_str()
            .unwrap()
            .contains("the first 64 MiB are kept")
    );
}

#[test]
fn a_read_of_the_store_that_fails_once_makes_it_forget_nothing() {
    if !needs_program("strace") {
        return;
    }
    let workspace = Workspace::known();
    workspace.run("snapshot -m first").ok();
    for version in [
        numbered(1),
        state(serde_json::json!({ "phase": null, "work": "new" })),
    ] {
        workspace.write(version);
        workspace.run("watch --once");
    }
    let remembered = || {
        let missing = workspace.run("status --json").json()["missing"].take();
        (workspace.run("backups --json").json(), missing)
    };
    let before = remembered();
    assert_eq!(before.0[0]["note"], "first");
    assert_eq!(before.1[0]["items"][0]["path"], "/work");

    for (name, call) in [
        ("good", "getdents64"),
        ("rejected", "getdents64"),
        ("kept.json", "read"),
        ("losses.json", "read"),
        ("journal.jsonl", "read"),
    ] {
        let mut has_reported = false;
        for nth in 1.. {
            let mut strace = workspace.program("strace");
            strace.args(["-f", "-P"]).arg(workspace.store().join(name));
            strace.arg(format!("--inject={call}:error=EIO:when={nth}"));
            let run = Run::of(strace.arg(binary()).args(["watch", "--once"]), "");
            if !run.err.contains("INJECTED") {
                break;
            }
            has_reported |= run.code == 2;
            assert_eq!(remembered(), before, "read {nth} of {name}");
        }
        assert!(has_reported, "{name}");
    }
}
