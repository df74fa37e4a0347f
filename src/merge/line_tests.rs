//! Merges of text and Markdown.

use proptest::{prelude::*, sample::Index};

use super::{merged::ConflictKind, *};
use crate::{
    document::Format,
    edit,
    samples::{in_format, seeded},
};

fn merged(base: &str, ours: &str, theirs: &str) -> (String, Vec<ConflictKind>) {
    let [(base, policy), (ours, _), (theirs, _)] =
        [base, ours, theirs].map(|text| in_format(Format::Markdown, "", text));
    let versions = Versions {
        base: Some(base.root()),
        ours: ours.root(),
        theirs: theirs.root(),
    };
    let merged = combine(&policy, versions, Side::Ours);
    let text = edit::rewrite(&ours, merged.tree.root())
        .unwrap()
        .bytes()
        .to_vec();
    (
        String::from_utf8(text).unwrap(),
        merged
            .conflicts
            .iter()
            .map(|conflict| conflict.kind)
            .collect(),
    )
}

#[test]
fn a_tick_stays_off_a_task_with_other_words() {
    let (ours, theirs) = ("- [x] Fire the kiln\n", "- [ ] Do not fire the kiln\n");
    assert_eq!(
        merged("- [ ] Fire the kiln\n", ours, theirs),
        (
            format!("{ours}{theirs}"),
            vec![ConflictKind::RemovedByTheirs]
        )
    );
    let (ours, theirs) = ("- [x] Add C++ bindings\n", "- [ ] Add C# bindings\n");
    assert_eq!(
        merged("", ours, theirs),
        (format!("{ours}{theirs}"), vec![])
    );
}

#[test]
fn independent_changes_to_a_plan_are_both_kept() {
    for [base, ours, theirs, expected] in [
        [
            "- [ ] a\n- [ ] b\n",
            "- [ ] a\n  - [ ] Review\n- [ ] b\n",
            "- [ ] a\n- [ ] b\n  - [ ] Review\n",
            "- [ ] a\n  - [ ] Review\n- [ ] b\n  - [ ] Review\n",
        ],
        ["- [ ] a\n", "- [X] a\n", "- ✅ a\n", "- [X] a\n"],
        // Neighbouring lines, which conflict in git's own merge.
        [
            "- [ ] a\n- [ ] b\n",
            "- [x] a\n- [ ] b\n",
            "- [ ] a\n- ✅ b\n",
            "- [x] a\n- ✅ b\n",
        ],
        [
            "- [ ] T1 old\n",
            "- [X] T1 old\n",
            "- [ ] T1 old (and new)\n",
            "- [X] T1 old (and new)\n",
        ],
        [
            "# A\n- [ ] a\n# B\n- [ ] b\n",
            "# A\n# B\n- [ ] b\n- [ ] a\n",
            "# A\n- [x] a\n# B\n- [ ] b\n",
            "# A\n# B\n- [ ] b\n- [x] a\n",
        ],
        [
            "# P\n",
            "# P\n\n## A\n\n- [ ] Test\n",
            "# P\n\n## B\n\n- [ ] Test\n",
            "# P\n\n## A\n\n- [ ] Test\n\n## B\n\n- [ ] Test\n",
        ],
        [
            "# P\n",
            "# P\n```\na\n```\n",
            "# P\n```\nb\n```\n",
            "# P\n```\na\n```\n```\nb\n```\n",
        ],
        [
            "- [ ] a\n",
            "- [ ] a\n- [ ] b\n- [ ] c\n",
            "- [ ] a\n- [ ] b\n- [ ] d\n",
            "- [ ] a\n- [ ] b\n- [ ] c\n- [ ] d\n",
        ],
        ["a\r\nb", "a\r\nb\r\nc", "z\na\nb\n", "z\r\na\r\nb\r\nc"],
        [
            "---\na: 1 # one\n---\nx\n",
            "---\na: 2 # one\n---\nx\n",
            "---\na: 1\nb: 3\n---\nx\ny\n",
            "---\na: 2 # one\nb: 3\n---\nx\ny\n",
        ],
    ] {
        assert_eq!(
            merged(base, ours, theirs),
            (expected.into(), vec![]),
            "{theirs}"
        );
    }
}

