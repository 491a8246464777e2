//! A session's history: what was written, what Codex sends on resuming it, and what is wrong with that.
//!
//! Each [`ParsedLine`] is read by itself, and a [`LogBuilder`] keeps a small record of it in a log. A [`History`] rebuilds, pairs
//! and judges that log. The items stay in the file: whoever needs one reads it again, by its offset.

pub mod answer;
pub mod judge;
mod play;
pub mod read;
pub mod rebuild;
mod repair;
mod rerun;
mod view;

pub use judge::finding::{HistoryFinding, Severity, SeverityCounts};
pub use play::Play;
pub use read::arguments::{SearchArguments, SearchError};
pub use read::declared::extra_tools;
pub use read::document::is_history;
pub use read::kind::{CallFamily, RowKind};
pub use read::line::{ParsedLine, parse_line};
pub use read::log::Position;
pub use read::log_builder::LogBuilder;
pub use read::session::{Base, HistoryFormat, ResumeRefusal, Session};
pub use read::speaker::Speaker;
pub use rebuild::pairing::{Fate, pair};
pub use repair::{Repair, RepairStep, Strictness};
pub use rerun::{PastSearch, Shift};
pub use view::{History, HistoryRow, ItemSource, View};
