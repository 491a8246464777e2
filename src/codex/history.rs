//! How a release reads a rollout and rebuilds its history.

use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HistoryBehaviour {
    /// The `type`s of rollout line that it reads.
    pub line_types: Vec<String>,
    /// The `type`s of item that only later releases read.
    pub unknown_items: Vec<String>,
    /// Reads a `function_call_output` that has no `call_id`.
    pub reads_outputs_without_call_id: bool,
    /// Starts from a compaction that was rolled back only if that one records its window.
    pub passes_over_undone_checkpoints: bool,
    /// A rollback also removes what `metadata.user_input_order` places after the turn's start.
    pub rolls_back_by_input_order: bool,
    /// An output's `metadata.fallback_token_limit_override` replaces the model's limit.
    pub reads_output_limit_override: bool,
    /// Resumes a fork whose parent is compressed.
    pub reads_compressed_parents: bool,
}
