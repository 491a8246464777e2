//! All reading and writing: files, MCP servers and the watcher.

pub mod live;
pub mod process;
pub mod rollout;
