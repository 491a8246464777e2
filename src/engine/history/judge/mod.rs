//! Finds what is wrong with a history, and puts it into words.

mod calls;
pub mod cause;
pub mod current_tools;
pub mod finding;
pub mod marks;
mod names;
pub mod severity;
mod wording;
