//! `brief` names the current feature, its progress and its next tasks, for any tool.

use super::*;

fn next_step(workspace: &Workspace) -> String {
    let brief = workspace.run("brief").ok();
    assert!(workspace.hook("SessionStart").contains("Next step: "));
    let step = brief
        .lines()
        .rfind(|line| line.starts_with("Next step: "))
        .unwrap();
    step.rsplit("carry on with ").next().unwrap().to_owned()
}

#[test]
fn the_current_feature_is_the_tools_or_the_branchs_or_the_one_worked_on_last() {
    let shop = shop().in_git();
    shop.tick(SEARCH, "T001");
    assert_eq!(next_step(&shop), "\"T002 Rank results\".");
    shop.git("switch -qc ana/001-cart").ok();
    assert_eq!(next_step(&shop), "\"T001 Model the cart\".");
    shop.put(
        "specs/002-search/checklists/a.md",
        "- [ ] One\n- [ ] Two\n- [ ] Three\n",
    );
    shop.put(
        ".specify/feature.json",
        r#"{"feature_directory": "specs/002-search"}"#,
    );
    assert_eq!(next_step(&shop), "\"T002 Rank results\".");
    let brief = shop.run("brief").ok().replace('\\', "/");
    for words in [
        "Current feature: specs/002-search.",
        "Progress: 1 of 2 tasks done",
        "specs/001-cart/tasks.md (0 of 4 tasks done)",
    ] {
        assert!(brief.contains(words), "{brief}");
    }
    assert_eq!(
        shop.run("brief --json").json()["facts"]["Open tasks"],
        json!(["T002 Rank results"])
    );

    shop.put("specs/003-login/spec.md", "# Login\n");
    shop.put(
        ".specify/feature.json",
        r#"{"feature_directory": "specs/003-login"}"#,
    );
    let brief = shop.run("brief").ok();
    assert!(
        brief.contains("003-login, which has no tasks yet") && !brief.contains("carry on with \""),
        "{brief}"
    );
}

#[test]
fn a_reversa_project_is_not_finished_while_a_feature_is_open() {
    let workspace = Workspace::new();
    workspace.run("init").ok();
    (0..4).for_each(|_| drop(workspace.run("advance").ok()));
    assert!(workspace.run("brief").ok().contains("the run is finished"));
    let actions = "_reversa_forward/001-refunds/actions.md";
    workspace.put(actions, "| ID | Action | Done |\n| --- | --- | --- |\n| T001 | Model refunds | [X] |\n| T002 | Notify the bank | [ ] |\n");
    workspace.put(
        ".reversa/active-requirements.json",
        r#"{"feature-dir": "_reversa_forward/001-refunds"}"#,
    );
    for brief in [workspace.run("brief").ok(), workspace.hook("SessionStart")] {
        assert!(
            !brief.contains("run is finished") && brief.contains("T002 Notify the bank"),
            "{brief}"
        );
    }
    workspace.replace(actions, "[ ]", "[X]");
    assert!(workspace.run("brief").ok().contains("the run is finished"));
}

#[test]
fn records_are_tasks_too() {
    let workspace = Workspace::empty();
    let story = |id, title, passes| json!({"id": id, "title": title, "passes": passes});
    workspace.put(
        "prd.json",
        json!({"userStories": [story("US-1", "Cart", true), story("US-2", "Refunds", false)]})
            .to_string(),
    );
    workspace.put("progress.txt", "Started: today\n");
    workspace.run("init").ok();
    assert_eq!(next_step(&workspace), "\"US-2 Refunds\".");
    assert!(
        workspace
            .run("status")
            .out
            .contains("prd.json  1 of 2 tasks")
    );
}

#[test]
fn the_next_record_is_one_that_can_start() {
    let task = |id: u8, status: &str, more: Value| {
        let mut task = json!({"id": id, "title": format!("Step {id}"), "status": status});
        json_patch::merge(&mut task, &more);
        task
    };
    let waiting = task(
        1,
        "pending",
        json!({"dependencies": [3], "priority": "high"}),
    );
    for (third, next) in [
        ("pending", "2 Step 2"),
        ("in-progress", "3 Step 3"),
        ("cancelled", "1 Step 1"),
    ] {
        let workspace = Workspace::empty();
        let tasks = [
            waiting.clone(),
            task(3, third, json!({"priority": "low"})),
            task(2, "pending", json!({"priority": "medium"})),
        ];
        workspace.put(
            ".taskmaster/tasks/tasks.json",
            json!({"master": {"tasks": tasks}}).to_string(),
        );
        workspace.run("init").ok();
        let brief = workspace.run("brief").ok();
        assert!(
            brief.contains(&format!("carry on with \"{next}\""))
                && brief.contains("Progress: 0 of"),
            "{brief}"
        );
    }
}

#[test]
fn a_key_in_a_task_is_hidden_by_its_shape() {
    let shop = shop();
    let key = ["ghp", "a1".repeat(18).as_str()].join("_");
    shop.replace(
        CART,
        "Take payments",
        &format!("Take payments with {key} on sk-learn-and-other-things"),
    );
    let said = shop.run("brief").ok() + &shop.run("log --grep payments").ok();
    assert!(
        said.contains("with [hidden] on sk-learn") && !said.contains(&key),
        "{said}"
    );
}
