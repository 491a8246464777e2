//! The explorer.
//!
//! [`update`] takes an [`Event`] and changes the [`State`], and [`draw`] paints that state. [`run`] calls both in a
//! loop and carries out the [`Effect`]s. Only `run` ever waits, so tests and benchmarks can drive the other two alone.

mod derived;
mod dialog;
mod draw;
mod event;
pub mod external_editor;
pub mod keys;
mod layout;
mod overlays;
mod panes;
mod preferences;
mod runtime;
mod state;
pub mod terminal;
mod terminal_input;
mod update;
mod widgets;
mod world;

pub use preferences::Places;
pub use runtime::run;
pub use state::ExplorerOptions;
#[cfg(feature = "internals")]
pub use {draw::draw, event::Effect, event::Event, event::PAUSE, state::State, update::update};
