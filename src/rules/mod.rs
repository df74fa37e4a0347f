//! Judges one step from an old document to a new one. Each rule has a file, and reads the changes
//! of the diff. A write is held only to what it makes worse.

mod additions;
mod cut_off;
mod duplicate_key;
mod elsewhere;
mod encoding;
mod entry_removed;
mod field_removed;
mod file_deleted;
mod file_emptied;
mod findings;
#[cfg(test)]
mod format_tests;
mod judge;
mod lines;
mod lists;
mod new_run;
mod phases;
mod record_removed;
mod replaced;
mod schema_violated;
mod stage;
mod subagent_write;
mod tasks;
#[cfg(test)]
mod tests;
mod text_garbled;
mod text_lost;
mod transition_forbidden;
mod type_changed;
mod unfinished_removed;
mod value_blanked;
mod value_changed;
mod value_shrank;
mod verdict;

pub use self::{
    duplicate_key::hidden_values,
    elsewhere::{Elsewhere, Gain},
    file_deleted::{judge_deletion, judge_unless_moved},
    findings::Undo,
    judge::{judge, judge_first, judge_for_undo, judge_with_patch},
    new_run::changed_run_marker,
    phases::{Progress, advance, restart},
    stage::{Stage, open_tasks},
    subagent_write::is_left_to_subagents,
    tasks::line_of,
    value_shrank::shrank,
    verdict::{Verdict, Violation},
};