#[test]
fn two_changes_to_one_line_are_a_conflict() {
    for ([base, ours, theirs], kind) in [
        (
            ["Status: open\n", "Status: done\n", "Status: blocked\n"],
            ConflictKind::BothChanged,
        ),
        (
            ["# P\nold\n", "# P\none\ntwo\n", "# P\nthree\nfour\n"],
            ConflictKind::BothRewrote,
        ),
        (
            [
                "- [ ] Add the cart page\n",
                "- [x] Add the cart page\n",
                "- [ ] Test the cart page\n",
            ],
            ConflictKind::RemovedByTheirs,
        ),
        (
            [
                "- [ ] Add the cart page\n",
                "",
                "- [ ] Test the cart page\n",
            ],
            ConflictKind::BothRewrote,
        ),
        (
            ["# P\n- [ ] a\n", "# P\n", "# P\n- [x] a\n"],
            ConflictKind::RemovedByOurs,
        ),
    ] {
        assert_eq!(merged(base, ours, theirs).1, [kind], "{theirs}");
    }
}

#[test]
fn a_status_in_a_table_is_one_value() {
    let row = |status: &str| format!("| F2 | {status} |\n");
    let (text, conflicts) = merged(&row("Pending"), &row("Blocked"), &row("Done"));
    assert_eq!(
        (text, conflicts[0]),
        (row("Blocked"), ConflictKind::BothChanged)
    );
}

#[test]
fn equal_events_that_both_sides_logged_are_both_kept() {
    let [(base, policy), (ours, _), (theirs, _)] =
        ["1\n", "1\n2\n9\n", "1\n3\n9\n"].map(|text| in_format(Format::Jsonl, "", text));
    let versions = Versions {
        base: Some(base.root()),
        ours: ours.root(),
        theirs: theirs.root(),
    };
    assert_eq!(
        combine(&policy, versions, Side::Ours).tree.json(),
        b"[1,2,9,3,9]"
    );
}

#[test]
fn the_merge_for_git_keeps_their_spelling_or_leaves_the_file_to_git() {
    let markers = Markers {
        size: 7,
        our_label: "",
        their_label: "",
    };
    let for_git = |format, texts: [&str; 3]| {
        let [(base, policy), (ours, _), (theirs, _)] =
            texts.map(|text| in_format(format, "", text));
        let merged = merge_for_git(&policy, Some(&base), [&ours, &theirs], &markers);
        merged
            .ok()
            .map(|(text, _)| String::from_utf8(text).unwrap())
    };
    let added = "t: !Ref foo\nmode: 0755\non: yes # why\nday: 2026-01-05\n";
    assert_eq!(
        for_git(
            Format::Yaml,
            ["a: 1\n", "a: 2\n", &format!("a: 1\n{added}")]
        ),
        Some(format!("a: 2\n{added}"))
    );
    let added = "day = 2026-01-05\nmost = inf\n";
    assert_eq!(
        for_git(
            Format::Toml,
            ["a = 1\n", "a = 2\n", &format!("a = 1\n{added}")]
        ),
        Some(format!("a = 2\n{added}"))
    );
    assert_eq!(
        for_git(
            Format::Yaml,
            ["# old\na: 1\n", "# old\na: 2\n", "a: 1\nb: 1\n"]
        ),
        Some("a: 2\nb: 1\n".into())
    );
    assert_eq!(
        for_git(
            Format::Yaml,
            ["a: 1\nb: x\n", "a: 2\nb: x\n", "a: 1\nb: !Ref x\n"]
        ),
        None
    );
}

#[test]
fn a_note_follows_its_task_or_is_a_conflict() {
    let markers = Markers {
        size: 7,
        our_label: "",
        their_label: "",
    };
    // Each word is a line: a task if it begins with T, and otherwise a note.
    let plan = |words: &str| -> String {
        let line = |word: &str| match word.starts_with('T') {
            true => format!("- [ ] {word} task\n"),
            false => format!("  {word}\n"),
        };
        words.split(' ').map(line).collect()
    };
    let (base, with_note) = (plan("T1 T2 T3 T4 T5"), plan("T1 note T2 T3 T4 T5"));
    for (other, expected) in [
        ("T2 T3 T4 T5 T1", Some("T2 T3 T4 T5 T1 note")),
        ("T2 T3 T4 T5", None),
        ("T1 T3 T4 T5 T2", Some("T1 note T3 T4 T5 T2")),
        ("T1 T3 T4 T5", Some("T1 note T3 T4 T5")),
        ("T1 T2 T3 T5 T4", Some("T1 note T2 T3 T5 T4")),
        ("T3 T4 T5 T1 T2", Some("T3 T4 T5 T1 note T2")),
    ] {
        let [(base, policy), (one, _), (other, _)] =
            [&base, &with_note, &plan(other)].map(|text| in_format(Format::Markdown, "", text));
        for sides in [[&one, &other], [&other, &one]] {
            let merged = merge_for_git(&policy, Some(&base), sides, &markers).ok();
            let clean = merged.filter(|(_, merged)| merged.conflicts.is_empty());
            let text = clean.map(|(text, _)| String::from_utf8(text).unwrap());
            assert_eq!(text, expected.map(plan));
        }
    }
}

