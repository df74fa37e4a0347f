//! Seeded sequences of git commands and writes under a running guard. The same sequence in a twin
//! with no guard, and without the bad writes, says what the file must hold.

use proptest::{
    prelude::*,
    strategy::ValueTree,
    test_runner::{RngAlgorithm, TestRng, TestRunner},
};
use serde_json::{Value, json};

use crate::workspace::*;

const COMMANDS: [&str; 20] = [
    "commit -qam work",
    "commit -qam work",
    "commit -qa --amend -m again",
    "add -A",
    "status",
    "switch -q main",
    "switch -qf side",
    "switch -q --detach HEAD~",
    "checkout -- .",
    "checkout side -- .",
    "restore --source HEAD~ .",
    "reset -q HEAD~",
    "reset -q --soft HEAD~",
    "reset -q --hard HEAD~",
    "stash -q",
    "stash pop -q",
    "merge -q side",
    "rebase -q side",
    "revert -n HEAD",
    "cherry-pick side",
];

#[derive(Debug, Clone)]
enum Step {
    Git(&'static str),
    Write {
        is_valid: bool,
        by_rename: bool,
        slot: usize,
    },
}

fn sequence(seed: u8) -> Vec<Step> {
    let write = (any::<(bool, bool)>(), 0..3_usize);
    let step = prop_oneof![
        3 => prop::sample::select(&COMMANDS[..]).prop_map(Step::Git),
        2 => write.prop_map(|((is_valid, by_rename), slot)| Step::Write { is_valid, by_rename, slot }),
    ];
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut runner = TestRunner::new_with_rng(ProptestConfig::default(), random);
    prop::collection::vec(step, 14)
        .new_tree(&mut runner)
        .unwrap()
        .current()
}

/// The file with one more field in this slot.
fn grown(workspace: &Workspace, slot: usize, name: &str) -> Value {
    let mut value = workspace.value();
    value["slots"][slot][name] = json!(1);
    value
}

pub fn repository() -> Workspace {
    // With fixed dates, the twins have the same commits, and so the same conflict markers.
    let date = "1700000000 +0000";
    let workspace = Workspace::empty()
        .with("GIT_AUTHOR_DATE", date)
        .with("GIT_COMMITTER_DATE", date);
    let slot = json!({"a": 1, "b": 2, "c": 3});
    workspace.write(format!(
        "{:#}",
        json!({"name": "shop", "slots": [slot, slot, slot]})
    ));
    let workspace = workspace.in_git();
    for (line, slot, name) in [
        ("status", 0, "first"),
        ("switch -qc side", 1, "side"),
        ("switch -q main", 2, "main"),
    ] {
        workspace.git(line).ok();
        workspace.write(format!("{:#}", grown(&workspace, slot, name)));
        workspace.commit(name);
    }
    workspace
}

fn run(seed: u8) {
    let (real, twin, steps) = (repository(), repository(), sequence(seed));
    let _guard = real.watch();
    let last = Step::Write {
        is_valid: false,
        by_rename: false,
        slot: 0,
    };
    for (number, step) in steps.iter().chain([&last]).enumerate() {
        println!("seed {seed}: {step:?}");
        match *step {
            // Git's commands follow each other, and the next write follows them, with no pause.
            Step::Git(line) => {
                twin.git(line);
                let is_conflict = !twin.git("ls-files --unmerged").ok().is_empty();
                let cleanup = ["rebase --abort", "reset -q --hard"];
                let cleanup = cleanup.iter().filter(|_| is_conflict);
                cleanup.clone().for_each(|line| _ = twin.git(line));
                [line]
                    .iter()
                    .chain(cleanup)
                    .for_each(|line| _ = real.git(line));
            }
            Step::Write {
                is_valid,
                by_rename,
                slot,
            } => {
                let mut value = grown(&twin, slot, &format!("step{number}"));
                if is_valid {
                    twin.write(format!("{value:#}"));
                } else {
                    value.as_object_mut().unwrap().remove("name");
                }
                if by_rename {
                    real.write_by_rename(&format!("{value:#}"));
                } else {
                    real.write(format!("{value:#}"));
                }
                real.settles_on(&twin.read());
            }
        }
    }
}

#[test]
fn gits_results_and_valid_writes_stand_and_bad_writes_do_not() {
    std::thread::scope(|scope| {
        for first in [0, 4] {
            scope.spawn(move || (first..first + 4).for_each(run));
        }
    });
}
