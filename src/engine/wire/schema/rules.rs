//! What varies in the conversion of a schema.

/// Codex compacts a schema that takes more bytes than this, unless its server has a budget of its own.
pub const DEFAULT_BUDGET: usize = 5000;

/// What a release and a server's settings decide about the conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// A schema that takes more bytes than this is compacted.
    pub budget: usize,
    /// Whether a tool with an `encrypted` parameter is dropped.
    pub drops_encrypted: bool,
    /// Whether the keyword `minItems` is sent.
    pub keeps_min_items: bool,
}
