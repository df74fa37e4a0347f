//! The rules on the lines of a text or Markdown file.

mod removed_line;
pub mod section_removed;
pub mod task_removed;
pub mod task_reopened;
mod tasks_replaced;
mod text_lost;

pub use self::{tasks_replaced::TasksReplaced, text_lost::TextLost};
