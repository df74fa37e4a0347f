//! Reads the diff of two versions as [`Changes`].

use std::collections::HashMap;

use super::{Changes, Item, Verb};
use crate::{
    diff::{Change, Diff, Location, Operation},
    document::{LINES, Line, Masked, Node, Path, Step, mask_text},
    policy::Policy,
    task::{Likeness, Task, for_each_task_in, task_of},
    text::clip,
};

/// So many tasks that left their place, and as many that came, are checked for being the same.
const MOST_PAIRED: usize = 5000;
const TEXT_BYTES: usize = 120;

/// A version is nothing where there was no file. With a `phrase`, which is in lower case, only the changes
/// to what has that phrase count.
pub fn compare(
    policy: &Policy,
    old: Option<Node>,
    new: Option<Node>,
    phrase: Option<&str>,
) -> Changes {
    let mut comparison = Comparison {
        policy,
        phrase,
        changes: Changes::default(),
        gone: Vec::new(),
        come: Vec::new(),
        around: Vec::new(),
    };
    match (old, new) {
        (Some(old), Some(new)) => {
            Diff::new(policy, old, new).for_each(|change| comparison.note(change));
        }
        (Some(old), None) => comparison.whole_file(Side::Old, old),
        (None, Some(new)) => comparison.whole_file(Side::New, new),
        (None, None) => {}
    }
    comparison.finish()
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Old,
    New,
}

struct Comparison<'a> {
    policy: &'a Policy,
    phrase: Option<&'a str>,
    changes: Changes,
    /// The tasks that left their place, and those that came to one. Some have only moved.
    gone: Vec<Task<'a>>,
    come: Vec<Task<'a>>,
    /// The containers around the change in hand, from the root down.
    around: Vec<Container<'a>>,
}

struct Container<'a> {
    /// Its offset in the old version.
    start: usize,
    /// Before and after, if it is a task.
    task: Option<(Task<'a>, Task<'a>)>,
    is_reported: bool,
}

impl<'a> Comparison<'a> {
    fn note(
        &mut self,
        Change {
            operation,
            location,
        }: Change<'a, '_>,
    ) {
        let (old, new) = match operation {
            Operation::Add(child) => (None, Some(child.value)),
            Operation::Remove(child) => (Some(child.value), None),
            Operation::Replace { old, new } => (Some(old), Some(new)),
            Operation::Move { .. } | Operation::Within { .. } => return,
        };
        self.enter(location);
        for (side, path, value) in [
            (Side::Old, &location.old, old),
            (Side::New, &location.new, new),
        ] {
            if let Some(value) = value
                && !self.note_tasks(side, path, value)
                && !self.note_change_of_task()
            {
                self.note_text(side, path, value);
            }
        }
    }

    fn whole_file(&mut self, side: Side, root: Node<'a>) {
        if task_of(self.policy, &Path::default(), root).is_some() {
            return self.note_value(side, &Path::default(), root);
        }
        for (index, child) in root.children().enumerate() {
            let path = Path::default().join(Step::to(child, index));
            let lines = root
                .get(LINES)
                .filter(|_| self.policy.has_lines_at(path.steps()));
            let lines = lines.iter().flat_map(|lines| lines.entries()).enumerate();
            for (index, line) in lines {
                self.note_value(side, &path.join(Step::Index(index)), line);
            }
            let is_no_front_matter = child.value.is_blank()
                && self
                    .policy
                    .has_lines_at(Path::default().field(LINES).steps());
            if !self.policy.has_lines_at(path.steps()) && !is_no_front_matter {
                self.note_value(side, &path, child.value);
            }
        }
    }

    fn note_value(&mut self, side: Side, path: &Path<'a>, value: Node<'a>) {
        if !self.note_tasks(side, path, value) {
            self.note_text(side, path, value);
        }
    }

    /// Brings `around` up to date, and reports each task in it whose state has changed.
    fn enter(&mut self, location: &Location<'a>) {
        let pairs = self.around.iter().zip(&location.parents);
        let same = pairs.take_while(|(known, (old, _))| known.start == old.span().start);
        self.around.truncate(same.count());
        for (depth, &(old, new)) in location.parents.iter().enumerate().skip(self.around.len()) {
            let as_task = |path: &Path<'a>, value| task_of(self.policy, &path.start(depth), value);
            let task = as_task(&location.old, old).zip(as_task(&location.new, new));
            let is_reported = task
                .as_ref()
                .is_some_and(|(old, new)| self.note_state(old, new));
            self.around.push(Container {
                start: old.span().start,
                task,
                is_reported,
            });
        }
    }

    /// Returns whether the state differs.
    fn note_state(&mut self, old: &Task, new: &Task) -> bool {
        match (old.is_done, new.is_done) {
            (false, true) if new.is_cancelled() => self.note_task(Verb::Cancelled, new),
            (false, true) => self.note_task(Verb::Finished, new),
            (true, false) => self.note_task(Verb::Reopened, new),
            _ => return false,
        }
        true
    }

