//! Pages about what is wrong with a setup, and what fixes it.

pub mod check;
pub mod remedies;
pub mod schema;
pub mod why;
