//! The smallest change to a history that removes each fault which blocks a request.
//!
//! A [`Repair`] plans which lines to change, and changes each when the writer of the copy comes to it.

mod call_ids;
mod change;
mod compactions;
mod header;
mod namespaces;
mod opening;
mod ordinals;
mod plan;
mod scope;

pub use plan::{LeftIn, ReadLine, Repair, RepairStep};
pub use scope::RepairScope;
