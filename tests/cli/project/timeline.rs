//! One log for all files: entries by name, what each change did, and who made it.

use super::*;

#[test]
fn every_command_takes_an_entry_by_its_name_in_any_folder() {
    let shop = shop();
    shop.replace(SEARCH, "- [ ] T002 Rank results\n", "");
    shop.replace(CART, "- [ ] T002 Take payments\n", "");
    let name = shop.last_entry()["name"].as_str().unwrap().to_owned();
    assert!(shop.run("log").ok().contains(&format!("accepted {name}  ")));
    let several = shop.run("show 2");
    assert!(
        several.code == 2 && several.err.contains(&format!("stateguard show {name}")),
        "{several:?}"
    );

    let (first, outside) = (name.replace(":2", ":1"), shop.at("home"));
    let by_number = shop.run(&format!("show 2 --file {CART} --json")).json();
    assert_eq!(
        outside.run(&format!("show {name} --json")).json(),
        by_number
    );
    assert!(
        outside
            .run(&format!("show {first} --against {name}"))
            .ok()
            .contains("+ - [ ] T002 Take payments")
    );
    outside.run(&format!("salvage --dismiss {name}")).ok();
    outside.run(&format!("salvage {name}")).ok();
    assert_eq!(shop.get(CART), CART_TASKS);
    outside.run(&format!("restore {name}")).ok();
    assert!(!shop.get(CART).contains("T002") && !shop.get(SEARCH).contains("T002"));
    outside.run(&format!("snapshot --unpin {first}")).ok();

    shop.run("show bbbbb:1")
        .fails(2, "no guarded file has the tag bbbbb");
    shop.run(&format!("show {name} --file {SEARCH}"))
        .fails(2, "is not the tag of");
    shop.run("show cart:1")
        .fails(2, "as `stateguard log` shows it");
}

#[test]
fn log_and_backups_say_what_each_change_did_even_in_an_earlier_releases_store() {
    let shop = shop();
    let next = CART_TASKS
        .replace("[ ] T001", "[x] T001")
        .replace("[ ] T003", "[x] T003")
        + "- [ ] T013 Write the guide\n";
    shop.put(CART, next);
    shop.look();
    let said = || {
        [
            shop.run("log").ok(),
            shop.run(&format!("backups {CART}")).ok(),
        ]
    };
    let before = said();
    assert!(
        before
            .iter()
            .all(|text| text.contains("ticked T001, T003; added T013")),
        "{before:?}"
    );

    let store = shop.run(&format!("status --json --file {CART}")).json()["store"].clone();
    let journal = std::path::Path::new(store.as_str().unwrap()).join("journal.jsonl");
    let bare = |line: &str| {
        let mut entry: Value = serde_json::from_str(line).unwrap();
        json_patch::merge(
            &mut entry,
            &json!({"changes": null, "tasks": null, "written": null}),
        );
        format!("{entry}\n")
    };
    let lines = std::fs::read_to_string(&journal).unwrap();
    std::fs::write(&journal, String::from_iter(lines.lines().map(bare))).unwrap();
    assert_eq!(said(), before);
}

/// Each entry's event and writer, and what it did.
fn story(shop: &Workspace, options: &str) -> Vec<String> {
    let entries = shop.run(&format!("log --json {options}")).json_lines();
    let line = |entry: &Value| {
        let verbs = entry["changes"]
            .as_object()
            .map(|changes| Vec::from_iter(changes.keys().cloned()));
        let agent = entry["writer"]["agent"].as_str().unwrap_or("-");
        format!(
            "{} {agent} {}",
            entry["event"].as_str().unwrap(),
            verbs.unwrap_or_default().join(" ")
        )
    };
    entries.iter().map(line).collect()
}

