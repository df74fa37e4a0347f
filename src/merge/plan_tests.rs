//! Seeded plans in each format. Their tasks read much alike, share subtasks and reuse ids, and no merge
//! may put the work of one on another.

use std::{collections::BTreeSet, sync::Arc};

use proptest::{prelude::*, sample::Index};
use regex::Regex;
use serde_json::{Value, json};

use super::*;
use crate::{
    document::{Document, Format},
    policy::Policy,
    samples::{in_format, seeded},
};

const SECTIONS: [&str; 2] = ["front", "back"];
const CHORE: &str = "Write tests";

#[derive(Debug, Clone)]
struct Task {
    id: usize,
    title: String,
    section: usize,
    is_done: bool,
    /// Whether its one subtask is done.
    has_tests: bool,
    notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Edit {
    Add,
    Tick,
    TickChore,
    Note,
    Reopen,
    Remove,
    /// Removes a task, and puts one that is much like it in its place, under its id.
    Replace,
    Reorder,
    Move,
}

const PROGRESS: &[Edit] = &[Edit::Add, Edit::Tick, Edit::TickChore, Edit::Note];
const LOSSES: &[Edit] = &[Edit::Reopen, Edit::Remove];
const OTHERS: &[Edit] = &[Edit::Replace, Edit::Reorder, Edit::Move];

type Edits = Vec<(Edit, Index)>;

fn edits(kinds: &[&[Edit]]) -> impl Strategy<Value = Edits> + use<> {
    prop::collection::vec((prop::sample::select(kinds.concat()), any::<Index>()), 1..5)
}

/// `who` is a word that goes into each title and note, so that no two writers make the same one.
fn edited(plan: &[Task], who: &str, edits: &Edits) -> Vec<Task> {
    let mut plan = plan.to_vec();
    for (number, &(edit, place)) in edits.iter().enumerate() {
        let new = Task {
            id: plan.iter().map(|task| task.id).max().unwrap_or(0) + 1,
            title: format!("Build the {who}{} page", char::from(b'a' + number as u8)),
            section: place.index(2),
            is_done: false,
            has_tests: false,
            notes: Vec::new(),
        };
        let at = place.index(plan.len().max(1));
        match edit {
            Edit::Add => plan.push(new),
            Edit::Tick => plan[at].is_done = true,
            Edit::TickChore => plan[at].has_tests = true,
            Edit::Note => plan[at].notes.push(format!("note{who}{number}")),
            Edit::Reopen => plan[at].is_done = false,
            Edit::Remove => _ = plan.remove(at),
            Edit::Replace => {
                let Task { id, section, .. } = plan[at];
                plan[at] = Task { id, section, ..new };
            }
            Edit::Reorder => plan[at..].rotate_left(1),
            Edit::Move => plan[at].section = 1 - plan[at].section,
        }
    }
    plan
}

fn first_plan(progress: &Edits) -> Vec<Task> {
    let mut plan = edited(&[], "first", &vec![(Edit::Add, progress[0].1); 10]);
    for (index, task) in plan.iter_mut().enumerate() {
        (task.section, task.is_done) = (index % 2, index % 3 == 0);
    }
    edited(&plan, "early", progress)
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    List,
    NumberedList,
    Table,
    Yaml,
    Toml,
    JsonLines,
    Json,
    Jsonc,
}

fn forms() -> impl Strategy<Value = Form> {
    use Form::*;
    prop::sample::select(vec![
        List,
        NumberedList,
        Table,
        Yaml,
        Toml,
        JsonLines,
        Json,
        Jsonc,
    ])
}

fn status(is_done: bool) -> &'static str {
    if is_done { "done" } else { "pending" }
}

