//! Reads the lines of a history as Codex does, and keeps a small record of each.

pub mod arguments;
pub mod chunks;
pub mod declared;
pub mod document;
pub mod entry;
pub mod fault;
pub mod item;
pub mod kind;
pub mod line;
pub mod log;
pub mod log_builder;
pub mod session;
pub mod speaker;
