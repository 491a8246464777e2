//! The whole input, as it was read.
//!
//! Nothing here is merged, filtered or judged: that is the job of `config` and `registry`.

mod capabilities;
mod extra;
mod installation;
mod launch;
mod layer;
mod listing;
mod malformed;
mod problem;
mod server;
mod settings_table;
mod setup;
mod user;

pub use capabilities::Capabilities;
pub use extra::{ExtraKind, ExtraTool};
pub use installation::{CalibrationState, ConfigVerdict, Installation};
pub use launch::{Http, Launch, Stdio, Transport};
pub use layer::{AgentRole, DroppedServer, Layer, LayerContent, LayerKind, Plugin, PluginFormat};
pub use listing::{Hints, KnownEntries, Listing, ToolEntry};
pub use malformed::Malformed;
pub use problem::Problem;
pub use server::{Location, Server, ServerSource, ServerState};
pub use settings_table::SettingsTable;
pub use setup::{Catalogs, Setup};
pub use user::{App, AppsCache, PastSession, SignIn};
