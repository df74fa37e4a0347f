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
fn a_pull_request_answers_for_a_merge_that_drops_the_work_of_main() {
    let workspace = Workspace::new().in_git();
    workspace.git("switch -qc side").ok();
    workspace.put("README", "side");
    workspace.commit("side");
    workspace.git("switch -q main").ok();
    workspace.write(state(json!({"theirs": 1})));
    workspace.commit("grow");
    workspace.put("NOTES", "main");
    workspace.commit("later");
    workspace.git("switch -q side").ok();
    workspace.git("merge -s ours -m merge main~1").ok();
    assert_eq!(
        verdicts(&workspace, "audit --json main..side"),
        ["merge reject"]
    );
}

#[test]
fn another_file_under_a_former_name_is_not_judged() {
    let workspace = Workspace::empty();
    workspace.put("old.json", STATE);
    let workspace = workspace.in_git();
    workspace.write(STATE);
    workspace.git("rm -q old.json").ok();
    workspace.commit("rename");
    for text in [r#"{"other": 1}"#, "{}"] {
        workspace.put("old.json", text);
        workspace.commit("other");
    }
    assert!(workspace.run("audit").ok().ends_with(" 0 rejected.\n"));
}

#[test]
fn a_staged_rename_is_no_deletion_and_is_judged_under_its_new_name() {
    let workspace = Workspace::new().in_git();
    workspace.git(&format!("mv {FILE} .reversa/run.json")).ok();
    assert_eq!(
        verdicts(&workspace, "audit --staged --json"),
        ["staged changes accept"]
    );
    workspace.put(".reversa/run.json", state(json!({"user_name": null})));
    workspace.git("add -A").ok();
    workspace.run("audit --staged").fails(1, "/user_name");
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

/// Three commits on `main`: "start", "grow", and "lose", which drops `user_name`.
fn with_a_loss() -> Workspace {
    let workspace = Workspace::new().in_git();
    workspace.write(numbered(1));
    workspace.commit("grow");
    workspace.write(state(json!({"user_name": null})));
    workspace.commit("lose");
    workspace
}

fn clone_of(origin: &Workspace, options: &str) -> Workspace {
    origin.git("config uploadpack.allowFilter true").ok();
    origin
        .git(&format!("clone -q --no-local {options} . ../clone"))
        .ok();
    let mut clone = origin.clone();
    clone.root = origin.top.join("clone");
    clone
}

#[test]
fn the_users_git_settings_change_nothing() {
    let workspace = Workspace::empty();
    workspace.put("old.json", STATE);
    workspace.put("notes", "one\ntwo\nthree\n");
    let workspace = workspace.in_git();
    workspace.write(state(json!({"user_name": null})));
    workspace.put("moved", "one\ntwo\nthree\nfour\n");
    workspace.git("rm -q old.json notes").ok();
    workspace.commit("rename");
    workspace.git("switch -qc side").ok();
    workspace.write(state(json!({"user_name": null, "theirs": 1})));
    workspace.commit("ação");
    workspace.git("switch -q main").ok();
    workspace.git("merge --no-ff -s ours -m merge side").ok();

    let expected = [
        "start accept",
        "rename reject",
        "ação accept",
        "merge reject",
    ];
    assert_eq!(verdicts(&workspace, "audit --json"), expected);
    for setting in [
        "log.follow true",
        "log.showRoot false",
        "log.diffMerges first-parent",
        "diff.renames copies",
        "diff.renameLimit 1",
        "diff.orderFile nowhere",
        "color.ui always",
        "i18n.logOutputEncoding ISO-8859-1",
    ] {
        workspace.git(&format!("config --global {setting}")).ok();
        assert_eq!(verdicts(&workspace, "audit --json"), expected, "{setting}");
    }
}

/// Git stores the file with a line before it, so what is stored is not JSON. The filter refuses anything else.
fn with_filter(workspace: &Workspace) {
    for setting in [
        "clean 'echo sealed; cat'",
        "smudge 'read -r line && [ \"$line\" = sealed ] && cat'",
        "required true",
    ] {
        workspace.git(&format!("config filter.seal.{setting}")).ok();
    }
    workspace.put(".gitattributes", "*.json filter=seal\n");
}

#[test]
fn it_reads_through_filters_and_also_what_was_stored_before_them() {
    let workspace = Workspace::new().in_git();
    with_filter(&workspace);
    workspace.write(state(json!({"version": null})));
    workspace.commit("seal and lose");
    assert_eq!(
        workspace.git(&format!("show HEAD:{FILE}")).ok(),
        format!("sealed\n{}", workspace.read())
    );
    workspace.write(state(json!({"version": null, "more": 1})));
    workspace.commit("grow");
    assert_eq!(
        verdicts(&workspace, "audit --json"),
        ["start accept", "seal and lose reject", "grow accept"]
    );

    workspace.write(state(json!({"version": null, "new": 1})));
    workspace.git("add -A").ok();
    assert_eq!(
        workspace.run("audit --staged --json").json()["violations"],
        json!([{"rule": "field-removed", "path": "/more", "message": "this field is gone; it held 1"}])
    );

    workspace.git("config filter.seal.smudge false").ok();
    workspace
        .run("audit")
        .fails(2, "cannot read .reversa/state.json of commit");
}

#[test]
fn it_reads_through_a_filter_that_was_dropped_since() {
    let workspace = Workspace::new();
    workspace.git("init -q").ok();
    with_filter(&workspace);
    workspace.commit("start");
    let has_option = workspace.git("--attr-source=HEAD version").code == 0;
    if !needs("git 2.41", has_option) {
        return;
    }
    workspace.put(".gitattributes", "");
    workspace.write(state(json!({"version": null})));
    workspace.commit("unseal and lose");
    assert_eq!(
        verdicts(&workspace, "audit --json"),
        ["start accept", "unseal and lose reject"]
    );
}

#[test]
fn it_warns_only_when_the_range_reaches_the_end_of_a_shallow_clone() {
    let origin = with_a_loss();
    origin.write(state(json!({"user_name": null, "more": 1})));
    origin.commit("more");
    let clone = clone_of(&origin, "--depth 2");
    insta::assert_snapshot!(clone.transcript(&["audit", "audit HEAD~1..", "audit --staged", "audit HEAD~3.."]), @r"
    $ stateguard audit
    2 commits judged, 0 rejected.
    warning: this is a shallow clone, so a loss in or before HASH cannot be seen
    hint: run `git fetch --unshallow`, then audit again
    $ stateguard audit HEAD~1..
    1 commit judged, 0 rejected.
    $ stateguard audit --staged
    0 staged files judged, 0 rejected.
    $ stateguard audit HEAD~3..
    error: cannot read the history of .reversa/state.json: `git rev-list` failed in /clone: fatal: bad revision 'HEAD~3..'
    hint: this is a shallow clone; check the name, or run `git fetch --unshallow`
    [exit 2]
    ");
    let run = clone.run("audit --json");
    let commits = run.json_lines();
    let hidden: Vec<_> = commits.iter().map(|c| &c["parents_hidden"]).collect();
    assert_eq!(hidden, [true, false]);
    assert_eq!(run.err, clone.run("audit").err);

    // The clone is still marked as shallow, but its oldest commit is the true root.
    clone.git("fetch -q --depth 4").ok();
    assert_eq!(
        clone.git("rev-parse --is-shallow-repository").ok(),
        "true\n"
    );
    let run = clone.run("audit");
    assert_eq!((run.code, run.err.as_str()), (1, ""));
}

#[test]
fn it_names_what_a_partial_clone_lacks_and_does_not_fetch_it() {
    for (filter, lack) in [
        ("blob:none", ".reversa/state.json of commit HASH"),
        ("tree:0", "the history of .reversa/state.json"),
    ] {
        let clone = clone_of(&with_a_loss(), &format!("--filter={filter}"));
        let objects = clone.git("count-objects -v").ok();
        assert_eq!(
            clone.transcript(&["audit"]),
            format!(
                "$ stateguard audit\n\
                 error: /clone is a partial clone, and lacks {lack}\n\
                 hint: stateguard never fetches; run `git fetch --refetch --no-filter` first\n\
                 [exit 2]\n"
            )
        );
        assert_eq!(clone.git("count-objects -v").ok(), objects);
        clone.git("fetch -q --refetch --no-filter").ok();
        assert_eq!(
            verdicts(&clone, "audit --json"),
            ["start accept", "grow accept", "lose reject"]
        );
    }
}

#[test]
fn it_takes_gits_revision_options_in_the_order_given() {
    let workspace = with_a_loss();
    workspace.git("branch -m side").ok();
    workspace.git("tag first HEAD~2").ok();
    workspace.git("switch -qc main HEAD~1").ok();
    workspace.git("update-ref refs/remotes/origin/a HEAD").ok();
    let all = ["start accept", "grow accept", "lose reject"];
    for (line, expected) in [
        ("--json", &all[..2]),
        ("--all --json", &all[..]),
        ("--json --branches", &all[..]),
        ("--branches=ma* --json", &all[..2]),
        ("--glob heads/si* --json", &all[..]),
        ("--exclude=side --branches --json", &all[..2]),
        ("--branches --exclude=side --json", &all[..]),
        ("--tags --json", &all[..1]),
        ("side --json ^main", &all[2..]),
        ("side --not main --json", &all[2..]),
        ("--not first --not side --json", &all[1..]),
        ("--branches --not --remotes --json", &all[2..]),
        ("--since 2001-01-01 --json", &all[..2]),
        ("--until=2001-01-01 --json", &[]),
    ] {
        let run = workspace.run(&format!("audit {line}"));
        assert_eq!(run.err, "", "{line}");
        let found = verdicts(&workspace, &format!("audit {line}"));
        assert_eq!(found, expected, "{line}");
    }
    workspace
        .run("audit --staged --all")
        .fails(2, "cannot be used with");
}

#[test]
fn no_argument_makes_git_write_a_file() {
    let workspace = with_a_loss();
    for (line, words) in [
        ("--output=made", "unexpected argument"),
        ("HEAD --output made", "unexpected argument"),
        ("-- --output=made", "a revision does not start with `-`"),
        ("--glob --output=made", "unexpected argument"),
    ] {
        workspace.run(&format!("audit {line}")).fails(2, words);
        assert!(!workspace.path("made").exists(), "{line}");
    }
}
