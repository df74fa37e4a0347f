//! Task Master's file. `tests/real-tools.sh` installs the real CLI, and runs the ignored tests with no network.

use std::{
    os::unix::fs::PermissionsExt,
    sync::{Arc, mpsc},
};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use super::*;

const TASKS: &str = ".taskmaster/tasks/tasks.json";

/// With just the keys of Task Master's schema, which is all that it takes from a model.
fn subtask(id: u32, title: &str) -> Value {
    json!({"id": id, "title": title, "description": "What the step is for", "dependencies": [],
           "details": "How the step is to be done", "status": "pending", "testStrategy": "Try it"})
}

fn task(id: u32, title: &str) -> Value {
    with(subtask(id, title), "priority", json!("medium"))
}

fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

fn without(mut object: Value, keys: &[&str]) -> Value {
    for key in keys {
        object.as_object_mut().unwrap().remove(*key).unwrap();
    }
    object
}

/// Six tasks with two subtasks each. The tag, the tasks and the subtasks have an `owner`, which is in no schema.
fn tasks() -> Value {
    let owned = |object| with(object, "owner", json!("Ana"));
    let steps = json!([1, 2].map(|id| owned(subtask(id, &format!("Step {id}")))));
    let tasks = [1, 2, 3, 4, 5, 6].map(|id| {
        owned(with(
            task(id, &format!("Task {id}")),
            "subtasks",
            steps.clone(),
        ))
    });
    json!({"master": owned(json!({"tasks": tasks, "metadata": {"description": "Main"}}))})
}

/// A model on the loopback address, which gives scripted replies in the format of OpenAI's chat completions.
struct Model {
    server: Arc<Server>,
    replies: mpsc::Sender<Value>,
}

impl Model {
    fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let (replies, script) = mpsc::channel();
        let listener = server.clone();
        std::thread::spawn(move || {
            for mut request in listener.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
                let content = match script.try_recv() {
                    Ok(Value::String(text)) => text,
                    Ok(object) => object.to_string(),
                    Err(_) => {
                        request.respond(Response::empty(400)).unwrap();
                        continue;
                    }
                };
                let message = json!({"role": "assistant", "content": content});
                let reply = json!({
                    "choices": [{"index": 0, "message": message, "delta": message, "finish_reason": "stop"}],
                    "usage": {"prompt_tokens": 1, "completion_tokens": 1},
                });
                let (kind, text) = if body["stream"] == true {
                    ("text/event-stream", format!("data: {reply}\n\n"))
                } else {
                    ("application/json", reply.to_string())
                };
                let header = Header::from_bytes("Content-Type", kind).unwrap();
                let response = Response::from_string(text).with_header(header);
                request.respond(response).unwrap();
            }
        });
        Self { server, replies }
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// The real CLI, in a workspace that a guard is watching.
struct TaskMaster {
    _guard: Running,
    workspace: Workspace,
    model: Model,
}

impl TaskMaster {
    fn start() -> Self {
        let model = Model::start();
        let workspace = Workspace::empty()
            .with("TASKMASTER_SKIP_AUTO_UPDATE", "1")
            .with("OPENAI_COMPATIBLE_API_KEY", "mock")
            .with("CI", "1");
        let role = json!({"provider": "openai-compatible", "modelId": "mock", "maxTokens": 1000, "temperature": 0,
                          "baseURL": format!("http://{}/v1", model.server.server_addr())});
        let config = json!({"models": {"main": role, "research": role, "fallback": role},
                            "global": {"anonymousTelemetry": false}});
        workspace.put(".taskmaster/config.json", config.to_string());
        workspace.put(TASKS, tasks().to_string());
        assert!(workspace.run("init").ok().contains("task-master rules"));
        Self {
            _guard: workspace.watch(),
            workspace,
            model,
        }
    }

    /// The file without its tags' metadata, whose times change even when a command does nothing else.
    fn content(&self) -> Value {
        let mut content: Value = serde_json::from_str(&self.workspace.get(TASKS)).unwrap();
        for tag in content.as_object_mut().unwrap().values_mut() {
            tag["metadata"] = Value::Null;
        }
        content
    }

    fn run(&self, line: &str, replies: &[Value]) -> String {
        for reply in replies {
            self.model.replies.send(reply.clone()).unwrap();
        }
        let mut command = self
            .workspace
            .program(tool("node_modules/.bin/task-master"));
        // `research` ends with a menu, whose last choice, one up from the first, is to quit.
        let keys = if line.starts_with("research") {
            "\x1b[A\n"
        } else {
            ""
        };
        Run::of(command.args(line.split(' ')), keys).ok()
    }

