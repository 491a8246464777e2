//! All reading and writing: files, MCP servers and the watcher.

mod cache;
pub mod codex_home;
pub mod config_edit;
mod demo;
mod document;
pub mod file;
mod inputs;
pub mod installed;
mod json;
pub mod live;
mod loader;
pub mod own_setup;
pub mod process;
pub mod queries;
mod registry_file;
pub mod rollout;
pub mod save;
mod saved_list;
pub mod script;
mod server_file;
pub mod snapshot;
mod stored;
pub mod toml_text;
mod watch;

pub use cache::Cache;
pub use document::read_list;
pub use inputs::{Inputs, Source};
pub use loader::{HistorySource, Loaded, load};
pub use watch::Watcher;
