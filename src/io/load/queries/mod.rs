//! Reads labelled queries from JSON, a sheet or histories, and writes pinned queries into a file.

mod answer;
mod columns;
mod content;
mod lines;
mod pins;
mod read;
mod rollouts;
mod row;
mod sheet;

pub use answer::AgentAnswer;
pub use pins::write;
pub use read::{LoadedQueries, has_any, read, read_unresolved};
