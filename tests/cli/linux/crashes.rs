//! strace kills the program, or fails a call, at every file operation in turn. The next start must heal the file,
//! with no good version lost and no rejected write forgotten.

use std::collections::{BTreeMap, HashMap};

use super::*;
use crate::{
    formats::{SAMPLES, STRICT, each},
    project::{
        CART,
        going_back::{now, tree},
        shop,
    },
};

const FILE_OPERATIONS: &str = "trace=open,openat,write,copy_file_range,ftruncate,fallocate,fchmod,fchown,fcntl,flock,\
                               mkdirat,linkat,renameat,renameat2,unlinkat,fsync,fdatasync";

/// The words that run a program under strace, with this fault.
fn strace(fault: Option<&str>) -> String {
    let fault = fault.map_or(String::new(), |fault| format!("-e {fault}"));
    format!("strace -o ../trace -y -e {FILE_OPERATIONS} {fault}")
}

/// Calls `run` with no fault, to see which operations there are, and then with each fault in turn. `run` is given the
/// words to put before the program. `has_survived` is asked after one more look at the file.
fn with_every_fault(
    fewest: usize,
    run: impl Fn(&str) -> Workspace + Sync,
    has_survived: impl Fn(&Workspace) -> bool + Sync,
) {
    if !needs_program("strace") {
        return;
    }
    let (traced, mut seen) = (run(&strace(None)), HashMap::new());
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
    assert!(injections.len() >= fewest, "{}", traced.get("../trace"));

    let survive = |injection: &String| {
        let workspace = run(&strace(Some(injection)));
        let healed = workspace.run("watch --once");
        assert!(
            healed.code < 2 && has_survived(&workspace),
            "{:?}, {injection}: {healed:?}\n{}{}",
            workspace.environment,
            workspace.get("../trace"),
            workspace.run("log").out
        );
    };
    std::thread::scope(|scope| {
        injections
            .chunks(8)
            .for_each(|chunk| drop(scope.spawn(|| chunk.iter().for_each(survive))))
    });
}

/// `prepare` leaves `numbered(3)` as the baseline, `numbered(1)` pinned, and whatever it likes in the file.
fn at_every_operation(
    way: &str,
    line: &str,
    prepare: impl Fn(&Workspace) + Sync,
    check: impl Fn(&Workspace) -> bool + Sync,
) {
    let run = |strace: &str| {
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
        workspace.shell(&format!("{strace} stateguard {line}"));
        workspace
    };
    with_every_fault(20, run, |workspace| {
        check(workspace)
            && workspace.neighbours() == ["state.json"]
            && workspace.pins().contains(&numbered(1))
            && is_baseline(workspace, &workspace.read())
    });
}

fn is_baseline(workspace: &Workspace, content: &str) -> bool {
    workspace.backups(|backup| backup["current"] == true) == [content]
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

#[test]
fn during_a_repair() {
    let bad = numbered(3).replacen("\"project\"", "\"renamed\"", 1);
    for way in WAYS {
        at_every_operation(
            way,
            "watch --once --repair",
            |workspace| workspace.write(&bad),
            // The look after the fault does not repair, so the new work may be only in the store.
            |workspace| {
                let mut value = workspace.value();
                value.as_object_mut().unwrap().shift_remove("renamed");
                value == serde_json::from_str::<serde_json::Value>(&numbered(3)).unwrap()
                    && has_kept(workspace, &bad)
            },
        );
    }
}

/// The bad write is the longer one, so that a restore which stops half-way leaves its tail behind.
#[test]
fn during_a_restore_in_each_format() {
    each(|sample| {
        let bad = sample.text.replacen(sample.part, "", 1) + &"\n".repeat(100);
        let run = |strace: &str| {
            let workspace = sample.known(STRICT);
            workspace.put(sample.name, &bad);
            workspace.shell(&format!("{strace} stateguard watch --once"));
            workspace
        };
        with_every_fault(10, run, |workspace| {
            workspace.get(sample.name) == sample.text
                && is_baseline(workspace, sample.text)
                && has_kept(workspace, &bad)
        });
    });
}

#[test]
fn during_a_merge_by_the_driver() {
    // One format that is edited as JSON, and one that is not.
    for sample in [&SAMPLES[4], &SAMPLES[0]] {
        let run = |strace: &str| {
            let workspace = sample.known("").in_git();
            workspace.run("merge-driver install").ok();
            let driver = workspace.git("config merge.stateguard.driver").ok();
            let traced = driver
                .trim()
                .replacen("then ", &format!("then {strace} "), 1);
            let traced = format!("merge.stateguard.driver={traced}");
            for (switch, change) in [("-c side", sample.theirs), ("main", sample.ours)] {
                workspace.git(&format!("switch -q {switch}")).ok();
                workspace.put(sample.name, sample.with(&[change]));
                workspace.commit("change");
            }
            workspace.run("watch --once").ok();
            workspace.git(&format!(
                "-c {} merge side",
                shlex::try_quote(&traced).unwrap()
            ));
            workspace
        };
        let merged = sample.with(&[sample.ours, sample.theirs]);
        with_every_fault(4, run, |workspace| {
            let has_merged = workspace.git("merge-base --is-ancestor side HEAD").code == 0;
            if !has_merged {
                if workspace.get(sample.name) != sample.with(&[sample.ours]) {
                    return false;
                }
                workspace.git("reset -q --hard").ok();
                workspace.git("merge side").ok();
            }
            workspace.get(sample.name) == merged
        });
    }
}

#[test]
fn a_restore_to_a_time_that_is_cut_short_can_be_finished_or_undone() {
    let run = |prefix: &str| {
        let shop = shop();
        let (then, time) = (tree(&shop), now());
        shop.tick(CART, "T001");
        shop.delete("specs/002-search");
        let later = tree(&shop);
        shop.shell(&format!("{prefix} stateguard restore --at {time}"));
        let status = shop.run("status").out;
        if !status.contains("has not finished") {
            assert!(
                tree(&shop) == then || tree(&shop) == later,
                "{prefix}: {status}"
            );
            return shop;
        }
        // About half are finished before they are undone.
        if prefix.len().is_multiple_of(2) {
            shop.follow(&status, "--at").ok();
            assert_eq!(tree(&shop), then, "{prefix}");
        }
        shop.follow(&status, "--undo").ok();
        let files = |tree: BTreeMap<_, Option<String>>| {
            Vec::from_iter(tree.into_iter().filter(|(_, text)| text.is_some()))
        };
        assert_eq!(files(tree(&shop)), files(later), "{prefix}");
        assert!(shop.run("status").out.contains("002-search"), "{prefix}");
        shop
    };
    with_every_fault(40, run, |shop| {
        !shop.run("status").out.contains("has not finished")
    });
}
