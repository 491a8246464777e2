//! Codex's registry of tools: which tools it takes, and the name, schema and exposure that it gives each.
//!
//! No tool is ever left out. One that Codex drops stays in the list, with the reasons.

mod agent_plugins;
mod build;
mod builtins;
mod exposure;
mod naming;
mod position;
mod reason;
mod server;
mod tool;

pub use build::{Registry, named_tools, schema_rules};
pub use builtins::is_met;
pub use exposure::strict_third_party;
pub use naming::{namespace, sanitise};
pub use position::ToolIndex;
pub use reason::{Gate, GateResult, GateStep, Reason};
pub use server::{ServerPlan, starts, valid_server_name};
pub use tool::{PLACEHOLDER, Placement, Status, Tool, ToolKind};
