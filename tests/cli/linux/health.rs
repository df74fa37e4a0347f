//! "Guarded" is said only while it is true: with a full store, a guard that is stopped or hangs, writers that
//! cannot be seen, and another user's guard.

use std::time::{Duration, Instant};

use super::*;

/// Runs `script` with a baseline in a store whose disk then has neither a block nor an inode left. `free` makes room.
/// `../valid.json` is a valid write, and `hook` prints what an agent is told after a command.
fn with_full_store(workspace: &Workspace, before: &str, script: &str) -> Option<String> {
    workspace.put("../valid.json", numbered(1));
    let payload = serde_json::json!({
        "hook_event_name": "PostToolUse", "session_id": "one", "cwd": workspace.root, "tool_name": "Bash", "tool_input": {},
    });
    workspace.put("../payload.json", payload.to_string());
    let script = format!(
        "export F={FILE}; hook() {{ stateguard hook claude < ../payload.json; }}; free() {{ rm ../home/filler*; }}
        mount -t tmpfs -o size=256k,nr_inodes=64 full ../home; stateguard watch --once > /dev/null; {before}
        ! cat /dev/zero > ../home/filler; ! touch $(seq -f ../home/filler%g 64) 2> /dev/null
        {script}"
    );
    isolated(workspace, &script).map(Run::ok)
}

const START_GUARD: &str = "stateguard add > /dev/null; stateguard daemon 2> ../log & guard=$!
    wait_for 'stateguard status'; wait_for 'test -e ../home/files/*/kept.json'";

#[test]
fn a_full_store_is_reported_and_the_valid_write_is_what_comes_back() {
    let Some((workspace, _bus, monitor)) = desktop::with_desktop() else {
        return;
    };
    let script = "cp ../valid.json $F; wait_for 'stateguard status | grep \"No space left\"'
        stateguard status --json || echo exit $?
        wait_for 'test -e ../notified'
        cp ../careless.json $F; sleep 1.5; free
        wait_for 'cmp ../valid.json $F'; wait_for 'stateguard status'";
    std::thread::scope(|scope| {
        let run = scope.spawn(|| with_full_store(&workspace, START_GUARD, script));
        eventually("the desktop is told", || {
            run.is_finished() || monitor.log().contains("stateguard cannot guard 1 file")
        });
        workspace.put("../notified", "");
        if let Some(said) = run.join().unwrap() {
            assert!(
                said.contains("\"guarded\":false") || said.contains("\"guarded\": false"),
                "{said}"
            );
            assert!(said.ends_with("exit 1\n"), "{said}");
            monitor.says("No space left");
        }
    });
}

/// The valid write is gone, so the bad one that was made from it is all there is of its work.
const NOT_UNDONE: &str = "cp ../careless.json $F; free; stateguard watch --once
    cmp ../careless.json $F; stateguard backups | grep -q '#1 .*pin'
    echo {} > $F; ! stateguard watch --once > /dev/null; cmp ../careless.json $F";

#[test]
fn a_write_that_a_full_store_missed_is_not_undone_after_a_restart() {
    // The bad write that comes first cannot be kept either.
    let script = format!(
        "echo {{}} > $F; wait_for 'stateguard status | grep \"No space left\"'
        cp ../valid.json $F; wait_for 'test -s ../home/files/*/lock'; kill -9 $guard
        wait_for 'stateguard status | grep \"a valid write could not be backed up\"'
        {NOT_UNDONE}"
    );
    if let Some(said) = with_full_store(&Workspace::new(), START_GUARD, &script) {
        assert!(
            said.starts_with("observed #2") && said.contains("it was not undone"),
            "{said}"
        );
    }
}

#[test]
fn with_only_hooks_a_full_store_is_told_and_nothing_is_undone() {
    let script = format!("cp ../valid.json $F; hook; {NOT_UNDONE}");
    if let Some(said) = with_full_store(&Workspace::new(), "", &script) {
        for words in [
            "stateguard cannot guard .reversa/state.json",
            "No space left",
            "observed #2",
        ] {
            assert!(said.contains(words), "{words}: {said}");
        }
    }
}

