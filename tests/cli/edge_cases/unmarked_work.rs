//! Work that has no box, or whose file has the name of a draft.

use super::*;

const GSD_PLAN: &str = ".planning/phases/01-kiln/01-01-PLAN.md";

fn phases(all: &[(&str, &str)]) -> String {
    let phase =
        |(name, status): &(&str, &str)| format!("\n### Phase {name}\n- **Status:** {status}\n");
    format!("# Plan\n{}", String::from_iter(all.iter().map(phase)))
}

fn elements(names: &[&str]) -> String {
    let task = |name: &&str| {
        format!(
            "<task type=\"auto\">\n  <name>Task {name}</name>\n  <files>a.rs</files>\n</task>\n"
        )
    };
    format!(
        "# Plan\n<tasks>\n{}</tasks>\n",
        String::from_iter(names.iter().map(task))
    )
}

/// `salvaged` is nothing for a write that loses nothing.
#[track_caller]
fn check(name: &str, old: &str, new: &str, salvaged: Option<&str>) {
    let workspace = project(&[(name, old), (".planning/STATE.md", "# State\n")]);
    let said = save(&workspace, name, new);
    assert_eq!(workspace.get(name), new);
    assert_eq!(
        said.contains("Glaze pots\" is gone"),
        salvaged.is_some(),
        "{said}"
    );
    assert_eq!(lacks_work(&workspace), salvaged.is_some());
    if let Some(salvaged) = salvaged {
        workspace.run("salvage").ok();
        assert_eq!(workspace.get(name), salvaged);
        assert!(!lacks_work(&workspace));
    }
}

#[test]
fn a_phase_with_only_a_status_is_a_task() {
    let [a, b, c] = [
        ("1: Survey kilns", "complete"),
        ("2: Glaze pots", "pending"),
        ("3: Open shop", "pending"),
    ];
    let (started, other) = (("3: Open shop", "in_progress"), ("2: Buy clay", "pending"));
    let old = phases(&[a, b, c]);
    let check = |new: &[_], salvaged: Option<&[_]>| {
        check(
            "task_plan.md",
            &old,
            &phases(new),
            salvaged.map(phases).as_deref(),
        )
    };
    check(&[a, c], Some(&[a, b, c]));
    check(&[a, started], Some(&[a, b, started]));
    check(&[a, other, c], Some(&[a, b, other, c]));
    check(&[b, c], None);
    check(
        &[
            a,
            ("2: Open shop", "pending"),
            ("3: Glaze all pots twice", "complete"),
        ],
        None,
    );
}

#[test]
fn a_task_element_is_a_task() {
    let [a, b, c] = ["1: Survey kilns", "2: Glaze pots", "3: Open shop"];
    let check = |old: &[_], new: &[_], salvaged: Option<&[_]>| {
        check(
            GSD_PLAN,
            &elements(old),
            &elements(new),
            salvaged.map(elements).as_deref(),
        )
    };
    check(&[a, b, c], &[a, c], Some(&[a, b, c]));
    check(&[a, c, b], &[a, c], Some(&[a, c, b]));
    check(
        &[a, b, c],
        &[a, "2: Open shop"],
        Some(&[a, b, "2: Open shop"]),
    );
    check(
        &[a, b, c],
        &[a, "2: Buy clay", c],
        Some(&[a, b, "2: Buy clay", c]),
    );
    check(&[a, b, c], &[c, a, "2: Glaze the blue pots"], None);
}

#[test]
fn a_task_about_temperature_is_guarded_and_a_draft_is_not() {
    let task = "- [ ] Read it\n";
    let [guarded, drafts] = [
        ["kiln", "temp-sensor", "fix-temp-files"],
        ["kiln.tmp", "kiln-temp", "tmp_kiln"],
    ]
    .map(|names| names.map(|name| format!("tasks/{name}.md")));
    let workspace = project(&Vec::from_iter(
        guarded.iter().chain(&drafts).map(|name| (&**name, task)),
    ));
    for name in guarded.iter().chain(&drafts) {
        save(&workspace, name, "");
        assert_eq!(
            workspace.get(name) == task,
            guarded.contains(name),
            "{name}"
        );
    }
}
