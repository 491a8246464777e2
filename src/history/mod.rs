//! A session's history: what was written, what Codex sends on resuming it, and what is wrong with that.
//!
//! Each [`Line`] is read by itself, and a [`Fold`] keeps a small record of it in a log. A [`History`] rebuilds, pairs
//! and judges that log. The items stay in the file: whoever needs one reads it again, by its offset.

pub mod answer;
mod arguments;
mod calls;
mod declared;
pub mod document;
mod entry;
mod fault;
mod finding;
mod fold;
mod item;
mod judge;
mod kind;
mod line;
mod log;
mod names;
mod pairing;
mod play;
mod rebuild;
mod repair;
mod rerun;
mod sent;
mod session;
mod store;
mod today;
mod view;
mod voice;

pub use arguments::{SearchArguments, SearchError};
pub use declared::extra_tools;
pub use document::is_history;
pub use finding::{Finding, Severity, Tally};
pub use fold::Fold;
pub use kind::{Family, Kind};
pub use line::{Line, parse_line};
pub use log::Position;
pub use pairing::{Fate, pair};
pub use play::Play;
pub use repair::{Change, Repair, Strictness};
pub use rerun::{PastSearch, Shift};
pub use session::{Base, Format, Refusal, Session};
pub use view::{History, Origin, Row, View};
pub use voice::Voice;