#[test]
fn with_a_full_store_the_only_copy_is_briefed_and_a_bad_edit_of_it_is_denied() {
    let workspace = Workspace::new();
    let payload = serde_json::json!({
        "hook_event_name": "PreToolUse", "session_id": "one", "cwd": workspace.root, "tool_name": "Write",
        "tool_input": {"file_path": workspace.path(FILE), "content": CARELESS},
    });
    workspace.put("../edit.json", payload.to_string());
    let script = "sed s/shop/kiln/ ../valid.json > $F; stateguard brief; stateguard hook claude < ../edit.json";
    if let Some(said) = with_full_store(&workspace, "", script) {
        for words in [
            "has no backup yet",
            "Project: \"kiln\"",
            "\"permissionDecision\":\"deny\"",
        ] {
            assert!(said.contains(words), "{words}: {said}");
        }
    }
}

fn standby(workspace: &Workspace) -> Running {
    let standby = workspace.start("watch");
    standby.says("standing by");
    standby
}

/// A guard that is stopped while it holds the store's lock cannot be taken over.
fn stop_between_looks(workspace: &Workspace, guard: &Running) {
    let _store_lock = workspace.lock_store();
    pause(guard);
}

#[test]
fn a_stopped_guard_is_reported_and_a_standby_takes_over() {
    let workspace = Workspace::new();
    let first = workspace.watch();
    pause(&first);
    eventually("it is not guarded", || {
        workspace.status().unwrap()["guarded"] == false
    });
    workspace.run("status").fails(1, "the guard is stopped");
    workspace
        .run("status --json --all")
        .fails(1, "the guard is stopped");
    first.signal("CONT");
    workspace.is_guarded_by(&first);

    let second = standby(&workspace);
    stop_between_looks(&workspace, &first);
    workspace.is_guarded_by(&second);
    workspace.undoes(CARELESS);
    first.signal("CONT");
    first.says("standing by");
    workspace.is_guarded_by(&second);
}

#[test]
fn a_hung_guard_is_reported_and_a_standby_takes_over() {
    if !needs("root, to trace a running process", is_root()) || !needs_program("strace") {
        return;
    }
    let workspace = Workspace::new();
    let first = workspace.watch();
    workspace.is_idle();
    let hang = format!(
        "-f -e trace=flock -e inject=flock:delay_enter=600s -p {}",
        first.child.id()
    );
    let tracer = workspace.spawn(workspace.program("strace").args(hang.split(' ')));
    tracer.says("attached");
    workspace.write(CARELESS);
    eventually("it is not guarded", || {
        workspace.status().unwrap()["guarded"] == false
    });
    workspace
        .run("status")
        .fails(1, "has left a write unjudged");

    let second = workspace.start("watch");
    second.says("taking over");
    workspace.holds(STATE);
    workspace.is_guarded_by(&second);
}

#[test]
fn a_guard_that_waits_or_leaves_a_write_alone_is_not_taken_for_hung() {
    let suspended = Workspace::new();
    let _guard = suspended.watch();
    suspended.run("suspend").ok();
    suspended.write("{");
    suspended.logs("tolerated");
    suspended.run("snapshot").ok();

    let workspace = Workspace::new();
    let first = workspace.watch();
    let second = standby(&workspace);
    let writer = fs::File::create(workspace.path(FILE)).unwrap();
    std::thread::sleep(Duration::from_secs(12));
    workspace.run("status").fails(1, "open for writing");
    assert!(!second.log().contains("taking over"));
    suspended.run("status").ok();
    drop(writer);
    workspace.holds(STATE);
    workspace.is_guarded_by(&first);
}

#[test]
fn an_idle_guard_is_not_woken_by_a_standby_or_by_status() {
    let workspace = Workspace::new();
    let guard = workspace.watch();
    let _standby = standby(&workspace);
    let switches = || -> Vec<String> {
        thread_statuses(&guard)
            .map(Result::unwrap)
            .map(|status| status.split_once("voluntary_ctxt").unwrap().1.to_owned())
            .collect()
    };
    eventually("it sleeps through a second", || {
        let before = switches();
        workspace.run("status").ok();
        std::thread::sleep(Duration::from_secs(1));
        switches() == before
    });
}

