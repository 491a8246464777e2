//! Edits to the texts that decide whether a tool is found, and what they do before they are saved.
//!
//! [`Edits`] are the changes alone, and outlive any plan. A [`Draft`] lays them over one plan's index, fast enough for
//! a keystroke. Their other effects come from planning again, as [`filter_effects`] does.

mod baseline;
mod draft;
mod edits;
mod filters;
mod form;
mod pins;

pub use super::field::Field;
pub use baseline::RankChange;
pub use draft::Draft;
pub use edits::{Edits, Owner, Piece, Target, TextEdit};
pub use filters::{FilterEffect, FilterSide, filter_effects};
pub use form::Form;
pub use pins::{PinComparison, WordOffer};