    /// Returns whether the value has tasks that speak for it.
    fn note_tasks(&mut self, side: Side, path: &Path<'a>, value: Node<'a>) -> bool {
        let mut has_tasks = false;
        for_each_task_in(self.policy, path, value, |found| {
            has_tasks |= self.is_wanted(&found.task);
            let waiting = match side {
                Side::Old => &mut self.gone,
                Side::New => &mut self.come,
            };
            if waiting.len() < MOST_PAIRED {
                waiting.push(found.task);
            } else {
                self.note_unpaired(side, &found.task);
            }
        });
        has_tasks
    }

    /// Returns whether the change in hand is inside a task that speaks for it.
    fn note_change_of_task(&mut self) -> bool {
        let mut containers = self.around.iter_mut().rev();
        let Some(Container {
            task: Some((old, new)),
            is_reported,
            ..
        }) = containers.find(|container| container.task.is_some())
        else {
            return false;
        };
        if self
            .phrase
            .is_some_and(|it| !is_named(old, it) || !is_named(new, it))
        {
            return false;
        }
        if !std::mem::replace(is_reported, true) {
            self.changes.add(Verb::Changed, || item_of(new));
        }
        true
    }

    fn note_text(&mut self, side: Side, path: &Path, value: Node) {
        let is_in_lines = self
            .policy
            .has_lines_at(&path.steps()[..path.steps().len().min(1)]);
        let line = Line::of(value).filter(|_| is_in_lines);
        let has_key = |phrase| !is_in_lines && path.to_string().to_lowercase().contains(phrase);
        if (is_in_lines && line.as_ref().is_none_or(Line::is_filler))
            || self
                .phrase
                .is_some_and(|it| !has_phrase(value, it) && !has_key(it))
        {
            return;
        }
        let verb = if side == Side::Old {
            Verb::Erased
        } else {
            Verb::Wrote
        };
        self.changes.add(verb, || match line {
            Some(line) if !Masked(value).is_secret() => Item {
                id: None,
                text: clip(&mask_text(line.written().trim()), TEXT_BYTES),
            },
            _ => {
                let path = clip(&path.to_string(), TEXT_BYTES);
                Item {
                    text: format!("{path} = {}", Masked(value).abridged(TEXT_BYTES)),
                    id: Some(path).filter(|_| !is_in_lines),
                }
            }
        });
    }

    fn is_wanted(&self, task: &Task) -> bool {
        self.phrase
            .is_none_or(|phrase| is_named(task, phrase) || has_phrase(task.value, phrase))
    }

    fn note_task(&mut self, verb: Verb, task: &Task) {
        if self.is_wanted(task) {
            self.changes.add_task(verb, task.is_done, || item_of(task));
        }
    }

    fn note_unpaired(&mut self, side: Side, task: &Task) {
        let verb = if side == Side::Old {
            Verb::Dropped
        } else {
            Verb::Added
        };
        self.note_task(verb, task);
    }

    /// A task that came has only moved if one that left has its words, or its id and similar words.
    fn finish(mut self) -> Changes {
        let mut gone = Vec::from_iter(std::mem::take(&mut self.gone).into_iter().map(Some));
        let (mut by_words, mut by_id) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (index, task) in gone.iter().flatten().enumerate() {
            by_words.entry(task.identity()).or_default().push(index);
            by_id.extend(task.id.clone().map(|id| (id, index)));
        }
        let mut unpaired = Vec::new();
        for new in std::mem::take(&mut self.come) {
            let same = by_words.get_mut(&new.identity()).and_then(Vec::pop);
            match same.and_then(|index| gone[index].take()) {
                Some(old)
                    if !self.note_state(&old, &new) && old.value.as_str() != new.value.as_str() =>
                {
                    self.note_task(Verb::Changed, &new);
                }
                Some(_) => {}
                None => unpaired.push(new),
            }
        }
        for new in unpaired {
            let index = new.id.as_ref().and_then(|id| by_id.get(id));
            let is_alike = |old: &mut Task| old.likeness(&new) != Likeness::Different;
            match index.and_then(|&index| gone[index].take_if(is_alike)) {
                Some(old) if !self.note_state(&old, &new) => self.note_task(Verb::Changed, &new),
                Some(_) => {}
                None => self.note_unpaired(Side::New, &new),
            }
        }
        for old in gone.iter().flatten() {
            self.note_unpaired(Side::Old, old);
        }
        self.changes
    }
}

fn item_of(task: &Task) -> Item {
    let text = task.name();
    Item {
        // A secret's id is hidden with the rest of it.
        id: task.id.clone().filter(|id| text.starts_with(id)),
        text,
    }
}

fn is_named(task: &Task, phrase: &str) -> bool {
    let id = task.id.as_deref().unwrap_or_default();
    let name = format!("{id} {}", mask_text(task.words.trim_start()));
    !Masked(task.value).is_secret() && name.to_lowercase().contains(phrase)
}

