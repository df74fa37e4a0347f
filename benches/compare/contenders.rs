//! The guards that are measured, each running in a workspace of its own.

use std::{fs, io::Write, os::unix::process::CommandExt, process::Command};

use rustix::{
    fs::inotify::WatchFlags,
    process::{Pid, Signal, kill_process_group},
};
use serde_json::{Value, json};

use crate::{
    stopwatch::{Events, Stopwatch, Writer},
    workspace::*,
};

const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/compare/peers");

/// A state file of 9 KB, shaped like a real one.
pub fn good() -> String {
    let files = |agent: usize| {
        (0..12)
            .map(|n| format!("_reversa_sdd/module-{agent}/document-{n}.md"))
            .collect::<Vec<_>>()
    };
    let checkpoint = |agent| {
        (
            format!("agent-{agent}"),
            json!({"completed_at": "2026-04-26T10:30:00Z", "units": agent, "files": files(agent)}),
        )
    };
    state(json!({"checkpoints": (0..13).map(checkpoint).collect::<Value>()}))
}

/// It loses a field, and differs for each `n`, so that the guard has new bytes to keep each time.
pub fn bad(good: &str, n: usize) -> String {
    good.replacen("\"user_name\"", &format!("\"user_{n:04}\""), 1)
}

/// The least that any guard must do: hear of a write and write the good bytes back, unjudged.
/// One that `keeps` first saves the write to a new file and logs a line, as stateguard promises to.
pub fn floor(keeps: bool) -> ! {
    let (good, events) = (
        fs::read(FILE).unwrap(),
        Events::of(
            ".reversa".as_ref(),
            WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO,
        ),
    );
    let (mut log, mut kept) = (fs::File::create("log").unwrap(), 0);
    loop {
        if events.wait(3600) && events.drain() > 0 {
            if keeps {
                kept += 1;
                fs::write(format!("kept-{kept}"), fs::read(FILE).unwrap()).unwrap();
                log.write_all(b"kept\n").unwrap();
            }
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
    pub process: Running,
}

impl Contender {
    /// Returns once it has restored a write.
    pub fn start(
        name: &'static str,
        workspace: Workspace,
        good: &str,
        command: impl FnOnce(&Workspace) -> Command,
    ) -> Self {
        workspace.write(good);
        workspace.put("good.json", good);
        let process = workspace.spawn(command(&workspace).process_group(0));
        let contender = Self {
            name,
            stopwatch: Stopwatch::new(&workspace),
            workspace,
            process,
        };
        if name.starts_with("stateguard") {
            contender.workspace.is_guarded_by(&contender.process);
        }
        eventually(name, || {
            contender.workspace.write(good);
            std::thread::sleep(std::time::Duration::from_secs(1));
            contender
                .stopwatch
                .time(&contender.workspace, Writer::InPlace, &bad(good, 0), 10)
                .is_some()
        });
        contender
    }

    pub fn stateguard(good: &str) -> Self {
        Self::start("stateguard", Workspace::new(), good, |workspace| {
            workspace.command("watch")
        })
    }

    /// Waits until it has used no processor time for a second.
    pub fn wait_until_idle(&self) {
        let path = format!("/proc/{}/stat", self.process.child.id());
        let user_and_system_time = || -> Vec<String> {
            let stat = fs::read_to_string(&path).unwrap();
            stat.split(' ').skip(13).take(2).map(String::from).collect()
        };
        loop {
            let before = user_and_system_time();
            std::thread::sleep(std::time::Duration::from_secs(1));
            if user_and_system_time() == before {
                return;
            }
        }
    }

    /// The sum of a figure in `/proc` over its processes, or over all their threads.
    pub fn figure(&self, name: &str, threads: bool) -> u64 {
        let mut pids = vec![self.process.child.id().to_string()];
        let mut total = 0;
        while let Some(pid) = pids.pop() {
            for task in fs::read_dir(format!("/proc/{pid}/task"))
                .into_iter()
                .flatten()
                .flatten()
            {
                let read = |file| fs::read_to_string(task.path().join(file)).unwrap_or_default();
                pids.extend(read("children").split_whitespace().map(String::from));
                let figure = |line: &str| {
                    line.split_once(name)?
                        .1
                        .split_whitespace()
                        .nth(1)?
                        .parse::<u64>()
                        .ok()
                };
                total += read("status")
                    .lines()
                    .filter(|_| threads || task.file_name() == *pid)
                    .filter_map(figure)
                    .sum::<u64>();
            }
        }
        total
    }
}

impl Drop for Contender {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.process.child), Signal::KILL).ok();
    }
}

/// The floors, then stateguard in four settings, then the peers.
pub fn all() -> Vec<Contender> {
    let good = good();
    let script = |name, script: String| {
        Contender::start(name, Workspace::new(), &good, |workspace| {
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
        script("floor that keeps the write", "exec \"$BENCH\" floor keeps".into()),
        Contender::stateguard(&good),
        Contender::start("stateguard, in git", Workspace::new().in_git(), &good, |workspace| workspace.command("watch")),
        Contender::start("stateguard, 1,000 workspaces", Workspace::new(), &good, |workspace| {
            (1..1000).for_each(|n| workspace.sibling(&format!("many/{n}")).write(&good));
            workspace.shell("stateguard add . ../many/*").ok();
            workspace.command("daemon")
        }),
        Contender::start("stateguard, 100,000 entries", Workspace::new(), &good, |workspace| {
            workspace.lengthen_history();
            workspace.run("snapshot").ok();
            workspace.command("watch")
        }),
        script("Python watchdog, jsonpatch", "exec python3 \"$PEERS/guard.py\"".into()),
        script("inotifywait, jq", "inotifywait -qm -e close_write,moved_to --include state.json .reversa | while read -r _; do sh \"$PEERS/judge.sh\"; done".into()),
        script("watchexec, jq", "exec watchexec -q -w .reversa -e json -d 0ms --on-busy-update queue --fs-events create,rename,modify --shell none -- sh \"$PEERS/judge.sh\"".into()),
        script(
            "Watchman trigger, jq",
            format!("(sleep 1; {watchman} --no-spawn watch $PWD; echo '{trigger}' | {watchman} --no-spawn -j) & exec {watchman} -f -n --pidfile $PWD/../pid -o $PWD/../log"),
        ),
    ]
}
