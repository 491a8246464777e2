//! What a model that runs scripts gets: TypeScript declarations, `ALL_TOOLS`, filters over it, and the cut.

mod all_tools;
mod cut;
mod declaration;
mod filter;
mod pattern;
mod plain_words;
mod script;
mod typescript;
mod words;

pub use all_tools::{AllTools, EntryPart, ScriptEntry};
pub use cut::{BYTES_PER_TOKEN, OutputLimits, squeezed_pieces};
pub use declaration::Declarer;
pub use filter::{Filtered, Match};
pub use pattern::{Pattern, PatternError};
pub use plain_words::PlainWords;
pub use script::{called_tools, filter_pattern_in, filter_script};
#[cfg(feature = "internals")]
pub use typescript::render as render_type;
pub use words::{pattern_from_typed, pattern_from_words};
