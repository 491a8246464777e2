//! Works out the profile of a Codex that toolscope has no file for, by running it.
//!
//! Codex runs as it does for `verify`: in throwaway homes, without an account, against a provider on loopback. Most
//! questions go to `codex app-server`, where a new thread costs a tenth of a new process.

mod app_server;
mod behaviour;
mod builtins;
mod history;
mod keys;
mod lab;
mod observation;
mod providers;
mod run;
mod scenario;
mod self_check;
mod store;
mod survey;

pub use keys::INHERITED;
pub use run::{Calibrated, calibrate};
pub use store::{Remembered, Store};
