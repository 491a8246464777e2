//! Finds the smallest changes that bring tools to the model: for one tool, or for the whole setup.
//!
//! Each reason that blocks a tool suggests a few candidates. A fix is a chain of candidates after which a new plan
//! gives the tool the wanted reach, so nothing here needs to know in advance whether a candidate works.

pub mod answer;
mod best;
mod candidate;
mod goal;
mod listing;
mod look_cost;
mod propose;
pub mod removal;
mod search;
pub mod summary;
mod tool_fix;
pub mod whole_setup;

pub use goal::Goal;
pub use search::fixes;
pub use tool_fix::{Fix, Proof};
