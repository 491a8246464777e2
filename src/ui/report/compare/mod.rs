//! Pages that set plans side by side.

pub mod calibrate;
mod change_text;
pub mod diff;
mod markdown;
pub mod matrix;
pub mod regressions;
pub mod verify;
