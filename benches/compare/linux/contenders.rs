//! The guards that are measured, each running in a workspace of its own.

use std::{fs, io::Write, os::unix::process::CommandExt, process::Command, time::Duration};

use rustix::{
    fs::inotify::WatchFlags,
    process::{Pid, Signal, kill_process_group},
};

use super::{
    samples::{Sample, good_state},
    stopwatch::{Events, Stopwatch, Writer},
    workspace::*,
};

const REPAIR: &str = "preset = 'reversa'\non_violation = 'repair'";
const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/compare/peers");

/// The least that any guard must do: hear of a write and write the good bytes back, unjudged.
pub fn floor() -> ! {
    let (good, events) = (
        fs::read("good.json").unwrap(),
        Events::of(
            FILE.as_ref(),
            WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO,
        ),
    );
    loop {
        if events.wait(3600) && events.drain() > 0 {
            let mut file = fs::OpenOptions::new().write(true).open(FILE).unwrap();
            file.write_all(&good)
                .and_then(|()| file.set_len(good.len() as u64))
                .unwrap();
            drop(file);
            events.drain();
        }
    }
}

pub struct Contender {
    pub name: &'static str,
    pub workspace: Workspace,
    pub stopwatch: Stopwatch,
    sample: Sample,
    pub process: Running,
}

impl Contender {
    /// Returns once it has restored a write.
    fn start(
        name: &'static str,
        workspace: Workspace,
        sample: Sample,
        command: impl FnOnce(&Workspace) -> Command,
    ) -> Self {
        workspace.put(sample.file, &sample.good);
        workspace.put("good.json", &sample.good);
        let process = workspace.spawn(command(&workspace).process_group(0));
        if name.starts_with("stateguard") {
            workspace.is_guarded_by(&process);
        }
        let stopwatch = Stopwatch::new(&workspace, sample.file);
        eventually(name, || {
            workspace.put(sample.file, &sample.good);
            std::thread::sleep(Duration::from_secs(1));
            let bad = (sample.bad)(&sample.good, 0);
            stopwatch.time(Writer::InPlace, &bad, 10).is_some()
        });
        Self {
            name,
            workspace,
            stopwatch,
            sample,
            process,
        }
    }

    pub fn stateguard(sample: Sample) -> Self {
        Self::start(
            "stateguard",
            Workspace::new().in_git(),
            sample,
            |workspace| workspace.command("watch"),
        )
    }

    /// `keys` go in the sample's `[[file]]` table.
    pub fn configured(name: &'static str, keys: &str, sample: Sample, command: &str) -> Self {
        let workspace = Workspace::empty();
        let table = format!("[[file]]\npath = '{}'\n{keys}", sample.file);
        workspace.put("stateguard.toml", table);
        workspace.run("approve").ok();
        Self::start(name, workspace, sample, |workspace| {
            workspace.command(command)
        })
    }

    /// A daemon that guards this many more workspaces.
    pub fn daemon(name: &'static str, workspace: Workspace, others: usize) -> Self {
        let good = good_state();
        Self::start(name, workspace, Sample::state(good.clone()), |workspace| {
            for n in 0..others {
                workspace.sibling(&format!("many/{n}")).write(&good);
            }
            workspace.shell("stateguard add . ../many/*").ok();
            workspace.command("daemon")
        })
    }

    /// Makes the bad write of this round, and waits until it is undone.
    pub fn time(&self, writer: Writer, round: usize) -> Duration {
        let bad = (self.sample.bad)(&self.sample.good, round);
        self.stopwatch.time(writer, &bad, 20).expect(self.name)
    }

    pub fn assert_mended(&self, round: usize) {
        let Sample {
            file, good, mended, ..
        } = &self.sample;
        let is_mended = self.workspace.get(file) == mended(good, round);
        assert!(is_mended, "{} did not mend the file", self.name);
    }
}

impl Drop for Contender {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.process.child), Signal::KILL).ok();
    }
}

/// The floor, then stateguard in several settings, then the peers.
pub fn all() -> Vec<Contender> {
    let state = || Sample::state(good_state());
    let script = |name, script: String| {
        Contender::start(name, Workspace::new(), state(), |workspace| {
            let mut shell = workspace.program("sh");
            shell
                .args(["-c", &script])
                .env("PEERS", PEERS)
                .env("BENCH", std::env::current_exe().unwrap());
            shell
        })
    };
    let watchman = "watchman --no-pretty -U $PWD/../socket";
    let trigger = r#"["trigger", "'$PWD'", {"name": "guard", "expression": ["name", "state.json"], "command": ["sh", "'$PEERS'/judge.sh"]}]"#;
    vec![
        script("floor", "exec \"$BENCH\" floor".into()),
        Contender::stateguard(state()),
        Contender::configured("stateguard, repairing", REPAIR, Sample::state_with_addition(), "watch"),
        Contender::configured("stateguard, Markdown", "levels = { task-removed = 'reject' }", Sample::plan(), "watch"),
        Contender::daemon("stateguard, 1,000 workspaces", Workspace::new(), 999),
        script("Python watchdog, jsonpatch", "exec python3 \"$PEERS/guard.py\"".into()),
        script("inotifywait, jq", "inotifywait -qm -e close_write,moved_to --include state.json .reversa | while read -r _; do sh \"$PEERS/judge.sh\"; done".into()),
        script("watchexec, jq", "exec watchexec -q -w .reversa -e json -d 0ms --on-busy-update queue --fs-events create,rename,modify --shell none -- sh \"$PEERS/judge.sh\"".into()),
        script(
            "Watchman trigger, jq",
            format!("(sleep 1; {watchman} --no-spawn watch $PWD; echo '{trigger}' | {watchman} --no-spawn -j) & exec {watchman} -f -n --pidfile $PWD/../pid -o $PWD/../log"),
        ),
    ]
}
