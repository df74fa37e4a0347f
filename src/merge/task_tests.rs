//! Single merges and salvages of tasks, each with its exact text.

use super::*;
use crate::{document::Format, samples::in_format};

/// The text of the merge, and all that it reports.
fn merged(format: Format, keys: &str, texts: [&str; 3]) -> (String, String) {
    let [(base, policy), (ours, _), (theirs, _)] = texts.map(|text| in_format(format, keys, text));
    let versions = Versions {
        base: Some(base.root()),
        ours: ours.root(),
        theirs: theirs.root(),
    };
    let mut merged = combine(&policy, versions, Side::Ours);
    let texts = Texts {
        base: Some(&base),
        theirs: &[theirs.bytes()],
        former: None,
    };
    let document = to_document(&policy, &mut merged, &ours, texts).unwrap();
    let conflicts = merged
        .conflicts
        .iter()
        .map(|conflict| format!("{:?} {}", conflict.kind, conflict.place()));
    let lost = merged.lost.iter().map(|lost| format!("lost {lost}"));
    let ids = merged
        .renumbered
        .iter()
        .map(|change| format!("{} is {}", change.task, change.new_id));
    let report = Vec::from_iter(conflicts.chain(lost).chain(ids));
    (
        String::from_utf8(document.bytes().to_vec()).unwrap(),
        report.join("; "),
    )
}

#[track_caller]
fn table(format: Format, keys: &str, cases: &[([&str; 4], &str)]) {
    for &([base, ours, theirs, text], report) in cases {
        assert_eq!(
            merged(format, keys, [base, ours, theirs]),
            (text.into(), report.into())
        );
    }
}

#[test]
fn a_task_in_markdown_moves_and_merges_whole() {
    let plan = "- [ ] Fire\n- [ ] Glaze\n";
    table(
        Format::Markdown,
        "",
        &[
            (
                [
                    plan,
                    "- [ ] Fire\n- [ ] Glaze\n- [ ] Sell\n",
                    "- [ ] Fire\n- [ ] Glaze\nin blue\n",
                    "- [ ] Fire\n- [ ] Glaze\nin blue\n- [ ] Sell\n",
                ],
                "",
            ),
            (
                [
                    plan,
                    "- [ ] Fire\n  - [ ] Glaze\n",
                    "- [ ] Fire\n- [ ] Glaze\n  - in blue\n",
                    "- [ ] Fire\n  - [ ] Glaze\n    - in blue\n",
                ],
                "",
            ),
            // Each has put one task under the other.
            (
                [
                    plan,
                    "- [ ] Fire\n  - [ ] Glaze\n",
                    "- [ ] Glaze\n  - [x] Fire\n",
                    "- [x] Fire\n  - [ ] Glaze\n",
                ],
                "",
            ),
            (
                [
                    plan,
                    "- [ ] Fire\n",
                    "- [ ] Fire\n- [ ] Glaze\n  - in blue\n",
                    "- [ ] Fire\n",
                ],
                r#"RemovedByOurs "Glaze"; lost "- [ ] Glaze" in "Glaze"; lost "- in blue" in "Glaze""#,
            ),
            (
                [
                    "## A\n- [ ] Fire\n",
                    "## A\n- [ ] Fire\n### More\n- [ ] Glaze\n",
                    "## A\n- [ ] Fire\n- [ ] Sell\n",
                    "## A\n- [ ] Fire\n- [ ] Sell\n### More\n- [ ] Glaze\n",
                ],
                "",
            ),
        ],
    );
}

