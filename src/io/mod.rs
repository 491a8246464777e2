//! Files, processes, the network and time.

pub mod codex;
pub mod file;
mod git_ignore;
pub mod json;
pub mod load;
pub mod log_file;
pub mod mcp;
pub mod process;
pub mod project;
pub mod recovery;
pub mod reload;
pub mod rollout;
pub mod secrets;
pub mod settings;
pub mod write;
