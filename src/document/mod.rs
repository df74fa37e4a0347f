//! A guarded file's bytes as a tree of values, or the reason why they cannot be read as one.

mod builder;
mod comments;
mod cut;
mod digest;
mod format;
#[cfg(test)]
mod format_tests;
mod index;
mod json_lines;
mod kind;
mod lenient;
mod limits;
mod lines;
mod markdown;
mod masked;
mod number;
mod parse_error;
mod parsed;
mod path;
mod secret_lines;
mod secrets;
mod source;
mod stand_in;
mod task;
#[cfg(test)]
mod tests;
mod token;
pub mod toml;
mod tree;
pub mod yaml;

pub use self::{
    builder::Builder,
    cut::Cut,
    digest::Digest,
    format::Format,
    kind::Kind,
    lenient::Recovered,
    limits::{KEPT_BYTES, MAX_BYTES, MAX_DEPTH, MAX_LINES, MAX_TOML_BYTES},
    lines::{Line, LineKind},
    markdown::{FRONT_MATTER, FrontMatter},
    masked::Masked,
    number::Decimal,
    parse_error::ParseError,
    parsed::{Document, parse_value},
    path::{Path, Step, child, without_indexes},
    secret_lines::{mask_lines, mask_text},
    secrets::HIDDEN,
    source::{Encoding, as_text, exact_text_of, split_lines, text_of},
    stand_in::is_stand_in,
    task::{means_done, means_open},
    token::hash,
    tree::{Child, LINES, Node, Tree},
};
