//! A report about a whole setup, as one file for somebody else to read.

mod content;
mod home_paths;
mod render;

pub use render::{DocumentFormat, document};
