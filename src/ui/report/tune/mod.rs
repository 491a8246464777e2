//! Pages about how well queries find their tools.

pub mod apply;
pub mod coverage;
pub mod eval;
pub mod explain;
pub mod pins;
pub mod suggest;
pub mod tuning;
