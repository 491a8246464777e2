//! Loads, watches and plans again: the one loop that the commands and the explorer share.
//!
//! A command calls [`settle`], which blocks and gives one plan. The explorer calls [`spawn`], which runs on a thread of
//! its own and gives a new plan after every change. Both need a tokio runtime to have been entered.

mod asked_servers;
mod background;
mod base_setup;
mod config_judge;
mod consent;
mod given_servers;
mod last_lists;
mod live_servers;
mod message;
mod open_history;
pub mod watch;
mod workspace;

pub use background::{QUIET, Update, WorkspaceHandle, spawn};
pub use base_setup::settled_base;
pub use message::Command;
pub use workspace::{Scene, settle};
