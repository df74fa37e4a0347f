//! Finds the tasks of a whole file.

use super::{
    item::Task,
    record::{is_finished, name_of},
};
use crate::{
    document::{LINES, Line, LineKind, Node, Path, Step, hash},
    policy::{Policy, TaskState},
};

/// A task, and where it is.
pub struct Found<'a, 'walk> {
    pub task: Task<'a>,
    pub path: &'walk Path<'a>,
    /// A hash of the names that lead to its list or section, which no index is part of.
    pub list: u64,
    pub is_subtask: bool,
    /// Whether it is done, or is a subtask of one that is.
    pub is_finished: bool,
}

/// What the tasks inside a value or under a line have in common.
#[derive(Clone, Copy, Default)]
struct Around {
    list: u64,
    is_subtask: bool,
    is_finished: bool,
}

impl Around {
    fn found<'a, 'walk>(self, task: Task<'a>, path: &'walk Path<'a>) -> Found<'a, 'walk> {
        Found {
            is_finished: self.is_finished || task.is_done,
            task,
            path,
            list: self.list,
            is_subtask: self.is_subtask,
        }
    }

    fn inside(self, list: u64, task: Option<&Task>) -> Self {
        Self {
            list,
            is_subtask: self.is_subtask || task.is_some(),
            is_finished: self.is_finished || task.is_some_and(|task| task.is_done),
        }
    }
}

/// Visits every task and subtask, in the order of the file.
pub fn for_each_task<'a>(policy: &Policy, root: Node<'a>, mut visit: impl FnMut(Found<'a, '_>)) {
    if let Some(task) = task_of(policy, &Path::default(), root) {
        return visit(Around::default().found(task, &Path::default()));
    }
    let path = Path::default().field(LINES);
    match root.get(LINES) {
        Some(lines) if policy.has_lines_at(path.steps()) => in_lines(lines, path, &mut visit),
        _ => in_values(
            policy,
            root,
            &mut Path::default(),
            Around::default(),
            &mut visit,
        ),
    }
}

/// Visits the value at `path` if it is a task, and then the tasks inside it.
pub fn for_each_task_in<'a>(
    policy: &Policy,
    path: &Path<'a>,
    value: Node<'a>,
    mut visit: impl FnMut(Found<'a, '_>),
) {
    let task = task_of(policy, path, value);
    let inside = Around::default().inside(0, task.as_ref());
    if let Some(task) = task {
        visit(Around::default().found(task, path));
    }
    if value.is_container() && !policy.has_lines_at(path.parent()) {
        in_values(policy, value, &mut path.clone(), inside, &mut visit);
    }
}

fn in_lines<'a>(lines: Node<'a>, mut path: Path<'a>, visit: &mut dyn FnMut(Found<'a, '_>)) {
    // The indentation and the list of each task that the next may be nested under.
    let (mut section, mut open) = (0, Vec::<(usize, Around)>::new());
    let marked = lines.entries().enumerate();
    for (index, entry) in marked.filter(|(_, entry)| entry.is_object()) {
        let Some(line) = Line::of(entry) else {
            continue;
        };
        if line.kind == LineKind::Heading {
            section = hash((section, line.content()));
            open.clear();
            continue;
        }
        let indentation = line.indentation();
        while open.pop_if(|(above, _)| *above >= indentation).is_some() {}
        let task = Task::of_line(entry, &line);
        let top = Around {
            list: section,
            ..Around::default()
        };
        let around = open.last().map_or(top, |&(_, around)| around);
        open.push((
            indentation,
            around.inside(hash((around.list, &task.words)), Some(&task)),
        ));
        path.push(Step::Index(index));
        visit(around.found(task, &path));
        path.pop();
    }
}

fn in_values<'a>(
    policy: &Policy,
    container: Node<'a>,
    path: &mut Path<'a>,
    around: Around,
    visit: &mut dyn FnMut(Found<'a, '_>),
) {
    for (index, child) in container.children().enumerate() {
        if !child.value.is_container() && policy.tasks.is_empty() {
            continue;
        }
        path.push(Step::to(child, index));
        let task = task_of(policy, path, child.value);
        let inside = child.value.is_container().then(|| {
            let name = match (&task, child.name()) {
                (_, Some(key)) => Some(hash(key)),
                (Some(task), None) => Some(task.identity()),
                (None, None) => name_of(child.value),
            };
            around.inside(hash((around.list, name)), task.as_ref())
        });
        if let Some(task) = task {
            visit(around.found(task, path));
        }
        if let Some(inside) = inside {
            in_values(policy, child.value, path, inside, visit);
        }
        path.pop();
    }
}

/// The value at `path` as a task, if the policy or its usual keys make it one.
pub fn task_of<'a>(policy: &Policy, path: &Path, value: Node<'a>) -> Option<Task<'a>> {
    let key = match path.steps().last() {
        Some(Step::Key(key)) => Some(&**key),
        Some(Step::Index(_)) => None,
        // A whole file is one task only if the policy says so.
        None => return policy.task_state(&[]).and_then(|_| Task::of(value)),
    };
    let by_keys = key.map_or_else(|| Task::of(value), |key| Task::under_key(key, value));
    by_keys.or_else(|| {
        let is_done = match policy.task_state(path.steps())? {
            TaskState::Open => false,
            TaskState::Done => true,
            TaskState::ByStatus => is_finished(value),
        };
        let words = key.map(Into::into).or_else(|| value.as_str());
        let words = words.map_or_else(|| value.quote(), Into::into);
        let list = match (key, path.parent().last()) {
            (None, Some(Step::Key(list))) => Some(list.to_string()),
            _ => None,
        };
        Some(Task::declared(value, words, list, is_done))
    })
}