    /// The command must change the file, and the guard must take the result as its baseline.
    #[track_caller]
    fn writes(&self, line: &str, replies: &[Value]) {
        let before = self.content();
        let output = self.run(line, replies);
        let is_baseline = || {
            let rejected = self.workspace.run("log --rejected").ok();
            assert_eq!(rejected, "", "task-master {line}");
            self.workspace.backups(|backup| backup["current"] == true)
                == [self.workspace.get(TASKS)]
        };
        eventually("the guard has judged the write", is_baseline);
        assert_eq!(self.workspace.run("log --rejected").ok(), "", "{line}");
        for rule in ["list-shrank", "records-replaced", "stale-write"] {
            let warned = self.workspace.run(&format!("log --rule {rule}")).ok();
            assert_eq!(warned, "", "task-master {line}");
        }
        assert!(
            self.content() != before,
            "task-master {line} changed nothing:\n{output}"
        );
    }

    /// Each warning about the last write, as its rule and path.
    fn warnings(&self) -> Vec<String> {
        findings(&self.workspace.log().pop().unwrap()["warnings"])
    }
}

fn findings(list: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let found = list.as_array().into_iter().flatten();
    found
        .map(|found| format!("{} {}", text(&found["rule"]), text(&found["path"])))
        .collect()
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn edits_of_tasks_stand() {
    let cli = TaskMaster::start();
    cli.writes("remove-task --id=6 --yes", &[]);
    assert_eq!(cli.warnings()[0], "task-removed /master/tasks/5");
    assert_eq!(cli.workspace.pins(), [tasks().to_string()]);

    for line in [
        "set-status --id=1.1 --status=done",
        "set-status --id=1 --status=done",
        "set-status --id=1 --status=pending",
        "set-status --id=2,3 --status=done",
        "set-status --id=2,3 --status=pending",
        "set-status --id=2.1,2.2 --status=done",
        "set-status --id=2.1,2.2 --status=pending",
        "add-task --title=Manual --description=Typed --dependencies=1",
        "add-dependency --id=3 --depends-on=2",
        "remove-dependency --id=3 --depends-on=2",
        "add-subtask --parent=2 --title=More",
        "move --from=2.3 --to=2.1",
        // This leaves two subtasks with the id 1, and the one that then stays has no `testStrategy`.
        "move --from=2.3 --to=3.1",
        "remove-subtask --id=3.1",
        "move --from=3 --to=9",
        "move --from=4.1 --to=10",
        "move --from=10 --to=5.1",
        "remove-subtask --id=1.2 --convert",
        "remove-subtask --id=1.1",
        "clear-subtasks --id=4",
        "add-subtask --parent=1 --task-id=9",
        "clear-subtasks --all",
    ] {
        cli.writes(line, &[]);
    }

    let mut dangling: Value = serde_json::from_str(&cli.workspace.get(TASKS)).unwrap();
    dangling["master"]["tasks"][0]["dependencies"] = json!([99]);
    cli.workspace.put(TASKS, dangling.to_string());
    cli.writes("fix-dependencies", &[]);

    let good = cli.workspace.get(TASKS);
    for bad in ["{}".into(), good.replace("\"title\"", "\"name\"")] {
        cli.workspace.put(TASKS, bad);
        eventually("it is restored", || cli.workspace.get(TASKS) == good);
    }
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn edits_of_tags_stand() {
    let cli = TaskMaster::start();
    cli.writes("add-tag feature --copy-from-current", &[]);
    cli.run("use-tag feature", &[]);
    cli.writes("set-status --id=2 --status=review", &[]);
    cli.run("use-tag master", &[]);
    for line in [
        "rename-tag feature later",
        "copy-tag later spare",
        "delete-tag later --yes",
        "tags add empty",
        "move --from=4 --from-tag=master --to-tag=empty",
        "tags copy spare second",
        "tags rename second third",
        "tags remove third --yes",
    ] {
        cli.writes(line, &[]);
    }
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn updates_by_a_model_stand() {
    let cli = TaskMaster::start();
    // These put all of Task Master's bookkeeping in the file, for the commands below to drop.
    let analysis = json!({"taskId": 1, "taskTitle": "Task 1", "complexityScore": 5, "recommendedSubtasks": 2,
                          "expansionPrompt": "Split it", "reasoning": "It is long"});
    let report = json!({"complexityAnalysis": [analysis]});
    fs::create_dir(cli.workspace.path(".taskmaster/reports")).unwrap();
    cli.run("analyze-complexity --id=1", &[report]);
    cli.writes("set-status --id=1.1,2.1 --status=in-progress", &[]);
    cli.writes("add-subtask --parent=2 --title=More", &[]);
    assert_eq!(cli.content()["master"]["tasks"][0]["complexity"], 5);

    let steps = json!([1, 2, 3].map(|id| subtask(id, &format!("New step {id}"))));
    let updated = |id, subtasks: &Value| {
        with(
            task(id, &format!("Task {id}, updated")),
            "subtasks",
            subtasks.clone(),
        )
    };
    let reply = json!({"task": updated(1, &steps)});
    cli.writes("update-task --id=1 --prompt=Change", &[reply]);
    assert_eq!(cli.warnings(), [""; 0]);
    let reply = json!({"tasks": [updated(2, &steps), updated(3, &Value::Null)]});
    cli.writes("update --from=2 --prompt=Change", &[reply]);
    assert_eq!(cli.content()["master"]["tasks"][2]["subtasks"], Value::Null);

    let note = || json!("A note from the model.");
    cli.writes("update-task --id=3 --append --prompt=Note", &[note()]);
    cli.writes("update-subtask --id=4.1 --prompt=Note", &[note()]);
    // Saving to a subtask fails in Task Master itself, before it writes.
    cli.writes("research Why --save-to=4", &[note(), note()]);
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn plans_by_a_model_stand() {
    let cli = TaskMaster::start();
    cli.writes("set-status --id=1.1 --status=in-progress", &[]);
    let steps = |title| json!({"subtasks": [subtask(1, title)]});
    cli.writes("expand --id=1 --force", &[steps("Forced")]);
    let reply = without(task(0, "Asked for"), &["id", "status", "priority"]);
    cli.writes("add-task --prompt=Add", &[reply]);
    cli.writes("expand --id=7", &[steps("Expanded")]);
    cli.writes("expand --all --force", &vec![steps("Expanded again"); 7]);

    for command in ["scope-up", "scope-down"] {
        let scoped = without(task(0, command), &["id", "status", "dependencies"]);
        cli.writes(&format!("{command} --id=2"), &[scoped, steps(command)]);
    }

    cli.workspace.put("prd.txt", "Build a shop.");
    let plan = |id| json!({"tasks": [task(id, "From the PRD")], "metadata": null});
    cli.writes("parse-prd prd.txt --num-tasks=1 --append", &[plan(8)]);
    cli.writes("parse-prd prd.txt --num-tasks=1 --force", &[plan(1)]);
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn migrating_and_starting_work_stand() {
    let mut cli = TaskMaster::start();
    let mut older = tasks();
    older["master"]["tasks"][0]["title"] = json!("From the old folder");
    cli.workspace.put("tasks/tasks.json", older.to_string());
    cli.writes("migrate --force --yes", &[]);

    // `start` hands the task to Claude Code, whose part here is to do nothing.
    cli.workspace.put("../bin/claude", "#!/bin/sh\n");
    let stub = cli.workspace.top.join("bin/claude");
    fs::set_permissions(&stub, fs::Permissions::from_mode(0o755)).unwrap();
    let folder = stub.parent().unwrap().display();
    let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
    cli.workspace.environment.push(("PATH", path));
    cli.writes("start 1", &[]);

    cli.workspace = cli.workspace.clone().in_git();
    cli.writes("autopilot start 2", &[]);
}

#[test]
fn the_preset_rejects_only_the_loss_of_what_task_master_needs() {
    let workspace = Workspace::empty();
    let mut old = tasks();
    old["master"]["tasks"][0]["updatedAt"] = json!("2026-01-01T00:00:00Z");
    old["master"]["tasks"][0]["subtasks"][0]["parentId"] = json!("undefined");
    workspace.put("old.json", old.to_string());
    let lose = |parent: &str, key: &str| {
        let mut new = old.clone();
        let object = new.pointer_mut(parent).unwrap();
        *object = without(object.take(), &[key]);
        workspace.put("new.json", new.to_string());
        let run = workspace.run("check old.json new.json --preset task-master --json");
        (
            findings(&run.json()["violations"]),
            findings(&run.json()["warnings"]),
        )
    };

    let (first, step) = ("/master/tasks/0", "/master/tasks/0/subtasks/0");
    for (parent, key) in [
        ("/master", "tasks"),
        (first, "title"),
        (first, "status"),
        (step, "title"),
    ] {
        assert_eq!(
            lose(parent, key).0,
            [format!("field-removed {parent}/{key}")]
        );
    }
    assert_eq!(lose("", "master").0, ["file-emptied "]);
    for (parent, key) in [
        (first, "description"),
        (first, "testStrategy"),
        (step, "details"),
    ] {
        let warning = format!("field-removed {parent}/{key}");
        assert_eq!(lose(parent, key), (vec![], vec![warning]));
    }
    for (parent, key) in [
        (first, "updatedAt"),
        (first, "priority"),
        (first, "owner"),
        (step, "parentId"),
    ] {
        assert_eq!(lose(parent, key), (vec![], vec![]));
    }
}
