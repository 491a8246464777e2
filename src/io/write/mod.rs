//! Everything that writes a user's file.

pub mod config;
pub mod edits;
pub mod snapshot;
pub mod stored;
pub mod toml_text;
