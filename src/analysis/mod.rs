//! What to make of a plan. Everything here is pure, as the engine is.

pub mod compare;
pub mod diagnose;
pub mod fix;
pub mod tune;
pub mod what_if;
