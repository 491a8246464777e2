//! The shapes that Codex sends to the Responses API.

mod name;
pub mod schema;
mod spec;

pub use name::{FUNCTIONS, WireName};
pub use spec::{Custom, Function, Grammar, Namespace, Spec, ToolSearch, WebSearch};
