//! Holds the source to the structure that `ARCHITECTURE.md` describes.

mod imports;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    path::Path,
};

use self::imports::{Module, Modules};

/// The order of `ARCHITECTURE.md`. A folder may import only from those before it.
const FOLDERS: &[&str] = &[
    "text",
    "error",
    "document",
    "policy",
    "task",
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
    "moves",
    "losses",
    "guard",
    "inspect",
    "commands",
    "service",
    "agents",
    "daemon",
    "mcp",
    "cli",
];
/// The folders before this one do no I/O.
const FIRST_WITH_IO: &str = "os";

fn source() -> Modules {
    Modules::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"))
}

fn folder_of(module: &str) -> &str {
    let inside = module.trim_start_matches("crate::");
    inside.split([':', ' ']).next().unwrap()
}

fn level_of(folder: &str) -> usize {
    let level = FOLDERS.iter().position(|listed| *listed == folder);
    level.unwrap_or_else(|| panic!("{folder} is not in the list"))
}

#[test]
fn imports_follow_the_layers() {
    let modules = source();
    for (module, used) in modules.uses() {
        let level = level_of(folder_of(&module));
        for other in used.iter().filter(|other| *other != "crate") {
            assert!(
                level_of(folder_of(other)) <= level,
                "{module} imports {other}"
            );
        }
        if level < level_of(FIRST_WITH_IO) {
            for io in ["std::fs", "std::env", "std::process", "::now()"] {
                assert!(!modules.0[&module].text.contains(io), "{module} uses {io}");
            }
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = circles(&source());
    assert!(circles.is_empty(), "\n{}", circles.join("\n"));
}

#[test]
fn a_circle_is_found_through_a_re_export_which_is_none_by_itself() {
    let circles_with = |code_of_b: &str| {
        let files = [
            ("crate::x", "pub use self::{a::A, b::B};"),
            ("crate::x::a", "use crate::{x::{self}}; struct A(x::B);"),
            ("crate::x::b", code_of_b),
        ];
        let modules = files.map(|(name, text)| (name.to_owned(), Module::parse(text)));
        circles(&Modules(modules.into()))
    };
    assert_eq!(circles_with("struct B; // Not a super::A."), [""; 0]);
    assert_eq!(
        circles_with("use super::A as Other; struct B(Box<Other>);"),
        ["crate::x::a -> crate::x::b -> crate::x::a"]
    );
}

/// The shortest circle through each module that is in one.
fn circles(modules: &Modules) -> Vec<String> {
    let uses = modules.uses();
    let mut seen = BTreeSet::new();
    uses.keys()
        .filter_map(|module| shortest_circle(&uses, module))
        .filter(|circle| seen.insert(BTreeSet::from_iter(circle.clone())))
        .map(|circle| circle.join(" -> "))
        .collect()
}

fn shortest_circle(uses: &BTreeMap<String, BTreeSet<String>>, start: &str) -> Option<Vec<String>> {
    let mut paths = VecDeque::from([vec![start.to_owned()]]);
    let mut reached = BTreeSet::new();
    while let Some(path) = paths.pop_front() {
        for next in uses.get(path.last()?).into_iter().flatten() {
            let longer = [&path[..], std::slice::from_ref(next)].concat();
            if next == start {
                return Some(longer);
            }
            if reached.insert(next) {
                paths.push_back(longer);
            }
        }
    }
    None
}
