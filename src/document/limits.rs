//! How large a document may be.

pub const MAX_BYTES: u64 = 16 << 20;
/// The `toml` crates take up to several hundred times the size of a text.
pub const MAX_TOML_BYTES: u64 = 1 << 20;
/// Of a file that is too large to judge, this much is kept.
pub const KEPT_BYTES: u64 = 64 << 20;
pub const MAX_DEPTH: usize = 100;
/// A line costs memory however short it is, so their number has a limit of its own.
pub const MAX_LINES: usize = 500_000;
