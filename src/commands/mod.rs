//! What a person or an agent asks for, through the command line, a hook or MCP. Each command settles
//! the file, and adds a plan of its own to that transaction.

pub mod brief;
mod edit;
pub mod go_back;
mod pin;
mod recover;
mod refusal;
mod replay;
mod run;
mod salvage;
pub mod share;
pub mod start;
mod suspend;
pub mod take_over;
pub mod workspace_brief;

pub use self::{
    edit::{Edit, Read, edit, log_denial},
    pin::{pin, pin_for_compaction},
    recover::{Outcome, Recovery, Selection, dismiss, recover},
    refusal::check_guardable,
    run::{Written, read},
    suspend::suspend,
};