impl Form {
    fn task(self, task: &Task) -> String {
        let Task { id, title, .. } = task;
        let (state, chore) = (status(task.is_done), status(task.has_tests));
        let [tick, chore_tick] =
            [task.is_done, task.has_tests].map(|done| if done { 'x' } else { ' ' });
        let notes =
            |sign: &str| String::from_iter(task.notes.iter().map(|note| format!("{sign}{note}\n")));
        let under = format!("  - [{chore_tick}] {CHORE}\n{}", notes("  - "));
        let record = |notes: &[String]| -> Value {
            json!({"id": id, "title": title, "status": state, "notes": notes, "subtasks": [{"id": 1, "title": CHORE, "status": chore}]})
        };
        match self {
            Self::List => format!("- [{tick}] {title}\n{under}"),
            Self::NumberedList => format!("- [{tick}] T{id:03} {title}\n{under}"),
            Self::Table => format!("| T{id:03} | {title} | {state} |\n"),
            Self::Yaml => format!(
                "  - id: {id}\n    title: {title}\n    status: {state}\n{}",
                notes("    # ")
            ),
            Self::Toml => {
                let section = SECTIONS[task.section];
                format!(
                    "\n[[{section}]]\nid = {id}\ntitle = \"{title}\"\n{}status = \"{state}\"\n",
                    notes("# ")
                )
            }
            Self::JsonLines => format!("{}\n", record(&task.notes)),
            Self::Json => record(&task.notes).to_string(),
            Self::Jsonc => format!(
                "{{\n  \"id\": {id},\n  \"title\": \"{title}\",\n{}  \"status\": \"{state}\"\n}}",
                notes("  // ")
            ),
        }
    }

    fn text(self, plan: &[Task]) -> String {
        let [front, back] = [0, 1].map(|section| {
            let tasks = plan.iter().filter(|task| task.section == section);
            let tasks = Vec::from_iter(tasks.map(|task| self.task(task)));
            tasks.join(if matches!(self, Self::Json | Self::Jsonc) {
                ",\n"
            } else {
                ""
            })
        });
        let head = "| Id | Task | State |\n| --- | --- | --- |\n";
        match self {
            Self::List | Self::NumberedList => {
                format!("# Plan\n\n## front\n\n{front}\n## back\n\n{back}")
            }
            Self::Table => format!("# Plan\n\n## front\n\n{head}{front}\n## back\n\n{head}{back}"),
            Self::Yaml => format!("# The plan\nfront:\n{front}back:\n{back}"),
            Self::Toml => format!("# The plan\nowner = \"Ana\"\n{front}{back}"),
            Self::JsonLines => front + &back,
            Self::Jsonc => {
                let [front, back] = [front, back].map(|tasks| tasks.replace('\n', "\n    "));
                format!(
                    "{{\n  \"front\": [\n    {front}\n  ],\n  \"back\": [\n    {back}\n  ]\n}}\n"
                )
            }
            Self::Json => {
                format!("{{\"front\": [\n{front}], \"back\": [\n{back}]}}\n")
            }
        }
    }

    fn read(self, plan: &[Task]) -> (Document, Arc<Policy>) {
        let (format, keys) = match self {
            Self::List | Self::NumberedList | Self::Table => (Format::Markdown, ""),
            Self::Yaml => (Format::Yaml, ""),
            Self::Toml => (Format::Toml, ""),
            Self::JsonLines => (Format::Jsonl, "records = { '' = 'id' }"),
            Self::Json => (
                Format::Json,
                "records = { '/*' = 'id' }\nlevels = { record-removed = 'warn' }",
            ),
            Self::Jsonc => (Format::Jsonc, "levels = { item-removed = 'warn' }"),
        };
        in_format(format, keys, &self.text(plan))
    }

