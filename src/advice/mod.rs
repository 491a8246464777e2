//! What to make of a plan: why a tool is where it is, what would move it, and how well queries find it.

pub mod diff;
pub mod eval;
pub mod explain;
pub mod queries;
pub mod suggest;
pub mod tuning;
