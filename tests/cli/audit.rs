//! `audit`, on real repositories.

use serde_json::json;

use crate::workspace::*;

fn verdicts(workspace: &Workspace, line: &str) -> Vec<String> {
    workspace
        .run(line)
        .json_lines()
        .iter()
        .map(|step| {
            format!(
                "{} {}",
                step["subject"].as_str().unwrap(),
                step["verdict"].as_str().unwrap()
            )
        })
        .collect()
}

#[test]
fn it_follows_a_rename_and_says_which_commit_has_what_was_lost() {
    let workspace = Workspace::empty();
    workspace.put("old.json", STATE);
    let workspace = workspace.in_git();
    workspace.put("old.json", state(json!({"user_name": null})));
    workspace.commit("lose a name");
    workspace.write(workspace.get("old.json"));
    workspace.git("rm -q old.json").ok();
    workspace.commit("rename");
    workspace.write("{");
    workspace.commit("break");
    workspace.write(state(json!({"user_name": null, "version": null})));
    workspace.commit("mend badly");
    insta::assert_snapshot!(workspace.transcript(&["audit", "audit HEAD~3..HEAD~2"]), @r#"
    $ stateguard audit
    rejected HASH  old.json  lose a name
      field-removed  /user_name  this field is gone; it held "Ana"
      HASH still has it: git show HASH:old.json
    rejected HASH  .reversa/state.json  break
      invalid-json  the file is cut short at line 1, column 2
      HASH still has it: git show HASH:.reversa/state.json
    rejected HASH  .reversa/state.json  mend badly
      field-removed  /version  this field is gone; it held "1.2.56"
      HASH still has it: git show HASH:.reversa/state.json
    5 commits judged, 3 rejected.
    [exit 1]
    $ stateguard audit HEAD~3..HEAD~2
    1 commit judged, 0 rejected.
    "#);
    workspace.run("audit nowhere").fails(2, "nowhere");
}

#[test]
fn a_merge_answers_only_for_what_it_drops_itself() {
    for (strategy, side, merge) in [("ort", "reject", "accept"), ("ours", "reject", "reject")] {
        let workspace = Workspace::new().in_git();
        workspace.git("switch -qc side").ok();
        workspace.write(STATE.replace("  \"project\": \"shop\",\n", "  \"theirs\": 1,\n"));
        workspace.commit("side");
        workspace.git("switch -q main").ok();
        workspace.write(STATE.replace("\"users\"]", "\"users\"], \"ours\": 1"));
        workspace.commit("main");
        workspace
            .git(&format!("merge -s {strategy} -m merge side"))
            .ok();
        let mut found = verdicts(&workspace, "audit --json");
        found.sort();
        assert_eq!(
            found,
            [
                "main accept".into(),
                format!("merge {merge}"),
                format!("side {side}"),
                "start accept".into()
            ]
        );
    }
}

#[test]
fn staged_judges_the_index_by_the_configuration_as_it_stands() {
    let workspace = Workspace::new();
    workspace.git("init -q").ok();
    workspace.git("add -A").ok();
    workspace.run("audit --staged").ok();
    workspace.commit("start");
    workspace.write(state(json!({"user_name": null})));
    workspace.run("audit --staged").ok();
    workspace.git("add -A").ok();
    workspace.write(STATE);
    workspace.run("audit --staged").fails(1, "/user_name");
    workspace.put(
        "stateguard.toml",
        "[[file]]\npreset = 'reversa'\nmay_remove = ['/user_name']",
    );
    workspace.run("audit --staged").ok();
}

#[test]
fn a_repository_with_no_commits_has_lost_nothing() {
    let workspace = Workspace::new();
    workspace.git("init -q").ok();
    assert!(workspace.run("audit").ok().contains("0 commits judged"));
}
