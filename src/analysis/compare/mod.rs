//! Two plans side by side, or one setup across the models.

mod breaking;
pub mod changed_tools;
pub mod diff;
pub mod matrix;
pub mod pairing;
pub mod queries;
pub mod regressions;
