//! Pages about what the model gets, and where it comes from.

pub mod cost;
pub mod filter;
pub mod plan;
pub mod replay;
pub mod search;
pub mod setup;
pub mod tool;
