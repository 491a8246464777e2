//! Reading a history from a rollout, a list of items or a captured request, and writing a repaired copy.

mod ancestors;
mod bytes;
mod copy;
mod list;
pub mod loaded;
mod reader;

pub use bytes::starts_like_history;
pub use copy::{Repaired, Resume};
pub use list::{RolloutFile, RolloutSummary, list};
pub use loaded::{LoadedHistory, Progress};
pub use reader::HistoryReader;

/// The most that a rollout may hold once unpacked, with its ancestors.
pub const MAX_BYTES: u64 = 16 << 30;
pub const MAX_LINES: u32 = 100_000_000;
pub const MAX_LINE_BYTES: u64 = 256 << 20;
/// The most that a history may hold if it has to be read in one piece: one JSON text, or UTF-16.
pub const MAX_DOCUMENT_BYTES: u64 = 1 << 30;
