//! Compares a tool's schema as its author wrote it with what the model gets, and fixes one that Codex rejects.

mod comparison;
mod fix;

pub use comparison::{SchemaComparison, compare, is_constraint, matters};
pub use fix::{SchemaFix, fix_schema};
