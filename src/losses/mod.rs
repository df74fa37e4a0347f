//! The one answer to "is work missing?", for `status`, `brief`, `salvage`, hooks, MCP and retention.

mod items;
mod list;
mod mended;
mod room;
mod whereabouts;
mod work;

pub use self::{
    list::Losses,
    room::prune,
    whereabouts::{Search, stage_of_folder},
    work::{Leniency, Unavailable, bring_back, of_entry},
};
