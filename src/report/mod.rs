//! What the engine found, as pages for people. Both faces show these, and none holds a rule of Codex's.

pub mod diff;
pub mod eval;
pub mod explain;
pub mod filter;
pub mod history;
pub mod page;
pub mod plan;
pub mod replay;
pub mod search;
pub mod suggest;
pub mod theme;
pub mod tuning;
pub mod verify;

pub use page::{Line, Page, Role, Syntax, Table, bar};
