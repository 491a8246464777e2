//! Carries edits into the source code of a live server.
//!
//! A [`Codebase`] makes a [`Proposal`], which can be shown. A [`RestartTrial`] writes it, and undoes it again unless the
//! restarted server lists the intended texts.

mod codebase;
mod proposal;
mod trial;
mod unproved;

pub use codebase::Codebase;
pub use proposal::Proposal;
pub use trial::{Disproof, Judged, RestartTrial, TrialResult};
pub use unproved::undo_before_exit;
