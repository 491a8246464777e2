//! Measures how well queries find their tools, and helps to edit the tools so that more queries do.

pub mod closeness;
pub mod coverage;
pub mod edit;
pub mod eval;
pub mod explain;
mod field;
pub mod look;
pub mod queries;
pub mod rewrite;
mod scores;
pub mod suggest;
