//! Everything that writes a file. [`output`] touches the disk, and the other modules decide what goes into it.

pub mod code;
pub mod config;
pub mod edits;
pub mod output;
pub mod report;
pub mod snapshot;
pub mod stored;
pub mod toml_text;
