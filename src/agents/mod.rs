//! Everything that differs from one AI coding agent to another. `docs/agents.md` is the manual.
//!
//! Each agent is a file in `descriptions/`. [`contract`] and [`setup`] say what its keys mean. Only
//! the kinds of edit and the `plugins/` are code.
//!
//! - [`hook`] answers one call of an agent's hook.
//! - [`found_in`] lists the agents of a project, and [`Agent::setup`] says what each can do.
//! - [`install`] plans the changes to an agent's files, which a caller can show, apply and undo.

mod agent;
mod contract;
mod found;
pub mod hook;
pub mod install;
pub mod own_files;
pub mod setup;
mod template;
pub mod trial;

pub use self::{agent::Agent, found::found_in};
