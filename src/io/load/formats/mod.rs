//! The kinds of file that toolscope reads.

mod api_tools;
pub mod document;
mod other_file;
pub mod registry_file;
pub mod registry_server;
mod saved_list;
pub mod script;
pub mod server_file;
