//! Changes a document. A change is first made to its tree, with no regard for layout, and `rewrite`
//! then carries it over to the text of the file. That is the only editor of JSON text.

mod layout;
mod patch;
#[cfg(test)]
mod tests;
pub mod toml;
pub mod yaml;

pub use self::{
    layout::{rewrite, rewritten_bytes},
    patch::{EditError, apply_patch, merge_patch, remove, replace_all, set},
};
