//! What the engine found, as pages for people. Both faces show these, and none holds a rule of Codex's.

pub mod filter;
pub mod history;
pub mod page;
pub mod plan;
pub mod replay;
pub mod search;
pub mod theme;

pub use page::{Line, Page, Role, Syntax, Table, bar};
