//! Reads a history from a rollout, a list of items or a captured request, and writes a repaired copy of it.
//!
//! A rollout may be far larger than memory. So only a small record of each line is kept, and an item is read from its
//! file again whenever it is needed in full.

mod ancestors;
mod bytes;
mod details;
mod files;
mod folders;
mod last_run;
mod layout;
mod limits;
mod list;
mod loaded;
mod open;
mod reader;
mod stream;
mod trace;
mod write;

pub use details::{ItemDetails, SearchRerun, ShiftedTool};
pub use last_run::last_run;
pub use layout::starts_like_history;
#[cfg(feature = "internals")]
pub use limits::MAX_BYTES;
pub use list::{RolloutFile, RolloutSummary, list};
pub use loaded::LoadedHistory;
pub use reader::HistoryReader;
pub use write::repair::{Repaired, Resume};
