//! Measures how well queries find their tools, and helps to edit the tools so that more queries do.

pub mod closeness;
pub mod edit;
pub mod eval;
pub mod explain;
mod field;
pub mod queries;
pub mod rewrite;
pub mod suggest;
