//! Edits to the texts that decide whether a tool is found, and what they do before they are saved.
//!
//! [`Edits`] are the changes alone, and outlive any plan. A [`Draft`] lays them over one plan's index, fast enough for
//! a keystroke. Their other effects come from planning again, as [`PlanChange::score`] does.

mod baseline;
mod draft;
mod edits;
mod form;
mod pins;
mod scoreboard;

pub use super::field::Field;
pub use baseline::RankChange;
pub use draft::Draft;
pub use edits::{Edits, Owner, Piece, Target, TextEdit};
pub use form::Form;
#[cfg(feature = "internals")]
pub use pins::PinComparison;
pub use pins::WordOffer;
pub use scoreboard::{OldIds, PinScore, PlanChange, Scoreboard, WayScores};
