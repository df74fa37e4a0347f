//! Runs the examples in the README and in `docs/`.

use std::path::{Path, PathBuf};

use super::*;

fn pages() -> Vec<(PathBuf, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(top.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "md");
    docs.chain(["README.md", "ARCHITECTURE.md", "examples/README.md"].map(|page| top.join(page)))
        .map(|page| (page.clone(), fs::read_to_string(page).unwrap()))
        .collect()
}

/// Each fenced block, with its language.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.split_once('\n'))
}

/// A page's blocks run in order, in a copy of the example workspace. A block whose first line is a comment that
/// names a file is saved as that file. In a `console` block each `$` line is run, and the lines under it must be
/// in its output, where `…` stands for anything.
#[test]
fn the_examples_do_what_they_show() {
    let mut commands = 0;
    for (page, text) in pages() {
        let workspace = Workspace::new();
        workspace.put("careless-write.json", CARELESS);
        for (language, block) in blocks(&text) {
            if let ("toml", Some(file)) = (
                language,
                block
                    .lines()
                    .next()
                    .and_then(|line| line.strip_prefix("# ")),
            ) {
                workspace.put(
                    &file.replace("settings.toml", "../home/settings.toml"),
                    block,
                );
                assert!(
                    !workspace.run("doctor").out.contains(", line "),
                    "{}: {block}",
                    page.display()
                );
            }
            for example in block.split("$ ").skip(1).filter(|_| language == "console") {
                let (command, expected) = example.split_once('\n').unwrap();
                let output = workspace.shell(&format!("{{ {command}; }} 2>&1")).out;
                let shown = expected
                    .lines()
                    .flat_map(|line| line.split('…'))
                    .try_fold(output.as_str(), |rest, part| {
                        Some(rest.split_once(part.trim())?.1)
                    });
                assert!(
                    shown.is_some() && (expected.contains("error:") || !output.contains("error:")),
                    "{}: {command}\n{output}",
                    page.display()
                );
                commands += 1;
            }
        }
    }
    assert!(commands > 30);
}

#[test]
fn every_link_leads_somewhere() {
    let links = regex::Regex::new(r"\]\(([^):#]+)[#)]").unwrap();
    for (page, text) in pages() {
        for link in links.captures_iter(&text) {
            assert!(
                page.with_file_name(&link[1]).exists(),
                "{}: {}",
                page.display(),
                &link[1]
            );
        }
    }
}

#[test]
fn the_demonstration_heals() {
    let demonstration = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/demo.sh");
    let output = Run::of(Workspace::empty().program("sh").arg(demonstration), "").ok();
    assert!(
        ["scratch file was undone", "repaired #3", "guarded"]
            .iter()
            .all(|words| output.contains(words)),
        "{output}"
    );
}

/// The order of `ARCHITECTURE.md`. A module may import only from those before it, so there are no
/// import circles.
const MODULES: [&str; 22] = [
    "text",
    "error",
    "document",
    "policy",
    "diff",
    "edit",
    "rules",
    "merge",
    "history",
    "decide",
    "report",
    "os",
    "file",
    "store",
    "git",
    "workspace",
    "guard",
    "service",
    "agents",
    "daemon",
    "mcp",
    "cli",
];
/// The modules before this one do no I/O.
const FIRST_WITH_IO: &str = "os";

#[test]
fn imports_follow_the_layers() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let level_of = |name: &str| MODULES.iter().position(|module| *module == name);
    for entry in walkdir::WalkDir::new(&source) {
        let file = entry.unwrap().into_path();
        if file.extension().is_none_or(|ending| ending != "rs")
            || file.to_string_lossy().ends_with("tests.rs")
        {
            continue;
        }
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap();
        let name = Path::new(top).file_stem().unwrap().to_str().unwrap();
        if ["lib", "main", "fuzz", "samples"].contains(&name) {
            continue;
        }
        let level = level_of(name).unwrap_or_else(|| panic!("{name} is not in the list"));
        let text = fs::read_to_string(&file).unwrap();
        for above in &MODULES[level + 1..] {
            let import =
                format!(r"crate::{above}\b|use crate::\{{([^;]*\n    |[^;\n]*\b){above}\b");
            let import = regex::Regex::new(&import).unwrap();
            assert!(
                !import.is_match(&text),
                "{} imports {above}",
                file.display()
            );
        }
        if Some(level) < level_of(FIRST_WITH_IO) {
            for io in ["std::fs", "std::env", "std::process", "::now()"] {
                assert!(!text.contains(io), "{} uses {io}", file.display());
            }
        }
    }
}