fn has_phrase(value: Node, phrase: &str) -> bool {
    let has_it = |text: &str| text.to_lowercase().contains(phrase);
    match (Line::task(value), Masked(value).as_str()) {
        (_, Some(text)) => has_it(&text),
        (Some(line), _) => has_it(&mask_text(&line.written())),
        _ if value.is_container() => value
            .children()
            .any(|child| has_phrase(child.value, phrase)),
        _ => has_it(&value.quote()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        document::{Document, Format},
        policy::preset::Presets,
    };

    fn changes(preset: &str, old: &str, new: &str, phrase: Option<&str>) -> String {
        let policy = Presets::default().named(preset).unwrap().policy.clone();
        let read = |text: &str| {
            let format = policy.format.unwrap_or(Format::Json);
            (!text.is_empty()).then(|| Document::read(format, text.to_owned().into()).unwrap())
        };
        let (old, new) = (read(old), read(new));
        let [old, new] = [&old, &new].map(|version| version.as_ref().map(Document::root));
        let changes = compare(&policy, old, new, phrase);
        let lines = changes.iter().map(|(verb, listed)| {
            let texts = Vec::from_iter(listed.items.iter().map(|item| &*item.text));
            format!("{verb:?} {}", texts.join(" | "))
        });
        Vec::from_iter(lines).join("; ")
    }

    const PLAN: &str = "# Plan\n\n## Now\n- [x] T1 Fire the kiln\n- [ ] T2 Mix the blue glaze\n\n## Later\n- [ ] T3 Book the van\nAsk Rui for the keys.\n";

    #[test]
    fn markdown_is_read_as_tasks_and_lines() {
        for (from, to, expected) in [
            ("[ ] T2", "[x] T2", "Finished T2 Mix the blue glaze"),
            ("[x] T1", "[ ] T1", "Reopened T1 Fire the kiln"),
            (
                "blue glaze",
                "blue glaze twice",
                "Changed T2 Mix the blue glaze twice",
            ),
            (
                "T3 Book the van",
                "T3 Paint shelves",
                "Added T3 Paint shelves; Dropped T3 Book the van",
            ),
            (
                "Rui",
                "Ana",
                "Wrote Ask Ana for the keys.; Erased Ask Rui for the keys.",
            ),
            ("\n## Later", "\n\n\n## Later", ""),
            (
                "Ask Rui for the keys.",
                "password: hunter2",
                "Wrote password: [hidden]; Erased Ask Rui for the keys.",
            ),
            (
                "- [ ] T2 Mix the blue glaze\n\n## Later\n- [ ] T3 Book the van\n",
                "\n## Later\n- [ ] T3 Book the van\n- [x] T2 Mix the blue glaze\n",
                "Finished T2 Mix the blue glaze",
            ),
        ] {
            assert_eq!(
                changes("markdown", PLAN, &PLAN.replace(from, to), None),
                expected,
                "{to}"
            );
        }
    }

    #[test]
    fn a_file_that_comes_or_goes_takes_its_tasks_along() {
        assert_eq!(
            changes("markdown", "", PLAN, Some("kiln")),
            "Added T1 Fire the kiln"
        );
        assert_eq!(
            changes("markdown", PLAN, "", Some("the k")),
            "Dropped T1 Fire the kiln; Erased Ask Rui for the keys."
        );
    }

    #[test]
    fn a_record_is_named_once_however_much_of_it_changes() {
        let old = r#"{"round": 1, "userStories": [{"id": "US-1", "title": "Cart", "notes": "a", "size": 1, "passes": false}]}"#;
        let noted = old
            .replace("\"a\"", "\"needs tax\"")
            .replace("\"size\": 1", "\"size\": 2");
        assert_eq!(changes("ralph", old, &noted, None), "Changed US-1 Cart");
        assert_eq!(
            changes("ralph", old, &noted.replace("false", "true"), None),
            "Finished US-1 Cart"
        );
        assert_eq!(
            changes("ralph", &noted, old, Some("tax")),
            "Erased /userStories/0/notes = \"needs tax\""
        );
        assert_eq!(
            changes(
                "ralph",
                old,
                &old.replace("\"round\": 1", "\"round\": 2"),
                None
            ),
            "Wrote /round = 2; Erased /round = 1"
        );
    }

    #[test]
    fn a_name_that_moves_to_the_done_list_is_finished() {
        let state = |done, open| {
            format!(
                r#"{{"checkpoints": {{"a": {{"modules_analyzed": [{done}], "modules_pending": [{open}]}}}}}}"#
            )
        };
        let (old, new) = (
            state("", r#""auth", "cart""#),
            state(r#""auth""#, r#""cart""#),
        );
        assert_eq!(
            changes("reversa", &old, &new, None),
            "Finished auth (modules_analyzed)"
        );
    }
}
