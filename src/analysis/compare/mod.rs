//! Two plans side by side, or one setup across the models.

pub mod diff;
pub mod matrix;
pub mod regressions;
