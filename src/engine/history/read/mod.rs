//! Reads the lines of a history as Codex does, and keeps a small record of each in a log.

pub(super) mod chunks;
mod compaction;
pub mod document;
pub(super) mod header;
pub(super) mod line;
mod line_content;
pub(super) mod log;
pub(super) mod log_builder;
pub(super) mod note;
pub(super) mod record;
pub(super) mod session;
mod summary;
pub(super) mod symbol;
pub mod trace;
pub(super) mod written;
