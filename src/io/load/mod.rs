//! Reads the user's sources into one setup.

pub mod cache;
pub mod codex_home;
pub mod demo;
pub mod formats;
pub mod inputs;
pub mod loader;
pub mod own_setup;
pub mod queries;
