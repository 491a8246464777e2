//! Runs the installed Codex. That is offline, unless the user passes `--ask-codex`.

pub mod calibrate;
pub mod find;
pub mod installed;
pub mod judge;
pub mod profile_file;
pub mod real_home;
pub mod verify;
