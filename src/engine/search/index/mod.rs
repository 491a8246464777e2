//! The BM25 index behind `tool_search`: exact, editable and cheap to copy.
//!
//! Codex ranks with the `bm25` crate, whose stored weights depend on the mean document length, so that an edit means a
//! rebuild. This index stores counts instead. After any edits it gives the hits and `f32` bits of a fresh engine of
//! that crate. Documents are known by their position, which never changes.

mod best_hits;
mod build;
mod doc_id;
mod formula;
mod lists;
mod overlay;
mod rank;
mod shapes;
mod storage;
mod sweep;
mod vocabulary;
mod words;

pub use best_hits::Hit;
pub use build::DocSource;
pub use doc_id::DocId;
pub use rank::{Standing, WordScore};
pub use storage::Index;
pub use words::{Term, Word, matches, terms, tokens, words};
