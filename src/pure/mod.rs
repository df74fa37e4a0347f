//! Everything that can be worked out from values alone. Nothing here reads a file, a clock or the environment.

pub mod decision;
pub mod document;
pub mod error;
pub mod history;
pub mod policy;
pub mod report;
pub mod rules;
#[cfg(test)]
pub mod samples;
pub mod text;
