//! What to make of a plan: why a tool is where it is, what would move it, and how well queries find it.

pub mod approval;
pub mod check;
pub mod diff;
pub mod effects;
pub mod eval;
pub mod explain;
pub mod findability;
pub mod fix;
pub mod matrix;
pub mod patch;
pub mod queries;
pub mod remedies;
pub mod schema;
pub mod suggest;
pub mod switches;
pub mod tuning;
pub mod why;
