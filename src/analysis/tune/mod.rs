//! How well queries find their tools, and edits that improve that.

pub mod edit;
pub mod eval;
pub mod explain;
pub mod queries;
pub mod suggest;
