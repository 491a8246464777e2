//! The kinds of file that toolscope reads.

pub mod document;
pub mod registry_file;
pub mod saved_list;
pub mod script;
pub mod server_file;
