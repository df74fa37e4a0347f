//! A file that is not UTF-8 is guarded as it is, and nothing rewrites its bytes.

use std::fs;

use crate::{formats::*, workspace::*};

/// Each sample has an "ã", which is one byte in Latin-1.
fn latin_1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| letter as u8).collect()
}

fn bytes(workspace: &Workspace, sample: &Sample) -> Vec<u8> {
    fs::read(workspace.path(sample.name)).unwrap()
}

#[test]
fn it_is_called_that_and_restored_but_never_edited() {
    each(|sample| {
        let (workspace, saved) = (sample.known(""), latin_1(sample.text));
        workspace.put(sample.name, &saved);
        let said = workspace.run("watch --once").ok();
        assert!(said.contains("the file is not UTF-8"), "{said}");
        assert!(!said.contains("text-garbled"), "{said}");

        let apply = format!("apply '{}'", sample.patch);
        workspace.run(&apply).fails(1, "not UTF-8");
        assert_eq!(bytes(&workspace, sample), saved);

        workspace.put(sample.name, "");
        workspace.run("watch --once").fails(1, "Restored #");
        assert_eq!(bytes(&workspace, sample), saved);
    });
}

#[test]
fn its_text_is_not_repaired_or_salvaged_into_a_good_file() {
    let sample = &SAMPLES[2];
    let workspace = sample.known(STRICT);
    let careless = sample.with(&[["fire: todo", "fire: amanhã"], [sample.part, ""]]);
    workspace.put(sample.name, latin_1(&careless));
    workspace
        .run("watch --once --repair")
        .fails(1, "Restored #");
    workspace.run("salvage").fails(2, "not UTF-8");
    assert_eq!(workspace.get(sample.name), sample.text);
    workspace.run("accept").ok();
    assert_eq!(bytes(&workspace, sample), latin_1(&careless));
}

#[test]
fn git_merges_it_line_by_line() {
    let sample = &SAMPLES[2];
    let workspace = sample.known("").in_git();
    workspace.run("merge-driver install").ok();
    workspace.put(sample.name, latin_1(sample.text));
    workspace.commit("saved in Latin-1");
    // Read as UTF-8, the two names are the same.
    let (ours, theirs) = (["later", "soon"], ["João", "Joéo"]);
    workspace.git("switch -q -c side").ok();
    workspace.put(sample.name, latin_1(&sample.with(&[theirs])));
    workspace.commit("theirs");
    workspace.git("switch -q main").ok();
    workspace.put(sample.name, latin_1(&sample.with(&[ours])));
    workspace.commit("ours");
    workspace.git("merge -q side").ok();
    let both = sample.with(&[ours, theirs]);
    assert_eq!(bytes(&workspace, sample), latin_1(&both));
}

#[test]
fn a_patch_or_a_configuration_that_is_not_utf_8_is_refused() {
    let sample = &SAMPLES[2];
    let workspace = sample.known("");
    workspace.put("patch.json", latin_1(r#"{"fire": "amanhã"}"#));
    let mut apply = workspace.command("apply -");
    let patch = fs::File::open(workspace.path("patch.json")).unwrap();
    let output = apply.stdin(patch).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("not UTF-8"));
    assert_eq!(workspace.get(sample.name), sample.text);

    workspace.put("stateguard.toml", latin_1("[[file]]\npath = 'ação.md'"));
    workspace.run("approve").fails(2, "not UTF-8");
}
