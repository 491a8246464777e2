//! Reads the user's sources into one setup.

mod account;
pub mod baseline;
pub mod cache;
pub mod codex_home;
mod demo;
pub mod formats;
pub mod inputs;
pub mod loaded;
pub mod loader;
pub mod own_setup;
mod plugins;
mod project;
pub mod queries;
mod roles;
