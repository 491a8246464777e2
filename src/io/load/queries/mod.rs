//! Reads labelled queries from JSON, a sheet or histories, and writes pinned queries into a file.

mod columns;
mod content;
mod lines;
mod pins;
mod read;
mod rollouts;
mod row;
mod sheet;

pub use pins::write;
pub use read::{LoadedQueries, read, read_unresolved};
