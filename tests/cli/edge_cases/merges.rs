//! What a salvage or a repair must not take from a write.

use super::*;

const STATE: &str = "state.json";

fn with_state(text: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.put(STATE, text);
    workspace
        .run("setup --yes --no-service --file state.json")
        .ok();
    workspace
}

#[test]
fn a_servers_answer_is_not_salvaged() {
    let good = r#"{"a":1,"status":"open"}"#;
    let workspace = with_state(good);
    for (answer, command) in [
        (r#"{"error":"boom"}"#, "salvage"),
        (r#"{"error":"bang"}"#, "salvage 3"),
        (r#"{"status":"down","code":7}"#, "salvage"),
    ] {
        save(&workspace, STATE, &format!("HTTP/1.1 500\n\n{answer}\n"));
        workspace.run(command).fails(2, "cannot salvage");
        assert_eq!(workspace.get(STATE), good);
    }
    save(
        &workspace,
        STATE,
        "Here it is:\n{\"a\":1,\"status\":\"done\"}",
    );
    workspace.run("salvage").ok();
    assert_eq!(workspace.get(STATE), r#"{"a":1,"status":"done"}"#);
}

#[test]
fn an_old_copy_is_known_after_a_restore_an_accept_or_a_checkout() {
    type Step = fn(&Workspace);
    let steps: [(Step, &str); 4] = [
        (
            |it| _ = it.run("restore 2").ok(),
            r#"{"a":2,"b":5,"c":1,"d":1}"#,
        ),
        (
            |it| _ = it.run("restore 3").ok(),
            r#"{"a":3,"b":5,"c":1,"d":1}"#,
        ),
        (
            |it| _ = it.git("checkout -q state.json").ok(),
            r#"{"a":2,"b":5,"c":1,"d":1}"#,
        ),
        (
            |it| {
                save(it, STATE, r#"{"a":3,"b":1,"c":1}"#);
                it.run("accept").ok();
            },
            r#"{"a":3,"b":5,"c":1}"#,
        ),
    ];
    for (step, repaired) in steps {
        let workspace = with_state(r#"{"a":1,"b":1,"c":1,"d":1}"#);
        save(&workspace, STATE, r#"{"a":2,"b":1,"c":1,"d":1}"#);
        let workspace = workspace.in_git();
        save(&workspace, STATE, r#"{"a":3,"b":1,"c":1,"d":1}"#);
        step(&workspace);
        workspace.run("watch --once");
        save(&workspace, STATE, r#"{"a":1,"b":5,"d":1}"#);
        assert_eq!(workspace.get(STATE), repaired);
    }
}
