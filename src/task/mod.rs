//! One idea of a task for every format: its id, its words, its state and all that is nested under it.

mod block;
mod count;
mod find;
mod item;
mod names;
mod next;
mod outline;
mod phrases;
mod record;
#[cfg(test)]
mod tests;
mod words;

pub use self::{
    block::Block,
    count::TaskCount,
    find::{Found, for_each_task, for_each_task_in, task_of},
    item::{Task, may_be_two_tasks, quote},
    names::{TaskNames, name_place},
    next::next_task,
    outline::{Outline, Role},
    phrases::{MOST_PHRASES, Phrases, common_words},
    record::{DONE_KEYS, ID_KEYS, NAMING_KEYS, STATUS_KEYS, identifier, is_finished, name_of},
    words::{Likeness, Words, spelling},
};