#[test]
fn a_change_of_spelling_is_no_change_of_work() {
    table(
        Format::Markdown,
        "",
        &[
            (
                [
                    "- [ ] Fire\n- [ ] Glaze 'it'\n- [ ] Sell\n",
                    "* [ ] Fire\n* [ ] Glaze \"it\"\n* [ ] Sell\n",
                    "- [x] Fire\n- [ ] Glaze 'it' well\n",
                    "* [x] Fire\n- [ ] Glaze 'it' well\n",
                ],
                "",
            ),
            (
                [
                    "| Fire | Pending |\n",
                    "| Fire   | Pending |\n| Sell   | Done    |\n",
                    "|Fire|Done|\n|Sell|Pending|\n",
                    "| Fire   | Done |\n| Sell   | Done    |\n",
                ],
                "",
            ),
        ],
    );
}

#[test]
fn the_later_of_two_tasks_with_one_id_gets_the_next_free_one() {
    table(
        Format::Markdown,
        "",
        &[
            (
                [
                    "- [ ] T08 Fire\n",
                    "- [ ] T08 Fire\n- [x] T09 Glaze\n",
                    "- [ ] T08 Fire\n- [ ] T09 Sell\n- [ ] T10 Bank, after T09\n",
                    "- [ ] T08 Fire\n- [x] T09 Glaze\n- [ ] T11 Sell\n- [ ] T10 Bank, after T11\n",
                ],
                "T09 Sell is T11",
            ),
            (
                [
                    "# P\n",
                    "# P\n- [ ] S3 buckets\n",
                    "# P\n- [ ] S3 logs\n",
                    "# P\n- [ ] S3 buckets\n- [ ] S3 logs\n",
                ],
                "",
            ),
        ],
    );
    let task = |id: u32, title: &str, after: &str| {
        format!("{{\"id\":{id},\"title\":\"{title}\",\"done\":false,\"dependencies\":[{after}]}}\n")
    };
    let ours = task(1, "Fire", "") + &task(2, "Glaze", "");
    table(
        Format::Jsonl,
        "",
        &[(
            [
                &task(1, "Fire", ""),
                &ours,
                &(task(1, "Fire", "2") + &task(2, "Sell", "")),
                &(task(1, "Fire", "3") + &task(2, "Glaze", "") + &task(3, "Sell", "")),
            ],
            "2 Sell is 3",
        )],
    );
    let keyed = |tasks: &[(u32, &str)]| {
        String::from_iter(
            tasks
                .iter()
                .map(|(id, title)| format!("t{id}:\n  title: {title}\n  done: false\n")),
        )
    };
    table(
        Format::Yaml,
        "",
        &[(
            [
                &keyed(&[(1, "Fire")]),
                &keyed(&[(1, "Fire"), (2, "Glaze")]),
                &keyed(&[(1, "Fire"), (2, "Sell")]),
                &keyed(&[(1, "Fire"), (2, "Glaze"), (3, "Sell")]),
            ],
            "t2 Sell is t3",
        )],
    );
}

#[test]
fn a_new_id_changes_no_ordinary_number() {
    for (base, ours, theirs, expected) in [
        (
            "- [ ] 1. Fire\n",
            "- [ ] 2. Glaze\n",
            "- [ ] 2. Sell\n  - ask 2 times\n\nWe open in 2 weeks.\n",
            "- [ ] 3. Sell\n  - ask 2 times\n\nWe open in 2 weeks.\n",
        ),
        (
            "| 1 | Fire | Pending | 1 |\n",
            "| 2 | Glaze | Pending | 5 |\n",
            "| 2 | Sell 2 pots | Pending | 2 |\n",
            "| 3 | Sell 2 pots | Pending | 2 |\n",
        ),
        (
            "- [ ] 1. Fire\n- [ ] T1 Dig\n",
            "- [ ] 2. Glaze\n- [ ] T2 Wash\n",
            "- [ ] 2. Sell 2 after T2\n- [ ] T2 Pack\n",
            "- [ ] 3. Sell 2 after T3\n- [ ] T3 Pack\n",
        ),
    ] {
        let [ours, theirs] = [ours, theirs].map(|added| format!("{base}{added}"));
        let (text, _) = merged(Format::Markdown, "", [base, &ours, &theirs]);
        assert_eq!(text, ours + expected);
    }
}

