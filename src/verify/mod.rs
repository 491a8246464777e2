//! Asking the installed Codex what it sends, and serving saved lists to it.

mod serve;

pub use serve::serve;
