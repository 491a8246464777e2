//! A history for people: its rows, its findings, one item in full, a repair, and a folder of rollouts.

mod details;
pub mod error;
mod findings;
mod folder;
mod repair;
mod rerun;
mod rows;
mod whole;
mod words;

pub use details::details;
pub use findings::{in_request, refused_request, status};
pub use folder::{folder, listed};
pub use repair::{repair_hint, repaired};
pub use rows::row;
pub use whole::report;
