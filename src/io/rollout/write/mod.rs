//! Writes a repaired history, as a copy or in the place of the original.

pub mod copy;
pub mod in_place;
pub mod repair;
