//! The smallest change to a history that removes each fault which blocks a request.
//!
//! A [`Repair`] plans which lines to change, and changes each when the writer of the copy comes to it.

mod change;
mod header;
mod item;
mod namespaces;
mod plan;

pub use plan::{ReadLine, Repair, RepairStep, Strictness};