    /// Every task, tick and note that the text has, each with its task. This reads it with a pattern,
    /// and not with the code under test.
    fn facts(self, text: &[u8]) -> BTreeSet<String> {
        static WORD: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
            Regex::new(r"(\[x\] (?:T\d+ )?)?(Build the \w+ page|Write tests|note[a-z]+\d|done)")
                .unwrap()
        });
        let text = str::from_utf8(text).unwrap();
        let (mut facts, mut task, mut last) = (BTreeSet::new(), "", String::new());
        for found in WORD.captures_iter(text) {
            let word = found.get(2).unwrap().as_str();
            if word.starts_with("Build") {
                task = word;
            }
            let mut add =
                |fact: String| assert!(facts.insert(fact.clone()), "{fact} is twice in\n{text}");
            if word.starts_with("note") {
                add(format!("{task}: {word}"));
            } else if word != "done" {
                last = format!("{task}: {word}");
                add(last.clone());
            }
            if word == "done" || found.get(1).is_some() {
                add(format!("{last} is done"));
            }
        }
        facts
    }
}

fn versions<'a>([base, ours, theirs]: [&'a Document; 3]) -> Versions<'a> {
    Versions {
        base: Some(base.root()),
        ours: ours.root(),
        theirs: theirs.root(),
    }
}

