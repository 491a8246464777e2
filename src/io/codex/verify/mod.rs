//! Asks the installed Codex what it sends for a setup, and compares that with the plan.
//!
//! Codex runs in a throwaway home, without an account, against a provider on loopback. It starts no server but
//! `toolscope serve`, and the scripted model calls no tool but the search and a script that prints `ALL_TOOLS`.

mod compare;
mod difference;
mod given;
mod left_out;
mod measure;
mod probes;
mod provider;
mod record;
mod run;
mod specs;
mod trial;
mod verified;

pub use compare::Sides;
pub use difference::Difference;
pub use given::Given;
pub use run::{DEFAULT_TIMEOUT, Stage, VerifyOptions, verify};
pub use verified::Verified;
