//! Ten minutes of mixed writers, git, kills and a disk that fills. No accepted version may be lost, and the guard's
//! memory and descriptors must stay flat. `docs/guarantees.md` has the command.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::*;

/// Set in the copy of this test that runs in namespaces of its own, where it can mount a small disk.
const IS_ISOLATED: &str = "STATEGUARD_SOAK_IS_ISOLATED";
const ON_THE_BRANCH: &str = r#"{"project": "another"}"#;
const MOST_GROWTH_KB: u64 = 2048;

fn number_from(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}

/// One file, with the version that it must hold whenever no write is being judged.
struct Subject {
    workspace: Workspace,
    good: String,
    writes: u64,
}

impl Subject {
    fn next_version(&mut self) -> String {
        self.writes += 1;
        numbered(self.writes)
    }

    fn put(&self, content: &str, way: u64) {
        match way % 3 {
            0 => self.workspace.write(content),
            1 => self.workspace.write_by_rename(content),
            _ => {
                self.workspace.put("../incoming", content);
                self.workspace
                    .shell(&format!("rm {FILE}; cp ../incoming {FILE}"))
                    .ok();
            }
        }
    }

    fn write_well(&mut self, way: u64) {
        self.good = self.next_version();
        self.put(&self.good, way);
        self.workspace.settles_on(&self.good);
    }

    fn write_badly(&mut self, way: u64) {
        let bad = self
            .next_version()
            .replacen("\"project\"", "\"renamed\"", 1);
        let cut_short = way.is_multiple_of(20);
        self.put(if cut_short { &bad[..40] } else { &bad }, way);
        self.workspace.holds(&self.good);
    }

    fn apply(&mut self) {
        self.writes += 1;
        self.workspace
            .run(&format!(
                "apply '{}'",
                json!({"version": format!("1.3.{}", self.writes)})
            ))
            .ok();
        self.good = numbered(self.writes);
        self.workspace.settles_on(&self.good);
    }

    /// Git goes to a version that would be rejected from any other writer, and comes back.
    fn visit_a_branch(&mut self) {
        self.write_well(0);
        self.workspace.commit("work");
        self.workspace.git("switch -q side").ok();
        self.workspace.settles_on(ON_THE_BRANCH);
        self.workspace.git("switch -q main").ok();
        self.workspace.settles_on(&self.good);
    }

    fn write_to_a_full_store(&mut self, way: u64) {
        let filler = self.workspace.home.join("filler");
        self.good = self.next_version();
        // Pruning can make room again, so the disk is filled until the guard has tried.
        let fill = || {
            self.workspace
                .shell(&format!("cat /dev/zero >> {}", filler.display()))
        };
        fill();
        self.put(&self.good, way);
        eventually("the guard has read it", || {
            fill();
            let status = self.workspace.status().unwrap();
            let is_kept =
                self.workspace.backups(|backup| backup["current"] == true) == [self.good.as_str()];
            is_kept || status["guarded"] == false
        });
        self.workspace.write_by_rename(CARELESS);
        fs::remove_file(filler).unwrap();
        self.workspace.settles_on(&self.good);
    }

    /// Every backup that is listed is whole, and the last good version is among them.
    fn check_store(&self) {
        let damaged = self
            .workspace
            .backups(|backup: &Value| backup["damaged"] == true);
        assert_eq!(damaged, [""; 0]);
        self.workspace.settles_on(&self.good);
    }
}

fn subject(workspace: Workspace) -> Subject {
    let workspace = workspace.in_git();
    workspace.git("switch -qc side").ok();
    workspace.write(ON_THE_BRANCH);
    workspace.commit("side");
    workspace.git("switch -q main").ok();
    Subject {
        workspace,
        good: STATE.into(),
        writes: 0,
    }
}

/// The memory that the guard has allocated, in KB, and its descriptors. A look in progress has more of both, so this
/// takes the least of several readings.
fn footprint(guard: &Running) -> (u64, usize) {
    let mut least = (u64::MAX, usize::MAX);
    for _ in 0..10 {
        let descriptors = fs::read_dir(format!("/proc/{}/fd", guard.child.id()))
            .unwrap()
            .count();
        least = (
            least.0.min(process_figure(guard, "RssAnon")),
            least.1.min(descriptors),
        );
        std::thread::sleep(Duration::from_millis(200));
    }
    least
}

fn soak() {
    let length = Duration::from_secs(number_from("STATEGUARD_SOAK_SECONDS", 600));
    let mut random = number_from("STATEGUARD_SOAK_SEED", 1);
    let mut pick = |choices: u64| {
        // Knuth's linear congruential generator, whose high bits are the good ones.
        random = random
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (random >> 33) % choices
    };
    let first = Workspace::new();
    first.shell("mount -t tmpfs -o size=64m store ../home").ok();
    // One guard lives throughout, so that a leak adds up. The other is killed again and again.
    let mut subjects = [subject(first.sibling("killed")), subject(first)];
    let [mut killed, lasting] = subjects.each_ref().map(|subject| subject.workspace.watch());

    let (start, mut warm, mut steps) = (Instant::now(), None, [0; 6]);
    while start.elapsed() < length {
        let (which, way) = (pick(2) as usize, pick(60));
        let subject = &mut subjects[which];
        let step = [0, 0, 0, 0, 1, 1, 1, 1, 2, 3, 4, 5][pick(12) as usize];
        steps[step] += 1;
        match step {
            0 => subject.write_well(way),
            1 => subject.write_badly(way),
            2 => subject.apply(),
            3 => subject.visit_a_branch(),
            4 => subject.write_to_a_full_store(way),
            _ => {
                let subject = &mut subjects[0];
                let version = subject.next_version();
                if way.is_multiple_of(2) {
                    subject.good = version;
                    subject.put(&subject.good, way / 2);
                } else {
                    subject.put(CARELESS, way / 2);
                }
                std::thread::sleep(Duration::from_micros(pick(5000)));
                drop(killed);
                killed = subject.workspace.watch();
                subject.check_store();
            }
        }
        if warm.is_none() && start.elapsed() > length / 4 {
            warm = Some(footprint(&lasting));
        }
    }
    subjects.iter().for_each(Subject::check_store);
    let (warm, end) = (warm.unwrap(), footprint(&lasting));
    println!(
        "good, bad, apply, git, full disk, kill: {steps:?}; KB and descriptors: {warm:?}, then {end:?}"
    );
    assert!(end.0 <= warm.0 + MOST_GROWTH_KB && end.1 <= warm.1);
    drop((killed, lasting));
    subjects[0].workspace.shell("umount ../home").ok();
}

#[test]
#[ignore = "it takes ten minutes"]
fn nothing_is_lost_and_nothing_grows() {
    if std::env::var_os(IS_ISOLATED).is_some() {
        return soak();
    }
    let status = Command::new("unshare")
        .args(["--user", "--map-root-user", "--mount"])
        .arg(std::env::current_exe().unwrap())
        .args(["--ignored", "--nocapture", "soak::"])
        .env(IS_ISOLATED, "1")
        .status();
    assert!(status.unwrap().success());
}