/// Ticks some of six tasks, and adds notes that show who wrote them.
fn worked_on(who: &str, work: &[(Index, bool)]) -> Vec<String> {
    let mut lines: Vec<_> = (0..6)
        .flat_map(|n| [format!("- [ ] T{n} task"), String::new()])
        .collect();
    for (number, (place, is_tick)) in work.iter().enumerate() {
        let at = place.index(lines.len());
        if *is_tick {
            lines[at] = lines[at].replace("[ ]", "[x]");
        } else {
            lines.insert(at, format!("{who}{number}"));
        }
    }
    lines
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_note_or_tick_is_lost_and_merging_again_changes_nothing(
        our_work in prop::collection::vec(any::<(Index, bool)>(), 0..6),
        their_work in prop::collection::vec(any::<(Index, bool)>(), 0..6),
    ) {
        let sides = [worked_on("", &[]), worked_on("ours", &our_work), worked_on("theirs", &their_work)];
        let [base, ours, theirs] = sides.clone().map(|lines| lines.join("\n") + "\n");
        let (text, conflicts) = merged(&base, &ours, &theirs);
        prop_assert_eq!(conflicts, []);
        for line in sides.iter().flatten().filter(|line| !line.is_empty() && !line.contains("[ ]")) {
            prop_assert_eq!(text.lines().filter(|merged| merged == line).count(), 1, "{} in {}", line, text);
        }
        prop_assert_eq!(text.lines().filter(|line| line.is_empty()).count(), 6);
        prop_assert_eq!(merged(&base, &text, &theirs).0, text);
    }
}

/// Each change puts in a line of some kind, or takes one out. A new line ends in a word of its own.
fn scribbled(text: &str, who: &str, changes: &[(Index, Option<&str>)]) -> String {
    let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
    for (number, (place, start)) in changes.iter().enumerate() {
        match *start {
            Some(start @ ("" | "```" | "- [ ] Test")) => {
                lines.insert(place.index(lines.len() + 1), start.into())
            }
            Some(start) => lines.insert(
                place.index(lines.len() + 1),
                format!("{start}{who}{number}x"),
            ),
            None if lines.is_empty() => {}
            None => _ = lines.remove(place.index(lines.len())),
        }
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn scribbles(most: usize) -> impl Strategy<Value = Vec<(Index, Option<&'static str>)>> {
    let starts = vec![
        "",
        "```",
        "- [ ] Test",
        "# ",
        "## ",
        "- [ ] ",
        "  - [x] ",
        "    - ",
        "  ",
        "| Done | ",
        "Say ",
    ];
    let start = prop::option::weighted(0.8, prop::sample::select(starts));
    prop::collection::vec((any::<Index>(), start), 0..most)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn however_lines_are_nested_a_new_one_is_there_once_or_is_reported(
        first in scribbles(16), our_changes in scribbles(5), their_changes in scribbles(5),
    ) {
        let base = scribbled("", "old", &first);
        let texts = [scribbled(&base, "ana", &our_changes), scribbled(&base, "bo", &their_changes), base];
        let [(ours, policy), (theirs, _), (base, _)] = texts.each_ref().map(|text| in_format(Format::Markdown, "", text));
        let versions = Versions { base: Some(base.root()), ours: ours.root(), theirs: theirs.root() };
        let merged = combine(&policy, versions, Side::Ours);
        let (json, lost) = (String::from_utf8_lossy(merged.tree.json()), format!("{:?}", merged.lost));
        let words = texts.iter().flat_map(|text| text.split_whitespace());
        for word in words.filter(|word| word.ends_with('x')) {
            let is_wanted = !texts[2].contains(word) || texts.iter().all(|text| text.contains(word));
            let count = json.matches(word).count();
            let is_doubted = count == 2 && texts[2].contains(word) && !merged.conflicts.is_empty();
            let is_right = count == 1 || is_doubted || (count == 0 && (!is_wanted || lost.contains(word)));
            prop_assert!(is_right, "{} in {} from {:#?}", word, json, texts);
        }
    }
}
