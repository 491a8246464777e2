//! What the engine found, as pages for people. Both faces show these, and none holds a rule of Codex's.

pub mod check;
pub mod cost;
pub mod diff;
pub mod eval;
pub mod explain;
pub mod filter;
pub mod history;
pub mod matrix;
pub mod page;
pub mod plan;
pub mod remedies;
pub mod replay;
pub mod schema;
pub mod search;
pub mod setup;
pub mod suggest;
pub mod theme;
pub mod tool;
pub mod tuning;
pub mod verify;
pub mod why;

pub use page::{Line, Page, Role, Syntax, Table, bar};
