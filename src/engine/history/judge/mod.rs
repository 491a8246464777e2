//! Finds what is wrong with a history, and puts it into words.

pub mod calls;
pub mod current_tools;
pub mod finding;
pub mod marks;
pub mod names;