#[test]
fn ctrl_z_waits_until_the_lease_and_the_lock_are_released() {
    if !needs_program("strace") {
        return;
    }
    let workspace = Workspace::known();
    // A restore shortens a longer file while it holds both.
    let line =
        "-f -e trace=ftruncate -e inject=ftruncate:signal=TSTP -o ../trace stateguard watch --once";
    workspace.write(format!("{{}}{:1000}", ""));
    let mut traced = workspace.spawn(workspace.program("strace").args(line.split(' ')));
    eventually("it has stopped", || {
        workspace.get("../trace").contains("stopped by SIG")
    });

    let lock = fs::File::open(workspace.store().join("lock"))
        .unwrap()
        .try_lock()
        .is_ok();
    let read = workspace.shell(&format!("timeout 5 cat {FILE}")).out;
    let trace = workspace.get("../trace");
    workspace
        .shell(&format!("kill -CONT {}", trace.split(' ').next().unwrap()))
        .ok();
    assert_eq!((lock, read.as_str()), (true, STATE));
    assert_eq!(traced.child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_writer_behind_a_mount_gets_four_seconds_and_cannot_mix_with_the_restore() {
    let has_fuse = fs::File::options().write(true).open("/dev/fuse").is_ok();
    if !needs("/dev/fuse", has_fuse) || !needs_program("bindfs") {
        return;
    }
    let workspace = Workspace::new();
    workspace.put("../valid.json", numbered(1));
    let script = format!(
        "F=$PWD/{FILE}; mkdir ../mount; bindfs . ../mount; cd ../mount
        stateguard watch 2> ../log & wait_for 'stateguard status'
        {{ head -c 40 ../valid.json; sleep 3; tail -c +41 ../valid.json; }} > $F
        wait_for 'grep accepted ../log'; cmp ../valid.json $F; ! grep rejected ../log || exit 1
        exec 3> $F; printf '{{\"late\": ' >&3
        wait_for 'grep rejected ../log'; echo 1 >&3; exec 3>&-
        cmp ../valid.json $F"
    );
    let start = Instant::now();
    if let Some(run) = isolated(&workspace, &script) {
        run.ok();
        assert!(start.elapsed() > Duration::from_secs(3 + 4));
    }
}

#[test]
fn two_users_guards_on_an_unshared_file_point_to_sharing() {
    if !needs_root() {
        return;
    }
    let workspace = Workspace::new();
    workspace.shell("chown -R 4001:4100 .; chmod -R g+w .").ok();
    let [ana, bia] = [4001, 4002].map(|user| workspace.as_user(user, 4100));
    let first = ana.watch();
    ana.run("status").ok();
    let second = bia.watch();
    second.says("add --shared");
    for user in [&ana, &bia] {
        user.run("status").fails(1, "another user's guard");
    }

    drop(second);
    ana.run("add --shared").ok();
    bia.is_guarded_by(&first);
    let _standby = standby(&bia);
    for user in [&ana, &bia] {
        user.is_guarded_by(&first);
        eventually("all is well", || user.run("status").code == 0);
    }
}

#[test]
fn many_workspaces_that_hang_when_they_are_added_hold_up_no_other() {
    if !needs_program("strace") {
        return;
    }
    let healthy = Workspace::new();
    let hung = ["a", "b", "c", "d", "e", "f"].map(|name| healthy.sibling(&format!("hung/{name}")));
    let daemon = healthy.start("daemon");
    daemon.says("guarding 0 workspaces");
    // Each worker asks which file system its workspace is on, and here gets no answer.
    let mut strace = healthy.program("strace");
    strace.args("-f -o ../trace -e trace=statfs -e inject=statfs:delay_enter=600s".split(' '));
    for workspace in &hung {
        strace.arg("-P").arg(&workspace.root);
    }
    let tracer = healthy.spawn(strace.arg(format!("-p{}", daemon.child.id())));
    tracer.says("attached");
    let _adding =
        healthy.start("add ../hung/a ../hung/b ../hung/c ../hung/d ../hung/e ../hung/f .");

    healthy.is_guarded_by(&daemon);
    healthy.undoes(CARELESS);
    assert!(
        hung.iter()
            .all(|workspace| workspace.run("status").code == 1)
    );
    drop(tracer);
    hung.iter()
        .for_each(|workspace| workspace.is_guarded_by(&daemon));
}
