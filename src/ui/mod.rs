//! What people see: reports, the commands that print them, and the explorer.

pub mod cli;
mod colour;
pub mod report;
pub mod tui;
