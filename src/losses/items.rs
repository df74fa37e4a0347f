//! Names what a file lacks: by its tasks where it has any, and the unfinished ones first.

use crate::{
    diff::{Diff, Operation},
    document::{Document, Line, Masked, Node, Path, mask_text},
    history::{Cause, Changes, Entry, LostWork, compare},
    merge::Merged,
    policy::Policy,
    report::missing::MissingWork,
    task::{Found, TaskNames, for_each_task, for_each_task_in},
    text::{clip, json},
};

const MOST_ITEMS: usize = 50;

/// What `merged` has and `current` lacks, if anything.
pub fn work_in(
    policy: &Policy,
    entry: &Entry,
    current: &Document,
    merged: &Merged,
) -> Option<MissingWork> {
    let mut items = Items::new(policy, merged.tree.root());
    let (cause, mut has_changes) = (Cause::of(entry)?, false);
    let is_renumbered = |items: &Items, path: &Path| {
        let mut names = merged
            .renumbered
            .iter()
            .map(|it| it.task.replacen(&it.old_id, &it.new_id, 1));
        names.any(|name| items.names.task_at(&path.to_string()) == Some(name))
    };
    Diff::new(policy, current.root(), merged.tree.root()).for_each(|change| {
        has_changes = true;
        let path = &change.location.new;
        match change.operation {
            Operation::Add(child) if cause.is_suspicion() => items.add_whole(path, child.value),
            Operation::Add(child) => items.add(Rank::Task, path, child.value, true),
            // A task that took the id of a lost one gives that back, and is not missing itself.
            Operation::Replace { .. } if cause.is_suspicion() && is_renumbered(&items, path) => {}
            Operation::Replace { new, .. } => items.add(Rank::Task, path, new, false),
            _ => {}
        }
    });
    has_changes.then(|| MissingWork {
        lacks: compare(policy, Some(current.root()), Some(merged.tree.root()), None),
        ..items.into_work(entry, cause)
    })
}

/// For a file that is gone.
pub fn whole_file(policy: &Policy, entry: &Entry, former: &Document) -> MissingWork {
    let mut items = Items::new(policy, former.root());
    for_each_task(policy, former.root(), |found| {
        if !found.is_finished {
            items.add_task(found);
        }
    });
    items.into_work(entry, Cause::Deleted)
}

#[derive(Clone, Copy)]
enum Rank {
    /// An unfinished task, or a change to any.
    Task,
    FinishedTask,
    Other,
}

struct Items<'a> {
    policy: &'a Policy,
    names: TaskNames<'a>,
    by_rank: [Vec<LostWork>; 3],
    count: usize,
}

impl<'a> Items<'a> {
    fn new(policy: &'a Policy, root: Node<'a>) -> Self {
        Self {
            policy,
            names: TaskNames::of(policy, root),
            by_rank: Default::default(),
            count: 0,
        }
    }

    /// A list or a table of tasks is named by those tasks.
    fn add_whole(&mut self, path: &Path<'a>, value: Node<'a>) {
        let count = self.count;
        for_each_task_in(self.policy, path, value, |found| {
            if !found.is_subtask {
                self.add_task(found);
            }
        });
        if self.count == count {
            self.add(Rank::Other, path, value, true);
        }
    }

    fn add_task(&mut self, Found { task, path, .. }: Found) {
        let rank = if task.is_done {
            Rank::FinishedTask
        } else {
            Rank::Task
        };
        self.add(rank, path, task.value, true);
        // A file that is one task has no path to look that up by.
        if let ([], Some(item)) = (path.steps(), self.by_rank[rank as usize].last_mut()) {
            item.task = Some(task.name());
        }
    }

    fn add(&mut self, rank: Rank, path: &Path, value: Node, is_added: bool) {
        let line = Line::of(value).filter(|_| self.policy.has_lines_at(path.parent()));
        if line.as_ref().is_some_and(Line::is_filler) {
            return;
        }
        self.count += 1;
        let items = &mut self.by_rank[rank as usize];
        if items.len() == MOST_ITEMS {
            return;
        }
        let path = clip(&path.to_string(), 400);
        items.push(LostWork {
            task: self.names.task_at(&path),
            path,
            value: line.filter(|_| !Masked(value).is_secret()).map_or_else(
                || Masked(value).abridged(240),
                |line| json(&clip(&mask_text(&line.written()), 240)),
            ),
            is_added,
        });
    }

    fn into_work(self, entry: &Entry, cause: Cause) -> MissingWork {
        let items = Vec::from_iter(self.by_rank.into_iter().flatten().take(MOST_ITEMS));
        MissingWork {
            entry: entry.id,
            time: entry.latest_time(),
            happened: entry.written.unwrap_or(entry.latest_time()),
            cause,
            unlisted: self.count - items.len(),
            items,
            agent: entry.writer.as_ref().map(|writer| writer.agent.clone()),
            lacks: Changes::default(),
        }
    }
}
