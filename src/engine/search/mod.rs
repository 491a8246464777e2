//! `tool_search`: the entries, their index, ranking and the coalesced output.

mod cache;
mod corpus;
pub mod index;
mod sources;
mod text;

pub use cache::CacheVerdict;
pub use corpus::{Corpus, Found, Results, coalesce};
pub use sources::source_list;
pub use text::search_text;
