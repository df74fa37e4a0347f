//! The three-way merge behind `repair`, `salvage` and the git merge driver. It moves and merges whole
//! tasks, invents nothing, and says what it left out.
//!
//! *Ours* is the version in the file now. *Theirs* is a write that was made from the *base*, and
//! knew nothing of what has happened since.

mod base;
mod combine;
mod comments;
mod for_git;
mod ids;
mod judged;
mod line_rows;
#[cfg(test)]
mod line_tests;
mod lines;
mod losses;
mod merged;
mod moved;
mod parents;
#[cfg(test)]
mod plan_tests;
mod replace;
mod restored_lines;
mod rows;
mod stale;
mod take_back;
mod task_lists;
#[cfg(test)]
mod task_tests;
#[cfg(test)]
mod tests;
mod text;
mod together;
mod unread;
mod values;
mod versions;
mod write;

#[cfg(test)]
pub use self::judged::without_violations;
pub use self::{
    base::{common_base, nearest},
    combine::combine,
    for_git::{Markers, merge_for_git},
    judged::{merge, merge_good_version, merge_valid_write, with_lost_work},
    losses::without_losses,
    merged::{Conflict, Lost, Merged, Renumbered},
    moved::without_moved,
    stale::stale_write,
    text::{Texts, to_document},
    unread::{unread_change, unread_change_by_patch},
    versions::{Side, Versions},
    write::{completed, is_error_reply, with_hidden_work},
};
