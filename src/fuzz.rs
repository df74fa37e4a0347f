//! What must hold for any bytes at all. `tests/fuzz` drives these with libFuzzer, and the tests below with fixed input.
#![allow(clippy::unwrap_used)]

use std::{path::Path, time::Duration};

use crate::{
    diff::Diff,
    document::{Document, Format, Kind, Recovered},
    edit,
    history::{Entry, EntryId, Event},
    merge::{self, Side, Versions},
    policy::{Keep, preset},
    report, rules,
    store::{Store, StoreRoot},
};

const STATE: &[u8] = include_bytes!("../examples/shop/.reversa/state.json");

/// Parsing, the diagnosis of what does not parse, and all that is then done with a document.
pub fn document(bytes: &[u8]) {
    let (policy, good) = (
        preset::Presets::default()
            .named(preset::DEFAULT)
            .unwrap()
            .policy
            .clone(),
        Document::parse(STATE).unwrap(),
    );
    if let Ok(commented) = Document::with_comments(bytes.to_vec().into()) {
        let rewritten = edit::rewritten_bytes(&commented, good.root());
        assert!(
            Document::with_comments(rewritten.into())
                .unwrap()
                .root()
                .has_same_value(good.root())
        );
    }
    let parsed = good.read_next(bytes.to_vec().into());
    rules::judge(&policy, &good, parsed.as_ref());
    let write = match parsed {
        Ok(document) => {
            assert!(
                rules::judge(&policy, &document, Ok(&document))
                    .all()
                    .next()
                    .is_none()
            );
            report::diff::changes(Diff::new(&policy, good.root(), document.root()));
            let rewritten = edit::rewrite(&good, document.root()).unwrap();
            assert!(rewritten.root().has_same_value(document.root()));
            Some(document.into_tree())
        }
        Err(error) => {
            assert!(!error.to_string().contains(char::is_control));
            Recovered::read(Format::Json, Kind::Object, bytes).map(|recovered| recovered.tree)
        }
    };
    if let Some(write) = write {
        let versions = Versions {
            base: Some(good.root()),
            ours: good.root(),
            theirs: write.root(),
        };
        let merged = merge::merge(&policy, versions, Side::Ours);
        if let Ok(salvaged) = edit::rewrite(&good, merged.tree.root()) {
            assert!(rules::judge(&policy, &good, Ok(&salvaged)).passes());
        }
    }
}

/// The same for each of the other formats. The bytes are two versions, with a form feed between.
pub fn formats(bytes: &[u8]) {
    let mut versions = bytes.splitn(2, |&byte| byte == b'\x0c');
    let (old, new) = (
        versions.next().unwrap_or_default(),
        versions.next().unwrap_or_default(),
    );
    let presets = preset::Presets::default();
    for format in [
        Format::Jsonl,
        Format::Yaml,
        Format::Toml,
        Format::Markdown,
        Format::Text,
    ] {
        let Ok(old) = Document::read(format, old.to_vec().into()) else {
            Recovered::read(format, Kind::Object, old);
            continue;
        };
        let policy = &presets.for_format(format, Some(&old)).unwrap().policy;
        assert_eq!(
            rules::judge(policy, &old, Ok(&old)),
            rules::Verdict::default()
        );
        assert_eq!(
            edit::rewrite(&old, old.root()).unwrap().source(),
            old.source()
        );
        let Ok(new) = old.read_next(new.to_vec().into()) else {
            continue;
        };
        rules::judge(policy, &old, Ok(&new));
        merge::without_losses(policy, old.root(), new.root());
        let versions = Versions {
            base: None,
            ours: old.root(),
            theirs: new.root(),
        };
        edit::rewrite(&old, merge::merge(policy, versions, Side::Ours).tree.root()).ok();
        let is_plain =
            str::from_utf8(bytes).is_ok_and(|text| !text.contains(['\0', '\r', '\u{feff}']));
        if let Ok(rewritten) = edit::rewrite(&old, new.root())
            && is_plain
            && !format.has_lines()
        {
            assert!(rewritten.root().has_same_value(new.root()));
        }
    }
}

/// Whatever a journal holds, it can be read from both ends and pruned, and a new entry is found at its end.
pub fn journal(folder: &Path, bytes: &[u8]) {
    let store = Store::lock(
        &StoreRoot::personal(folder.to_owned()),
        "/state.json".as_ref(),
        Duration::ZERO,
    )
    .unwrap();
    std::fs::write(store.path().join("journal.jsonl"), bytes).unwrap();
    std::fs::remove_file(store.path().join("kept.json")).ok();
    let mut journal = store.journal().unwrap();
    let mut backwards: Vec<_> = journal.newest_first().collect();
    backwards.reverse();
    assert_eq!(backwards, journal.oldest_first().collect::<Vec<_>>());
    assert_eq!(journal.latest().unwrap().0.as_ref(), backwards.last());
    journal.find(EntryId::default().next());
    let losses = store.catch_up(store.saved_losses().unwrap()).unwrap();
    store.prune(&Keep::default(), &losses).unwrap();

    let entry = Entry::new(
        journal.end().id.next(),
        jiff::Timestamp::UNIX_EPOCH,
        Event::Pinned,
        Default::default(),
    );
    journal.append(&entry).unwrap();
    assert_eq!(journal.latest().unwrap(), (Some(entry), false));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::samples::seeded;

    const JOURNAL: &[u8] = br#"{"id":1,"time":"2026-04-26T10:30:00Z","event":"suspended","violations":[],"warnings":[],"repeats":1,"state":{"mode":"guarding","identity":{}}}
{"id":2,"time":"2026-04-26T10:31:00Z","event":"resumed","violations":[],"warnings":[],"repeats":1,"state":{"mode":"guarding","identity":{}}}
"#;

    const PLAN: &[u8] = "---\na: [1]\n---\n# Plan\n- [x] T1 é\n```\n- [ ] b\n```\n| T2 | ✅ |\n\x0c---\nb: 2\n---\n- [ ] T1 é c\n## Plan\n".as_bytes();
    const LOG: &[u8] = b"{\"id\": 1}\n\n[2]\n\x0c{\"id\": 1, \"a\": null}\n3";
    const SETTINGS: &[u8] = b"a = 1 # one\n[t]\nb = [2]\n\x0c[t]\nb = [2, 3]\n[[u]]\n";

    fn damaged(whole: &'static [u8]) -> impl Strategy<Value = Vec<u8>> {
        let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"{}[]\",:\\\n\0/u"[..])];
        (
            0..whole.len(),
            0..whole.len(),
            prop::collection::vec(byte, 0..6),
        )
            .prop_map(|(from, length, bytes)| {
                [
                    &whole[..from],
                    &bytes,
                    &whole[(from + length * length / whole.len()).min(whole.len())..],
                ]
                .concat()
            })
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn damaged_documents(bytes in damaged(STATE)) {
            document(&bytes);
        }

        #[test]
        fn damaged_files_of_other_formats(bytes in prop_oneof![damaged(PLAN), damaged(LOG), damaged(SETTINGS)]) {
            formats(&bytes);
        }

        #[test] fn damaged_journals(bytes in damaged(JOURNAL)) {
            journal(tempfile::tempdir().unwrap().path(), &bytes);
        }
    }
}
