//! The kinds of file that toolscope reads.

pub mod document;
pub mod registry_file;
pub mod registry_server;
mod saved_list;
pub mod script;
pub mod server_file;
