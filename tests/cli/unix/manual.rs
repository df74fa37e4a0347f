//! Runs the examples in the README and in `docs/`.

use super::*;
use crate::manual::pages;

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

#[test]
fn the_night_in_the_readme_can_be_played() {
    let top = env!("CARGO_MANIFEST_DIR");
    let played = Run::of(
        Workspace::empty()
            .program("sh")
            .arg(format!("{top}/examples/night.sh")),
        "",
    )
    .ok();
    let constant = |text: &str| {
        let variable = regex::Regex::new(r"\d\d:\d\d|[a-z]{5}:\d+|pid \d+").unwrap();
        variable.replace_all(text, "").into_owned()
    };
    let readme = std::fs::read_to_string(format!("{top}/README.md")).unwrap();
    let screen = played.split_once('\n').unwrap().1;
    assert!(constant(&readme).contains(&constant(screen)), "{played}");
}
