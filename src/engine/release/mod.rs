//! Codex's vocabulary, and what differs between its releases.
//!
//! Each known release has a profile, a file of data in `profiles/`, and calibration makes one for any other. Other modules read a named field of the profile,
//! and never compare versions or name a model.

mod behaviour;
mod builtin;
mod calibration;
mod cloud;
mod feature;
mod history;
pub mod keys;
pub mod limits;
mod model;
pub mod profile;
mod vocabulary;

pub use behaviour::{AnnouncementStyle, Behaviour};
pub use builtin::{Builtin, BuiltinGroup, Need, Rule};
pub use calibration::Calibration;
pub use cloud::CloudProvider;
pub use feature::Feature;
pub use history::HistoryBehaviour;
pub use model::{AgentsVersion, Catalog, Modalities, Model, Truncation, TruncationUnit};
pub use profile::{Features, Release};
pub use vocabulary::{Exposure, Frontend, Mode, Reach, Surface, WebMode};
