//! Decides which programs a test's `PATH` has, and writes scripts that stand in for others.

use std::{
    env::{self, consts::EXE_SUFFIX},
    fs,
    path::{Path, PathBuf},
};

use crate::workspace::*;

impl Workspace {
    /// Its `PATH` has the scratch folder `bin` and a few tools, but no stateguard, agent or service manager.
    pub fn with_bare_path(self) -> Self {
        let bin = self.top.join("bin");
        fs::create_dir_all(&bin).unwrap();
        let tools = ["git", "sh", "cat", "tmux"].map(which::which);
        let reach = |tool: PathBuf| folder_with(&tool, &bin);
        let folders = [bin.clone()]
            .into_iter()
            .chain(tools.into_iter().flatten().filter_map(reach));
        self.with_path(folders.collect())
    }

    pub fn with_first_on_path(&self, folder: &Path) -> Self {
        let command = self.program("any");
        let path = command.get_envs().find(|(name, _)| *name == "PATH");
        let others = env::split_paths(path.unwrap().1.unwrap());
        self.clone()
            .with_path([folder.into()].into_iter().chain(others).collect())
    }

    fn with_path(self, folders: Vec<PathBuf>) -> Self {
        self.with("PATH", env::join_paths(folders).unwrap().to_str().unwrap())
    }

    /// The same workspace, with a copy of the program that is in `folder`.
    pub fn installed_in(&self, folder: &Path) -> Self {
        let mut installed = self.clone();
        installed.binary = folder.join(format!("stateguard{EXE_SUFFIX}"));
        copy_program(&self.binary, &installed.binary);
        installed
    }

    /// A script for sh, or on Windows for cmd.exe. `file` is in the scratch folder.
    pub fn put_script(&self, file: &str, body: &str) {
        if cfg!(windows) {
            let text = format!("@echo off\n{body}\n").replace('\n', "\r\n");
            return self.put(&format!("../{file}.cmd"), text);
        }
        self.put("../script", format!("#!/bin/sh\n{body}\n"));
        copy_program(&self.top.join("script"), &self.top.join(file));
    }

    /// With a stand-in for `schtasks`, which keeps the task in the scratch folder as `task`.
    pub fn with_task_scheduler(self) -> Self {
        let script = if cfg!(windows) {
            "echo %~1 >> ..\\calls
            if \"%~1\"==\"/Create\" copy /B /Y \"%~5\" ..\\task > nul
            if not exist ..\\task exit 1
            if \"%~1\"==\"/Delete\" del ..\\task
            exit 0"
        } else {
            "echo $1 >> ../calls
            case $1 in
                /Create) /bin/cp \"$5\" ../task;;
                /Delete) /bin/rm ../task;;
                *) test -e ../task;;
            esac"
        };
        self.put_script("scheduler/schtasks", script);
        self.with_first_on_path(&self.top.join("scheduler"))
            .with("STATEGUARD_SUPERVISOR", "task-scheduler")
    }

    /// What that stand-in was told to change.
    pub fn task_scheduler_calls(&self) -> Vec<String> {
        let calls = self.get("../calls").replace("/Query", "");
        calls.split_whitespace().map(Into::into).collect()
    }
}

/// Links the tool into `bin`, so that no other folder is needed.
#[cfg(unix)]
fn folder_with(tool: &Path, bin: &Path) -> Option<PathBuf> {
    std::os::unix::fs::symlink(tool, bin.join(tool.file_name().unwrap())).unwrap();
    None
}

/// A link takes a privilege here. These tools are in the folders of Git for Windows, which hold no agent.
#[cfg(windows)]
fn folder_with(tool: &Path, _: &Path) -> Option<PathBuf> {
    tool.parent().map(Into::into)
}

fn copy_program(from: &Path, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    if cfg!(windows) {
        fs::copy(from, to).unwrap();
    } else {
        // A file that this process has written may still be open in another test's child, and not run.
        Run::of(std::process::Command::new("install").args([from, to]), "").ok();
    }
}
