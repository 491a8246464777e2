//! Reading a history from a rollout, a list of items or a captured request, and writing a repaired copy.

mod ancestors;
mod bytes;
mod copy;
mod list;
pub mod loaded;
mod reader;

pub use bytes::starts_like_history;
pub use copy::{Repaired, Resume};
pub use list::{Listed, Summary, list};
pub use loaded::{Progress, Snapshot};
pub use reader::Reader;

/// The most that a rollout may hold once unpacked, with its ancestors.
pub const MOST_BYTES: u64 = 16 << 30;
pub const MOST_LINES: u32 = 100_000_000;
pub const MOST_LINE_BYTES: u64 = 256 << 20;
/// The most that a history may hold if it has to be read in one piece: one JSON text, or UTF-16.
pub const MOST_DOCUMENT_BYTES: u64 = 1 << 30;
