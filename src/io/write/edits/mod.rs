//! Writes edits into the files that their texts came from, or exports them to a file of their own.

mod export;
mod holder;
mod node;
mod save;

pub use export::export;
pub use save::{SaveError, Saved, save};
