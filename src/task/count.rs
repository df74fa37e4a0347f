//! How many of a file's tasks are done.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::find::for_each_task;
use crate::{document::Node, policy::Policy, text::count};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskCount {
    pub done: usize,
    pub total: usize,
    /// These are counted apart from the tasks that they are under.
    pub subtasks_done: usize,
    pub subtasks: usize,
}

impl TaskCount {
    /// Nothing if the file has no task. One that was cancelled does not count.
    pub fn of(policy: &Policy, root: Node) -> Option<Self> {
        let mut tasks = Self::default();
        for_each_task(policy, root, |found| {
            if found.task.is_cancelled() {
                return;
            }
            let (done, total) = match found.is_subtask {
                true => (&mut tasks.subtasks_done, &mut tasks.subtasks),
                false => (&mut tasks.done, &mut tasks.total),
            };
            *done += usize::from(found.is_finished);
            *total += 1;
        });
        (tasks.total > 0).then_some(tasks)
    }

    /// With subtasks, as is [`Self::open`].
    pub fn finished(self) -> usize {
        self.done + self.subtasks_done
    }

    pub fn open(self) -> usize {
        (self.total + self.subtasks).saturating_sub(self.finished())
    }
}

impl fmt::Display for TaskCount {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} of {}", self.done, count(self.total, "task"))?;
        if self.subtasks > 0 {
            write!(
                f,
                ", {} of {}",
                self.subtasks_done,
                count(self.subtasks, "subtask")
            )?;
        }
        Ok(())
    }
}
