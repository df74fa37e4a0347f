//! A scratch workspace with a home of its own, and the means to run the binary in it.
#![allow(
    dead_code,
    reason = "each platform, and each test program, uses a part of this"
)]

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use serde_json::Value;

pub const STATE: &str = include_str!("../../examples/shop/.reversa/state.json");
/// It loses the scout's checkpoint and skips a phase, and holds one more module's work.
pub const CARELESS: &str = include_str!("../../examples/shop/careless-write.json");
pub const FILE: &str = ".reversa/state.json";

/// Windows needs the first two to start a program. The last runs the tests as on macOS.
const INHERITED: [&str; 3] = ["SYSTEMROOT", "PATHEXT", "STATEGUARD_PLATFORM"];

/// `STATEGUARD_BIN` runs the tests against another build.
pub fn binary() -> PathBuf {
    let chosen = std::env::var_os("STATEGUARD_BIN");
    std::path::absolute(chosen.unwrap_or(env!("CARGO_BIN_EXE_stateguard").into())).unwrap()
}

/// A path as it would be on Unix.
pub fn with_slashes(path: impl AsRef<Path>) -> String {
    let path = path.as_ref().to_str().unwrap();
    path.replace(std::path::MAIN_SEPARATOR, "/")
}

/// What the program printed, with its paths as on Unix: with slashes, and so with no need for quotes.
pub fn as_on_unix(text: &str) -> String {
    if !cfg!(windows) {
        return text.into();
    }
    let quoted = regex::Regex::new(r"'([\w.:~-]*\\[\w.\\-]*)'").unwrap();
    let separator_or_escape = regex::Regex::new(r#"\\(u[0-9a-f]{4}|["n]\b|")?"#).unwrap();
    let unquoted = quoted.replace_all(text, "$1");
    let replace = |found: &regex::Captures| found.get(1).map_or("/", |_| &found[0]).to_owned();
    separator_or_escape.replace_all(&unquoted, replace).into()
}

/// On Windows a change fails while the guard has the file open, so it is tried again.
#[track_caller]
pub fn when_free(mut change: impl FnMut() -> std::io::Result<()>) {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    eventually("the file is free", || match change() {
        Ok(()) => true,
        Err(error) => {
            let is_held = matches!(
                error.raw_os_error(),
                Some(ACCESS_DENIED | SHARING_VIOLATION)
            );
            assert!(cfg!(windows) && is_held, "{error}");
            false
        }
    });
}

/// On Windows a backslash is part of a path, and escapes nothing.
pub fn words_of(line: &str) -> Vec<String> {
    const MARK: &str = "\u{e000}";
    if !cfg!(windows) {
        return shlex::split(line).unwrap();
    }
    let words = shlex::split(&line.replace('\\', MARK)).unwrap();
    words.iter().map(|word| word.replace(MARK, "\\")).collect()
}

/// The sample state with a merge patch applied.
pub fn state(patch: Value) -> String {
    let mut state = serde_json::from_str(STATE).unwrap();
    json_patch::merge(&mut state, &patch);
    format!("{state:#}\n")
}

/// A valid version that differs for each `n`.
pub fn numbered(n: impl std::fmt::Display) -> String {
    STATE.replace("1.2.56", &format!("1.3.{n}"))
}

#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Says that a test is skipped unless `met`. With `STATEGUARD_SKIP_NONE`, as in CI, that is a failure.
pub fn needs(what: &str, met: bool) -> bool {
    assert!(
        met || std::env::var_os("STATEGUARD_SKIP_NONE").is_none(),
        "this test needs {what}"
    );
    if !met {
        // Past the test harness, which would hide it.
        writeln!(
            std::io::stderr(),
            "skipped {}: it needs {what}",
            std::thread::current().name().unwrap_or("a test")
        )
        .ok();
    }
    met
}

pub fn needs_program(name: &str) -> bool {
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    needs(
        name,
        std::env::split_paths(&std::env::var_os("PATH").unwrap())
            .any(|folder| folder.join(&file).exists()),
    )
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    #[track_caller]
    pub fn fails(self, code: i32, words: &str) {
        let has_words = |text: &str| text.contains(words) || as_on_unix(text).contains(words);
        assert!(
            self.code == code && (has_words(&self.err) || has_words(&self.out)),
            "wanted {code} and {words:?}: {self:?}"
        );
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

/// A process that is killed when this is dropped.
pub struct Running {
    pub child: Child,
    log: PathBuf,
    /// Windows cannot delete a folder that the process still uses.
    _scratch: std::sync::Arc<tempfile::TempDir>,
}

impl Running {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn says(&self, words: &str) {
        eventually(&format!("the log says {words:?}"), || {
            let log = self.log();
            log.contains(words) || as_on_unix(&log).contains(words)
        });
    }

    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("kill")
                .args([&format!("-{name}"), &self.child.id().to_string()])
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if std::thread::panicking() {
            eprintln!(
                "its log:\n{}",
                fs::read_to_string(&self.log).unwrap_or_default()
            );
        }
    }
}

#[derive(Clone)]
pub struct Workspace {
    scratch: std::sync::Arc<tempfile::TempDir>,
    /// Holds the workspace and the home.
    pub top: PathBuf,
    pub root: PathBuf,
    pub home: PathBuf,
    pub environment: Vec<(&'static str, String)>,
    /// Words that come before each program, such as a change of user.
    pub prefix: Vec<String>,
    pub binary: PathBuf,
}

impl Workspace {
    pub fn empty() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(scratch.path()).unwrap();
        let (root, home) = (top.join("shop"), top.join("home"));
        let workspace = Self {
            scratch: scratch.into(),
            top,
            root,
            home,
            environment: Vec::new(),
            prefix: Vec::new(),
            binary: binary(),
        };
        fs::create_dir(&workspace.root).unwrap();
        workspace.put("../home/settings.toml", "desktop_notifications = false");
        workspace
    }

    pub fn new() -> Self {
        let workspace = Self::empty();
        workspace.write(STATE);
        workspace.put("_reversa_sdd/inventory.md", "");
        workspace
    }

    /// With a baseline, and no guard running.
    pub fn known() -> Self {
        let workspace = Self::new();
        workspace.run("watch --once").ok();
        workspace
    }

    /// The same user, in another folder.
    pub fn at(&self, name: &str) -> Self {
        let mut other = self.clone();
        other.root = self.top.join(name);
        other
    }

    /// Another workspace of the same user.
    pub fn sibling(&self, name: &str) -> Self {
        let sibling = Self {
            root: self.top.join(name),
            ..self.clone()
        };
        sibling.write(STATE);
        sibling
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.environment.push((name, value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name).components().collect()
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        when_free(|| fs::write(self.path(name), &content));
    }

    pub fn get(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into()
    }

    pub fn write(&self, content: impl AsRef<[u8]>) {
        self.put(FILE, content);
    }

    pub fn write_by_rename(&self, content: &str) {
        self.put("draft", content);
        self.rename("draft", FILE);
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        when_free(|| fs::rename(self.path(from), self.path(to)));
    }

    pub fn read(&self) -> String {
        self.get(FILE)
    }

    pub fn value(&self) -> Value {
        serde_json::from_str(&self.read()).unwrap()
    }

    /// Any program, with an environment that reaches nothing of the real user's.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut words = self
            .prefix
            .iter()
            .map(PathBuf::from)
            .chain([program.as_ref().to_owned()]);
        let mut command = Command::new(words.next().unwrap());
        let path = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths(
            [self.binary.parent().unwrap().to_owned()]
                .into_iter()
                .chain(std::env::split_paths(&path)),
        )
        .unwrap();
        command
            .args(words)
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", path)
            .envs(std::env::vars().filter(|(name, _)| INHERITED.contains(&&*name.to_uppercase())));
        command
            .env("HOME", &self.home)
            .env("USERPROFILE", &self.home)
            .env("STATEGUARD_HOME", &self.home)
            .envs([
                // Of the three, only systemd can be kept out of reach by the environment.
                ("STATEGUARD_SUPERVISOR", "systemd"),
                ("TZ", "UTC"),
                ("LANG", "C.UTF-8"),
                ("GIT_CONFIG_NOSYSTEM", "1"),
            ]);
        command
            .env("XDG_RUNTIME_DIR", &self.home)
            // With no such variable, Windows takes its own folder for temporary files.
            .env("TMP", std::env::temp_dir())
            .envs(self.environment.iter().cloned());
        command
    }

    /// `line` is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(&self.binary);
        command.args(words_of(line));
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line), "")
    }

    /// What Claude Code is told at this event of a shell command.
    pub fn hook(&self, event: &str) -> String {
        let payload = serde_json::json!({
            "hook_event_name": event,
            "session_id": "one",
            "cwd": self.root,
            "tool_name": "Bash",
            "tool_input": {},
        });
        Run::of(&mut self.command("hook claude"), &payload.to_string()).ok()
    }

    /// Returns once a hook has found all in order, and has noted that the next can pass over everything.
    pub fn becomes_quiet(&self) {
        eventually("the hook leaves a whole note", || {
            assert_eq!(self.hook("PostToolUse"), "");
            let notes = fs::read_dir(self.home.join("quiet")).into_iter().flatten();
            let mut notes = notes.flat_map(|note| fs::read_to_string(note?.path()));
            notes.any(|note| note.contains(r#""stamp":"#) && !note.contains(r#""stamp":null"#))
        });
    }

    pub fn shell(&self, script: &str) -> Run {
        Run::of(self.program("sh").args(["-ec", script]), "")
    }

    /// The line, in the shell that every such system has.
    pub fn native_shell(&self, line: &str) -> Command {
        #[cfg(unix)]
        let mut shell = self.program("/bin/sh");
        #[cfg(unix)]
        shell.args(["-c", line]);
        #[cfg(windows)]
        let mut shell = self.program("cmd");
        #[cfg(windows)]
        std::os::windows::process::CommandExt::raw_arg(&mut shell, format!("/D /S /C \"{line}\""));
        shell
    }

    pub fn git(&self, line: &str) -> Run {
        let identity = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "core.editor=true",
            // It would go on in the background, and change the repository under the test.
            "-c",
            "maintenance.auto=false",
        ];
        Run::of(self.program("git").args(identity).args(words_of(line)), "")
    }

    pub fn commit(&self, subject: &str) {
        self.git("add -A").ok();
        self.git(&format!("commit -q -m '{subject}'")).ok();
    }

    /// In a repository, with all that it holds committed on `main`.
    pub fn in_git(self) -> Self {
        self.git("init -q -b main").ok();
        self.commit("start");
        self
    }

    /// For a fixture that also serves tests which ask nothing of git, so that those run without it.
    pub fn in_git_if_installed(self) -> Self {
        if which::which("git").is_ok() {
            self.in_git()
        } else {
            self
        }
    }

    /// What a person sees, with times and scratch paths made constant.
    pub fn transcript(&self, lines: &[&str]) -> String {
        let shown = |line: &&str| {
            let run = self.run(line);
            let code = if run.code == 0 {
                String::new()
            } else {
                format!("[exit {}]\n", run.code)
            };
            format!("$ stateguard {line}\n{}{}{code}", run.out, run.err)
        };
        let text = as_on_unix(&String::from_iter(lines.iter().map(shown)));
        let text = text.replace(&with_slashes(&self.top), "");
        let variable = [
            (r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "TIME"),
            (r"(at|since {4}) \d\d:\d\d", "$1 TIME"),
            (r"\b[b-z]{5}:(\d+)", "TAG:$1"),
            (r"pid \d+", "pid N"),
            (r"  by \S+( via \S+)?", "  by USER"),
            (r"\b[0-9a-f]{10,}\b", "HASH"),
            (r"\\(\.?[a-tv-z]|HASH)", "/$1"),
        ];
        variable.iter().fold(text, |text, (pattern, constant)| {
            regex::Regex::new(pattern)
                .unwrap()
                .replace_all(&text, *constant)
                .into()
        })
    }

    pub fn spawn(&self, command: &mut Command) -> Running {
        let (file, log) = tempfile::NamedTempFile::new_in(self.scratch.path())
            .unwrap()
            .keep()
            .unwrap();
        Running {
            child: command
                .stdin(Stdio::null())
                .stdout(file.try_clone().unwrap())
                .stderr(file)
                .spawn()
                .unwrap(),
            log,
            _scratch: self.scratch.clone(),
        }
    }

    pub fn start(&self, line: &str) -> Running {
        self.spawn(&mut self.command(line))
    }

    /// Starts a guard, and waits until it guards.
    pub fn watch(&self) -> Running {
        let guard = self.start("watch");
        self.is_guarded_by(&guard);
        guard
    }

    #[track_caller]
    pub fn is_guarded_by(&self, guard: &Running) {
        eventually("the file is guarded", || {
            self.status().is_some_and(|status| {
                status["guarded"] == true && status["pid"] == guard.child.id()
            })
        });
    }

    pub fn status(&self) -> Option<Value> {
        serde_json::from_str(&self.run("status --json").out).ok()
    }

    /// Waits until a new guard has finished starting, and has pruned the store.
    #[track_caller]
    pub fn is_idle(&self) {
        eventually("the guard is idle", || {
            self.store().join("kept.json").exists()
        });
    }

    pub fn store(&self) -> PathBuf {
        self.status().unwrap()["store"].as_str().unwrap().into()
    }

    /// Holds up any guard or command that would change the file, until the result is dropped.
    pub fn lock_store(&self) -> fs::File {
        let lock = fs::File::open(self.store().join("lock")).unwrap();
        lock.lock().unwrap();
        lock
    }

    /// Gives a new store 100,000 entries, as copies of its first under new ids.
    pub fn lengthen_history(&self) {
        self.run("watch --once").ok();
        let journal = self.store().join("journal.jsonl");
        let first = fs::read_to_string(&journal).unwrap();
        fs::write(
            &journal,
            (1..=100_000)
                .map(|id| first.replace("\"id\":1,", &format!("\"id\":{id},")))
                .collect::<String>(),
        )
        .unwrap();
    }

    pub fn log(&self) -> Vec<Value> {
        self.run("log --json").json_lines()
    }

    pub fn events(&self) -> String {
        self.log()
            .iter()
            .map(|entry| entry["event"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    pub fn logs(&self, event: &str) {
        eventually(&format!("the last entry is {event}"), || {
            self.events().ends_with(event)
        });
    }

    /// The content of each backup that `wanted` picks.
    pub fn backups(&self, wanted: impl Fn(&Value) -> bool) -> Vec<String> {
        let backups =
            serde_json::from_str::<Vec<Value>>(&self.run("backups --json").out).unwrap_or_default();
        backups
            .iter()
            .filter(|backup| wanted(backup))
            .map(|backup| fs::read_to_string(backup["path"].as_str().unwrap()).unwrap_or_default())
            .collect()
    }

    pub fn pins(&self) -> Vec<String> {
        self.backups(|backup| backup["pinned"] == true)
    }

    /// Waits until `content` is both the baseline and the file.
    #[track_caller]
    pub fn settles_on(&self, content: &str) {
        eventually("it is the baseline", || {
            self.backups(|backup| backup["current"] == true) == [content]
        });
        self.holds(content);
    }

    #[track_caller]
    pub fn holds(&self, content: &str) {
        eventually("the file holds it", || {
            self.path(FILE).is_file() && self.read() == content
        });
    }

    #[track_caller]
    pub fn accepts(&self, content: &str) {
        self.write(content);
        self.settles_on(content);
    }

    #[track_caller]
    pub fn undoes(&self, content: &str) {
        let before = self.read();
        self.write(content);
        self.holds(&before);
    }
}
