//! Pages that set plans side by side.

pub mod diff;
pub mod matrix;
pub mod verify;
