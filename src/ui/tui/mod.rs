//! The explorer.
//!
//! [`update`] takes an [`Event`] and changes the [`State`]; [`draw`] paints it; [`run`] feeds the one, calls the other
//! and carries out the [`Effect`]s. Only `run` waits for anything, so tests and benchmarks drive the other two alone.

mod derived;
mod draw;
mod event;
pub mod keys;
mod layout;
mod overlays;
mod panes;
mod preferences;
mod runtime;
mod state;
pub mod terminal;
mod update;
mod widgets;
mod world;

pub use draw::draw;
pub use event::{Effect, Event, PAUSE};
pub use preferences::Places;
pub use runtime::run;
pub use state::{ExplorerOptions, State};
pub use update::update;
