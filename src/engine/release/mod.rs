//! Codex's vocabulary, and what differs between its releases.
//!
//! A release is a file of data in `releases/`. Other modules read a named field and never compare versions.

mod builtin;
mod feature;
mod history;
pub mod keys;
pub mod limits;
mod model;
pub mod profile;
mod vocabulary;

pub use builtin::{Builtin, BuiltinGroup, Need, SearchSource};
pub use feature::Feature;
pub use history::HistoryBehaviour;
pub use model::{AgentsVersion, Catalog, Model, Truncation, TruncationUnit};
pub use profile::{AnnouncementStyle, Behaviour, Features, Release};
pub use vocabulary::{Exposure, Mode, Reach, Surface, WebMode};
