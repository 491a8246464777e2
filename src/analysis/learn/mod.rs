//! Works out when Codex has each of its own tools, from what it sent under many configs.

mod changes;
mod order;
mod rules;

pub use changes::{ProfileChange, changes, stated_keys};
pub use order::merge_orders;
pub use rules::{SeenPlaces, Sighting, explains, induce};
