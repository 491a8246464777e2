//! Runs the installed Codex, offline.

pub mod find;
pub mod installed;
pub mod judge;
pub mod verify;
