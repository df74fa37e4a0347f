//! The pages of the manual. `unix/manual.rs` runs their examples.

use std::{
    fs,
    path::{Path, PathBuf},
};

pub fn pages() -> Vec<(PathBuf, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(top.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "md");
    docs.chain(["README.md", "ARCHITECTURE.md", "examples/README.md"].map(|page| top.join(page)))
        .map(|page| (page.clone(), fs::read_to_string(page).unwrap()))
        .collect()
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
