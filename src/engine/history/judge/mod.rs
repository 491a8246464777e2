//! Finds what is wrong with a history, and puts it into words.

mod breach_wording;
mod calls;
pub mod cause;
pub mod current_tools;
pub mod destination;
pub mod finding;
pub mod marks;
mod names;
pub mod relations;
pub mod severity;
mod wording;
