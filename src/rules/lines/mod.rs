//! The rules on the lines of a text or Markdown file.

pub mod section_removed;
pub mod task_removed;
pub mod task_reopened;
mod tasks_replaced;
mod text_lost;

pub use self::{tasks_replaced::TasksReplaced, text_lost::TextLost};
use crate::{
    diff::{Change, Operation},
    document::{Line, Node},
    policy::Policy,
};

/// The line that the change removes, unless it is a placeholder. `entry-removed` speaks for the lines of a log.
fn removed_line<'a>(policy: &Policy, change: Change<'a, '_>) -> Option<(Node<'a>, Line<'a>)> {
    let list = change.location.old.parent();
    match change.operation {
        Operation::Remove(entry) if policy.has_lines_at(list) && !policy.is_append_only(list) => {
            Some((
                entry.value,
                Line::of(entry.value).filter(|line| !line.is_placeholder())?,
            ))
        }
        _ => None,
    }
}
