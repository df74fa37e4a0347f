//! The one answer to "is work missing?", for `status`, `brief`, `salvage`, hooks, MCP and retention.

mod list;
mod room;
mod work;

pub use self::{
    list::Losses,
    room::prune,
    work::{Leniency, Unavailable, bring_back, of_entry},
};
