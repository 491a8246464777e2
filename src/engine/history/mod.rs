//! A session's history: what was written, what Codex sends on resuming it, and what is wrong with that.
//!
//! Each [`ParsedLine`] is parsed by itself, and a [`LogBuilder`] keeps a small record of it in a log. A [`History`] is that
//! log, rebuilt and judged. The items stay in the file, so whoever needs one reads it again by its offset.
//!
//! Each folder uses only those before it: `item`, `refused`, `read`, `rebuild`, `judge`, `repair`. The files here build on them all.

pub mod answer;
mod culprit;
mod item;
mod judge;
mod play;
pub mod read;
mod rebuild;
pub mod refused;
mod repair;
mod rerun;
mod row;
mod view;

pub use culprit::Culprit;
pub use item::arguments::{SearchArguments, SearchError};
pub use item::declared::extra_tools;
pub use item::kind::RowKind;
pub use item::speaker::Speaker;
pub use judge::finding::{FindingGroup, HistoryFinding};
pub use judge::severity::{Severity, SeverityCounts};
pub use play::Play;
pub use read::document::is_history;
pub use read::line::{ParsedLine, parse_line};
pub use read::log_builder::LogBuilder;
pub use read::record::Position;
pub use read::session::{Base, HistoryFormat, ResumeRefusal, Session};
pub use rebuild::fate::Fate;
#[cfg(feature = "internals")]
pub use rebuild::pairing::pair;
pub use repair::{LeftIn, Repair, RepairScope, RepairStep};
pub use rerun::{PastSearch, Shift};
pub use row::{HistoryRow, ItemSource, View};
pub use view::History;
