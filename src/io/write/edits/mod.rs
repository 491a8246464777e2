//! Writes edits into the files that their texts came from, or exports them to a file of their own.

mod export;
mod holder;
mod import;
mod node;
mod save;

pub use export::{export, is_export};
pub use import::import;
pub use save::{SaveError, Saved, save};
