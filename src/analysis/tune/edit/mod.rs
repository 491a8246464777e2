//! Edits to the texts that decide whether a tool is found, and what they do before they are saved.
//!
//! [`Edits`] are the changes alone, and outlive any plan. A [`Draft`] lays them over one plan's index, fast enough for
//! a keystroke. Everything else that they change comes from planning again, as [`filter_effects`] does.

mod draft;
mod edits;
mod field;
mod filters;
mod form;
mod pins;

pub use draft::Draft;
pub use edits::{Edits, Owner, Piece, Target, TextEdit};
pub use field::Field;
pub use filters::{FilterEffect, FilterSide, filter_effects};
pub use form::Form;
pub use pins::{PinComparison, RankChange, WordOffer};