#[test]
fn references_follow_a_task_to_its_new_id() {
    let task = |id: u32, title: &str, more: &str| {
        format!(r#"{{"id":{id},"title":"{title}","done":false{more}}}"#)
    };
    let parent = |id, title, subtasks: &[String]| {
        task(
            id,
            title,
            &format!(r#","subtasks":[{}]"#, subtasks.join(",")),
        ) + "\n"
    };
    let [dig, wash] = [task(1, "Dig", ""), task(2, "Wash", "")];
    let glaze = task(2, "Glaze", r#","dependencies":["1.2"]"#) + "\n";
    let sell = |id, dry: u32| {
        let names = format!(r#","parentId":{id},"dependencies":[1,"{id}.1","1.{dry}"]"#);
        parent(id, "Sell", &[task(1, "Pack", ""), task(2, "Post", &names)])
            + &task(7, "Bank", &format!(r#","parent":{id},"days":2"#))
            + "\n"
    };
    let base = parent(1, "Fire", std::slice::from_ref(&dig));
    let ours = parent(1, "Fire", &[dig.clone(), wash.clone()]) + &glaze;
    let theirs = parent(1, "Fire", &[dig.clone(), task(2, "Dry", "")]) + &sell(2, 2);
    let expected = parent(1, "Fire", &[dig, wash, task(3, "Dry", "")]) + &glaze + &sell(8, 3);
    table(
        Format::Jsonl,
        "",
        &[(
            [&base, &ours, &theirs, &expected],
            "2 Dry is 3; 2 Sell is 8",
        )],
    );
}

#[test]
fn a_module_is_pending_or_analysed() {
    let state = |done: &str, pending: &str| {
        format!(
            r#"{{"checkpoints":{{"a":{{"modules_analyzed":[{done}],"modules_pending":[{pending}]}}}}}}"#
        )
    };
    let [base, done, pending] = [state("", ""), state("\"cart\"", ""), state("", "\"cart\"")];
    table(
        Format::Json,
        "preset = 'reversa'",
        &[
            ([&base, &done, &pending, &done], ""),
            ([&base, &pending, &done, &done], ""),
        ],
    );
}

#[test]
fn a_value_that_gives_way_is_named_with_its_task() {
    let task = |status: &str| format!("- title: Fire\n  status: {status}\n");
    table(
        Format::Yaml,
        "",
        &[(
            [
                &task("pending"),
                &task("blocked"),
                &task("done"),
                &task("blocked"),
            ],
            r#"BothChanged "Fire"; lost "done" in "Fire""#,
        )],
    );
}

#[test]
fn comments_stay_with_their_task() {
    let [fire, glaze, sell] =
        ["Fire", "Glaze", "Sell"].map(|title| format!("- title: {title}\n  done: false\n"));
    let noted = "# hot\n- title: Glaze # blue\n  done: false\n  # twice\n";
    table(
        Format::Yaml,
        "",
        &[
            (
                [
                    &format!("{fire}{glaze}"),
                    &format!("{glaze}{sell}{fire}"),
                    &format!("{fire}{noted}"),
                    &format!("{noted}{sell}{fire}"),
                ],
                "",
            ),
            (
                [
                    &format!("{fire}{noted}{sell}"),
                    &format!("{fire}{noted}{sell}- 1\n"),
                    &format!("{fire}{sell}"),
                    &format!("{fire}{sell}- 1\n"),
                ],
                "",
            ),
            (
                [
                    &format!("{fire}{glaze}"),
                    &fire,
                    &format!("{fire}{glaze}  # twice\n"),
                    &fire,
                ],
                r##"lost "# twice" in "Glaze""##,
            ),
            (
                [
                    "a: |\n  # text\nb: 1\n",
                    "a: |\n  # text\nb: 2\n",
                    "a: |\n  x\nb: 1\n",
                    "a: |\n  x\nb: 2\n",
                ],
                "",
            ),
        ],
    );
}

#[test]
fn equally_near_bases_keep_the_work_of_both_sides() {
    let plan = |ticks: &str| {
        let task = |(tick, title)| format!("- [{tick}] {title}\n");
        let text = String::from_iter(
            ticks
                .chars()
                .zip(["Fire", "Glaze", "Sell", "Bank"])
                .map(task),
        );
        in_format(Format::Markdown, "", &text)
    };
    // From the newer version the write would reopen Glaze, and from the older one it would not tick Sell.
    let [(newer, policy), (older, _), (write, _)] = ["xx  ", "  x ", "x xx"].map(plan);
    let found = nearest(&policy, write.root(), [older.root(), plan("x   ").0.root()]).unwrap();
    assert_eq!((found.index, found.ties), (0, vec![1]));
    let base = common_base(&policy, newer.root(), older.root());
    let versions = Versions {
        base: Some(base.root()),
        ours: newer.root(),
        theirs: write.root(),
    };
    assert_eq!(
        combine(&policy, versions, Side::Ours).tree.json(),
        plan("xxxx").0.tree().json()
    );
}

#[test]
fn a_salvage_has_the_former_text_and_no_placeholder() {
    let rules = "# Shop rules\n\n## Money\nPrices are whole cents.\nRound once.\n\n## Tests\nEach feature has one.\nUse a real database.\n";
    let steps = "- [x] T1 Fire\n- [ ] T2 Glaze\n  - in blue\n- [ ] T3 Sell\n";
    let event = |minute: u32| format!("{{\"at\": {minute}, \"by\": \"Ana\"}}\n");
    for (format, keys, former, write, expected) in [
        (
            Format::Markdown,
            "",
            rules,
            "# [PROJECT_NAME] rules\n\n<!-- Fill this in. -->\n## [RULE_NAME]\n[RULE_TEXT]\n",
            rules.to_owned(),
        ),
        (
            Format::Markdown,
            "",
            rules,
            "# Shop rules\n\n## Money\n… (unchanged)\n\n## Tests\nEach feature has one.\nUse a real database.\nRun them daily.\n",
            format!("{rules}Run them daily.\n"),
        ),
        (
            Format::Markdown,
            "",
            steps,
            "- [x] T1 Fire\n- [ ] T2 Pack\n  - in straw\n- [ ] T3 Sell\n",
            steps.replace("- [ ] T3", "- [ ] T4 Pack\n  - in straw\n- [ ] T3"),
        ),
        (
            Format::Markdown,
            "",
            "- [ ] T1 Fire\n- [ ] T2 Glaze\n",
            "- [x] T1 Lit the kiln\n",
            "- [x] T1 Lit the kiln\n- [ ] T2 Glaze\n".into(),
        ),
        // Only the task's own line went, and its note seemed to be that of the task above.
        (
            Format::Markdown,
            "",
            steps,
            "- [x] T1 Fire\n  - in blue\n- [x] T3 Sell\n",
            steps.replace("[ ] T3", "[x] T3"),
        ),
        (
            Format::Markdown,
            "",
            "- [x] Add the cart page\n",
            "- [ ] Test the cart page\n",
            "- [x] Add the cart page\n- [ ] Test the cart page\n".into(),
        ),
        (
            Format::Markdown,
            "",
            steps,
            "[... existing tasks remain the same ...]\n- [x] T3 Sell\n\nAnd then... we rest.\n",
            steps.replace("[ ] T3", "[x] T3") + "\nAnd then... we rest.\n",
        ),
        (
            Format::Json,
            "",
            r#"[{"id": 1, "title": "Fire", "done": true}, {"id": 2, "title": "Sell", "done": false}]"#,
            r#"["... (unchanged)", {"id": 2, "title": "Sell", "done": true}]"#,
            r#"[{"id": 1, "title": "Fire", "done": true}, {"id": 2, "title": "Sell", "done": true}]"#.into(),
        ),
        (
            Format::Yaml,
            "",
            "# (prices omitted)\nnote: in blue\nsteps:\n  - a\n  - b\nday: 1\n",
            "note: ... (unchanged)\nsteps:\n  - a\n  # ... (unchanged)\nday: 2\n",
            "# (prices omitted)\nnote: in blue\nsteps:\n  - a\n  - b\nday: 2\n".into(),
        ),
        (
            Format::Jsonl,
            "preset = 'log'",
            &event(1),
            &event(2),
            event(1) + &event(2),
        ),
        (
            Format::Yaml,
            "",
            "# Steps\nsteps:\n  - 'a'   # first\n\n  # then\n  - b\n",
            "steps: [a]\n",
            "# Steps\nsteps:\n  - 'a'   # first\n\n  # then\n  - b\n".into(),
        ),
    ] {
        let [(former, policy), (write, _)] =
            [former, write].map(|text| in_format(format, keys, text));
        let mut merged = without_losses(&policy, former.root(), write.root());
        let texts = Texts {
            base: None,
            theirs: &[former.bytes()],
            former: Some(&former),
        };
        let result = to_document(&policy, &mut merged, &write, texts).unwrap();
        assert_eq!(str::from_utf8(result.bytes()).unwrap(), expected);
    }
}

#[test]
fn an_entry_that_both_sides_add_is_there_once_though_one_drops_a_similar_entry() {
    let (task, note) = ("- [ ] Fire the kiln\n", "  - Note: ask about the X\n");
    let record = "{\"by\": \"Ana\", \"text\": \"ask about the X\"}\n";
    for (format, above, entry) in [
        (Format::Markdown, task, note),
        (Format::Markdown, "# Notes\n\n", "Ask Ana about the X.\n"),
        (Format::Jsonl, "", record),
    ] {
        let [old, new] = ["clay", "glaze"].map(|word| entry.replace('X', word));
        let (base, replaced) = (format!("{above}{old}"), format!("{above}{new}"));
        let both = format!("{base}{new}");
        for [ours, theirs] in [[&replaced, &both], [&both, &replaced]] {
            table(format, "", &[([&base, ours, theirs, &replaced], "")]);
        }
    }
}

#[test]
fn a_tick_stays_a_tick_though_the_other_side_adds_a_finished_task_in_the_same_words() {
    let (open, done) = ("- [ ] Run the tests\n", "- [x] Run the tests\n");
    for more in ["- [ ] Deploy\n", "  - use nextest\n\n# Cart\n\n"] {
        let [theirs, both] = [open, done].map(|first| format!("{first}{more}{done}"));
        let kept = more.strip_prefix("- ").map_or("", |_| more);
        let [base, ours] = [open, done].map(|first| format!("{first}{kept}"));
        table(
            Format::Markdown,
            "",
            &[([&base, &ours, &theirs, &both], "")],
        );
    }
}

#[test]
fn what_one_side_drops_does_not_make_one_place_of_two() {
    table(
        Format::Markdown,
        "",
        &[
            (
                [
                    "Alpha one.\nBeta two.\n",
                    "Alpha one.\nRome is far.\nPears are ripe.\n",
                    "Alpha one.\nPears are ripe.\nBeta two.\nQuiet evening now.\n",
                    "Alpha one.\nRome is far.\nPears are ripe.\nQuiet evening now.\n",
                ],
                "",
            ),
            (
                [
                    "- [ ] Fire\n- [x] Glaze\n- [x] Sell\n",
                    "- [ ] Fire\n- [ ] Sweep\n",
                    "- [ ] Fire\n- [x] Sell\n- [ ] Rest\n",
                    "- [ ] Fire\n- [ ] Sweep\n- [ ] Rest\n",
                ],
                "",
            ),
        ],
    );
}
