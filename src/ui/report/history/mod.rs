//! A history for people: its rows, its findings, one item in full, a repair, and a folder of rollouts.

mod details;
mod findings;
mod folder;
mod repair;
mod rerun;
mod rows;
mod whole;
mod words;

pub use details::details;
pub use findings::status;
pub use folder::{folder, listed};
pub use repair::repaired;
pub use rows::row;
pub use whole::report;
