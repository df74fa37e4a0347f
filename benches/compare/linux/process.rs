//! What `/proc` says of a running guard.

use std::{fs, time::Duration};

use super::workspace::Running;

/// Waits until it has used no processor time for a second.
pub fn wait_until_idle(process: &Running) {
    let path = format!("/proc/{}/stat", process.child.id());
    let user_and_system_time = || -> Vec<String> {
        let stat = fs::read_to_string(&path).unwrap();
        stat.split(' ').skip(13).take(2).map(String::from).collect()
    };
    loop {
        let before = user_and_system_time();
        std::thread::sleep(Duration::from_secs(1));
        if user_and_system_time() == before {
            return;
        }
    }
}

pub fn megabytes(process: &Running, name: &str) -> f64 {
    figure(process, name, false) as f64 * 1024.0 / 1e6
}

/// The sum of a figure in `/proc` over its processes, or over all their threads.
pub fn figure(process: &Running, name: &str, threads: bool) -> u64 {
    let mut pids = vec![process.child.id().to_string()];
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
