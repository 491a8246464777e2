//! Finds a tool's text in a server's source code, and rewrites it there.
//!
//! No language is parsed. `scan` cuts a file into the fragments of its strings and doc comments, `find` looks for a run
//! of fragments that spells the text, and `splice` changes only the words that differ. The result is read back before
//! it is offered, but only a restart of the server can prove it.

mod choose;
mod escape;
mod find;
mod language;
mod owner;
mod progress;
mod proof;
mod scan;
mod splice;
mod wrap;

pub use choose::{CodeFile, CodePlace, Uncertainty, Unplaced, is_made, locate, rewrite};
pub use language::Language;
pub use progress::{Progress, progress_of};
pub use proof::{Surprise, surprises};
pub use splice::LineBreaks;
