//! A session's history: what was written, what Codex sends on resuming it, and what is wrong with that.

mod arguments;
mod item;
mod pairing;

pub use arguments::{SearchArguments, SearchError};
pub use item::{Family, Kind};
pub use pairing::{Fate, pair};
