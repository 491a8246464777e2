//! Reads the plugins that are installed in the Codex home.

mod agent_format;
mod codex_format;
mod installed;
mod manifest;

pub use installed::read;
