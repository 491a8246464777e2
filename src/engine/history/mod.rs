//! A session's history: what was written, what Codex sends on resuming it, and what is wrong with that.
//!
//! Each [`Line`] is read by itself, and a [`Fold`] keeps a small record of it in a log. A [`History`] rebuilds, pairs
//! and judges that log. The items stay in the file: whoever needs one reads it again, by its offset.

pub mod answer;
pub mod judge;
mod play;
pub mod read;
pub mod rebuild;
mod repair;
mod rerun;
mod view;

pub use judge::finding::{Finding, Severity, Tally};
pub use play::Play;
pub use read::arguments::{SearchArguments, SearchError};
pub use read::declared::extra_tools;
pub use read::document::is_history;
pub use read::kind::{Family, Kind};
pub use read::line::{Line, parse_line};
pub use read::log::Position;
pub use read::log_builder::Fold;
pub use read::session::{Base, Format, Refusal, Session};
pub use read::speaker::Voice;
pub use rebuild::pairing::{Fate, pair};
pub use repair::{Change, Repair, Strictness};
pub use rerun::{PastSearch, Shift};
pub use view::{History, Origin, Row, View};
