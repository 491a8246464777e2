//! Pages for people, which the commands and the explorer both show.
//!
//! A report only puts results into words. It holds no rule of Codex's, and does not read the disk.

mod compare;
mod diagnose;
pub mod document;
pub mod history;
mod mark;
pub mod page;
pub mod project;
mod request;
mod stand_in;
mod tune;

pub use compare::{calibrate, diff, matrix, regressions, verify};
pub use diagnose::{check, findings, fix, remedies, schema, verdict, why};
pub use mark::mark;
pub use page::theme;
pub use page::{Line, Page, Role, Syntax, Table, bar};
pub use request::{cost, filter, plan, replay, search, setup, tool};
pub use tune::{apply, coverage, eval, explain, pins, suggest, tuning};
