//! A server author's project: `toolscope.toml`, and the user's agreement to run the commands in it.

pub mod agreement;
mod file;
mod paths;
pub mod template;

pub use file::{DEFAULT_QUERIES, Project, Rival};
pub use paths::{FILE_NAME, find};
