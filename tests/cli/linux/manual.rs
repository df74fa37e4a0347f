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
