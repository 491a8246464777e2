//! Pages about what is wrong with a setup, and what fixes it.

pub mod check;
pub mod findings;
pub mod fix;
mod marked_json;
pub mod remedies;
pub mod schema;
pub mod verdict;
pub mod why;
