//! Draws conclusions from a plan. Everything here is pure, as the engine is.
//!
//! Each folder imports only those before it in this order: `what_if`, `tune`, `diagnose`, `fix`, `compare`, `learn`.
//! `costs` and `survey` come after them.

pub mod compare;
pub mod costs;
pub mod diagnose;
pub mod fix;
pub mod learn;
pub mod survey;
pub mod tune;
pub mod what_if;
