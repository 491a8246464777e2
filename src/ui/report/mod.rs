//! What the engine found, as pages for people. Both faces show these, and none holds a rule of Codex's.

mod compare;
mod diagnose;
pub mod history;
pub mod page;
mod request;
mod tune;

pub use compare::{diff, matrix, verify};
pub use diagnose::{check, remedies, schema, why};
pub use page::theme;
pub use page::{Line, Page, Role, Syntax, Table, bar};
pub use request::{cost, filter, plan, replay, search, setup, tool};
pub use tune::{eval, explain, suggest, tuning};
