//! One file for each tool, with its description and arguments at the top.

mod advance;
mod apply;
mod brief;
mod read;
mod rejections;
mod snapshot;
mod written;

use super::tool::Tool;

pub static ALL: [Tool; 6] = [
    read::TOOL,
    apply::TOOL,
    advance::TOOL,
    brief::TOOL,
    snapshot::TOOL,
    rejections::TOOL,
];
