//! Runs the installed Codex, offline.

pub mod installed;
pub mod verify;