fn has_an_id_twice(text: &[u8]) -> bool {
    let id = Regex::new(r#"(\d+)\D{1,16}Build"#).unwrap();
    let mut ids = BTreeSet::new();
    !id.captures_iter(str::from_utf8(text).unwrap())
        .all(|found| ids.insert(found[1].to_owned()))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_clean_merge_of_two_branches_has_exactly_the_changes_of_both(
        form in forms(),
        early in edits(&[PROGRESS]),
        ours in edits(&[PROGRESS, PROGRESS, LOSSES, OTHERS]),
        theirs in edits(&[PROGRESS, PROGRESS, LOSSES, OTHERS]),
    ) {
        let only_progress = ours.iter().chain(&theirs).all(|(edit, _)| PROGRESS.contains(edit));
        let base = first_plan(&early);
        let plans = [edited(&base, "ana", &ours), edited(&base, "bo", &theirs), base];
        let [(ours, policy), (theirs, _), (base, _)] = plans.map(|plan| form.read(&plan));
        let markers = Markers { size: 7, our_label: "", their_label: "" };
        match merge_for_git(&policy, Some(&base), [&ours, &theirs], &markers) {
            Ok((text, merged)) if merged.conflicts.is_empty() => {
                let [base, ours, theirs] = [base, ours, theirs].map(|side| form.facts(side.bytes()));
                let kept = &(&base & &ours) & &theirs;
                prop_assert_eq!(form.facts(&text), &kept | &(&(&ours | &theirs) - &base));
            }
            Ok((text, _)) => prop_assert!(!only_progress && text.windows(7).any(|signs| signs == b"<<<<<<<")),
            Err(why) => prop_assert!(!only_progress, "{}", why),
        }
    }

    #[test]
    fn two_writers_keep_all_their_work_and_each_task_has_its_own_id(
        form in forms(), early in edits(&[PROGRESS]), ours in edits(&[PROGRESS]), theirs in edits(&[PROGRESS]),
    ) {
        let base = first_plan(&early);
        let plans = [edited(&base, "ana", &ours), edited(&base, "bo", &theirs), base];
        let [(ours, policy), (theirs, _), (base, _)] = plans.map(|plan| form.read(&plan));
        let mut merged = merge(&policy, versions([&base, &ours, &theirs]), Side::Ours);
        let texts = Texts { theirs: &[theirs.bytes()], ..Texts::default() };
        let result = to_document(&policy, &mut merged, &ours, texts).unwrap();
        prop_assert_eq!(form.facts(result.bytes()), &form.facts(ours.bytes()) | &form.facts(theirs.bytes()));
        prop_assert_eq!((merged.conflicts, merged.lost), (vec![], vec![]));
        // There, each list has ids of its own.
        prop_assert!(matches!(form, Form::Json | Form::List) || !has_an_id_twice(result.bytes()));
        let again = merge(&policy, versions([&base, &result, &theirs]), Side::Ours);
        prop_assert!(again.tree.root().has_same_value(result.root()));
    }

    #[test]
    fn nothing_is_invented_whichever_version_is_taken_for_the_base(
        form in forms(),
        early in edits(&[PROGRESS]),
        later in edits(&[PROGRESS, LOSSES, OTHERS]),
        ours in edits(&[PROGRESS, LOSSES, OTHERS]),
        theirs in edits(&[PROGRESS, LOSSES, OTHERS]),
        guess in 0..4_usize,
        winner in prop::sample::select(&Side::BOTH[..]),
    ) {
        let first = first_plan(&early);
        // With no id, an open task in another section may well be a new one, and so both are kept.
        let moves = [&later, &ours, &theirs].into_iter().flatten().any(|(edit, _)| *edit == Edit::Move);
        let form = if form == Form::List && moves { Form::NumberedList } else { form };
        let second = edited(&first, "later", &later);
        let plans = [edited(&first, "bo", &theirs), edited(&second, "ana", &ours), second, first];
        let [(theirs, policy), (ours, _), (second, _), (first, _)] = plans.map(|plan| form.read(&plan));
        let base = [Some(&first), Some(&second), Some(&ours), None][guess];
        let versions = Versions { base: base.map(Document::root), ours: ours.root(), theirs: theirs.root() };
        let mut merged = merge(&policy, versions, winner);
        let texts = Texts { base, theirs: &[theirs.bytes()], former: None };
        let result = form.facts(to_document(&policy, &mut merged, &ours, texts).unwrap().bytes());
        let [ours, theirs] = [&ours, &theirs].map(|side| form.facts(side.bytes()));
        let old = base.map(|base| form.facts(base.bytes())).unwrap_or_default();
        // What the rules put back, the base has.
        prop_assert_eq!(&result - &(&(&ours | &theirs) | &old), BTreeSet::new());
        for fact in &(&(&ours | &theirs) - &old) - &result {
            let names_it = |lost: &Lost| fact.split(": ").any(|part| format!("{lost}").contains(part));
            prop_assert!(merged.lost.iter().any(names_it), "{} is not in {:?}", fact, merged.lost);
        }
    }

    #[test]
    fn a_write_that_only_lost_things_is_salvaged_byte_for_byte(
        form in forms(), early in edits(&[PROGRESS]), losses in edits(&[LOSSES]),
    ) {
        let plan = first_plan(&early);
        let [(write, policy), (former, _)] = [edited(&plan, "", &losses), plan].map(|plan| form.read(&plan));
        let mut merged = without_losses(&policy, former.root(), write.root());
        let texts = Texts { former: Some(&former), ..Texts::default() };
        prop_assert_eq!(to_document(&policy, &mut merged, &write, texts).unwrap().bytes().clone(), former.bytes());
    }

    #[test]
    fn a_salvage_brings_tasks_back_whole_beside_the_new_work(
        form in forms(), early in edits(&[PROGRESS]), work in edits(&[PROGRESS, &[Edit::Remove, Edit::Remove]]),
    ) {
        let plan = first_plan(&early);
        let [(write, policy), (former, _)] = [edited(&plan, "bo", &work), plan].map(|plan| form.read(&plan));
        let mut merged = without_losses(&policy, former.root(), write.root());
        let texts = Texts { theirs: &[former.bytes()], ..Texts::default() };
        let text = to_document(&policy, &mut merged, &write, texts).unwrap();
        let (result, text) = (form.facts(text.bytes()), String::from_utf8_lossy(text.bytes()));
        let [former, write] = [former, write].map(|side| form.facts(side.bytes()));
        prop_assert!(result.is_superset(&write) && result.is_subset(&(&former | &write)), "{}", text);
        // A task that was removed as one much like it came may have been reworded, and is not lost.
        if work.iter().all(|(edit, _)| *edit != Edit::Add) {
            prop_assert_eq!(result, &former | &write);
        }
    }
}
