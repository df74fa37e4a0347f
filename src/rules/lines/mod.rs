//! The rules on the lines of a text or Markdown file.

mod removed_line;
pub mod section_removed;
mod tasks_replaced;

pub use self::tasks_replaced::TasksReplaced;