#[test]
fn grep_follows_a_task_and_a_phrase_through_their_lives_also_once_the_versions_are_pruned() {
    for keep in ["", "keep = { backups = 1, pins = 0 }"] {
        let shop = shop();
        shop.put(
            "stateguard.toml",
            format!("[[file]]\npath = '{CART}'\n{keep}"),
        );
        shop.run("approve").ok();
        let edit = |agent, from: &str, to: &str| {
            assert!(shop.saved_by(agent, CART, &shop.get(CART).replace(from, to)))
        };
        edit(
            "claude",
            "coupons\n",
            "coupons\n- [ ] T005 Ship to Évora\n\nAsk Rui about the van.\n",
        );
        edit("claude", "[ ] T001", "[x] T001");
        edit("gemini", "[ ] T005", "[x] T005");
        edit("gemini", "Ask Rui about the van.\n", "");
        edit("claude", "- [x] T005 Ship to Évora\n", "");
        edit("claude", "[ ] T002", "[x] T002");
        let life = [
            "accepted claude added",
            "accepted gemini finished",
            "accepted claude dropped",
        ];
        assert_eq!(story(&shop, "--grep 'to évora'"), life, "{keep}");
        assert_eq!(story(&shop, "--grep T005"), life, "{keep}");
        assert_eq!(
            story(&shop, "--grep 'ask rui'"),
            ["accepted claude wrote", "accepted gemini erased"],
            "{keep}"
        );
        assert_eq!(story(&shop, "--grep T005 --agent gemini"), [life[1]]);
        assert!(
            shop.run("log --grep évora -n 1")
                .ok()
                .ends_with("agent: claude  dropped \"T005 Ship to Évora\"\n")
        );
    }
}

#[test]
fn the_summary_counts_denials_and_losses_by_agent() {
    let shop = shop();
    shop.saved_by("gemini", CART, "");
    shop.delete("specs/002-search");
    shop.put(CART, "");
    shop.look();
    let summary = shop.run("log --summary --json").json();
    assert_eq!(
        [
            &summary["rejections"],
            &summary["denials"],
            &summary["losses"]
        ],
        [1, 1, 2]
    );
    assert_eq!(summary["agents"], json!([{"agent": "gemini", "count": 1}]));
    assert_eq!(story(&shop, "--agent gemini"), ["denied gemini "]);
}

#[test]
fn a_denied_edit_can_be_seen_and_accepted_and_the_work_since_then_stays() {
    let workspace = Workspace::known();
    let without_scout = json!({"checkpoints": {"scout": null}});
    assert!(!workspace.saved_by("claude", FILE, &state(without_scout)));
    assert!(workspace.run("show 2").ok().contains("-     \"scout\": {"));
    assert_eq!(
        workspace.log()[1]["patch"],
        json!([{"op": "remove", "path": "/checkpoints/scout"}])
    );
    workspace.run(r#"apply '{"later": "work"}'"#).ok();

    let accepted = workspace.run("accept").ok();
    let expected = state(json!({"checkpoints": {"scout": null}, "later": "work"}));
    assert_eq!(
        workspace.value(),
        serde_json::from_str::<Value>(&expected).unwrap()
    );
    workspace.follow(&accepted, "restore").ok();
    assert!(workspace.read().contains("scout") && workspace.read().contains("later"));
}

#[test]
fn the_lines_that_accept_shows_let_such_a_write_stand() {
    let own = "[[file]]\npreset = 'reversa'\nmay_remove = ['/engines'] # ours\n";
    let cases = [
        (
            None,
            state(json!({"user_name": null})),
            r#"may_remove = ["/user_name"]"#,
        ),
        (
            Some(own),
            state(json!({"user_name": null})),
            r#"may_remove = ["/engines", "/user_name"]"#,
        ),
        (
            Some(own),
            state(json!({"phase": "geracao"})),
            r#"levels = { phase-skipped = "off" }"#,
        ),
    ];
    for (config, write, line) in cases {
        let workspace = Workspace::known();
        if let Some(config) = config {
            workspace.put("stateguard.toml", config);
            workspace.run("approve").ok();
        }
        workspace.write(&write);
        workspace.look();
        assert!(
            workspace
                .run("accept --dry-run")
                .ok()
                .contains(&format!("\n  {line}\n")),
            "{line}"
        );
        let lines: Vec<String> =
            serde_json::from_value(workspace.run("accept --json").json()["allow"].clone()).unwrap();
        let start = config.map_or("", |_| "[[file]]\npreset = 'reversa'\n");
        workspace.put("stateguard.toml", start.to_owned() + &lines.join("\n"));
        workspace.run("approve").ok();
        workspace.run("restore 1").ok();
        workspace.write(&write);
        workspace.run("watch --once").ok();
        assert_eq!(workspace.read(), write);
    }
}
