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

pub use difference::Difference;
pub use given::Given;
pub use measure::measure_profile;
pub use run::{DEFAULT_TIMEOUT, Stage, VerifyOptions, verify};
pub use verified::Verified;

// What calibration shares.
pub(super) use compare::REQUEST;
pub(super) use left_out::FEATURES_OFF;
pub(super) use measure::{measure_group, measure_harness};
pub(super) use probes::{Probes, call_output};
pub(super) use provider::ScriptedProvider;
pub(super) use specs::{members, members_of};
pub(super) use trial::{cloud_provider, isolate, refuse_if_machine_overrules};
