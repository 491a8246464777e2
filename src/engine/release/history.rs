//! How a release reads a rollout and rebuilds its history.

use serde::Deserialize;

/// The `[history]` table of a profile.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HistoryBehaviour {
    /// The `type`s of rollout line that Codex reads.
    pub line_types: Vec<String>,
    /// The `type`s of item that only later releases read.
    pub unknown_items: Vec<String>,
    /// The `phase`s of a message that Codex reads.
    pub message_phases: Vec<String>,
    /// A user message wrapped in one of these tags is context, and starts no turn.
    pub user_context_tags: Vec<String>,
    /// A rollback removes the developer messages above its cut that start with one of these tags.
    pub developer_context_tags: Vec<String>,
    /// Codex reads an image or a sound that is given by its `file_id`.
    pub reads_file_ids: bool,
    /// Codex sends `status` and `encrypted_content` on every message and call that has them.
    pub keeps_item_status: bool,
    /// Codex reads and sends the `annotations` and `logprobs` of an `output_text`.
    pub keeps_text_annotations: bool,
    /// Codex skips a line whose `metadata.user_input_order` is not a count.
    pub checks_metadata: bool,
    /// Codex reads a `function_call_output` that has no `call_id`.
    pub reads_outputs_without_call_id: bool,
    /// Codex starts from a compaction that was rolled back only if the compaction records its window.
    pub passes_over_undone_checkpoints: bool,
    /// A rollback also removes what `metadata.user_input_order` places after the turn's start.
    pub rolls_back_by_input_order: bool,
    /// An output's `metadata.fallback_token_limit_override` replaces the model's limit.
    pub reads_output_limit_override: bool,
    /// Codex leaves the empty text parts of an output out.
    pub drops_empty_output_texts: bool,
    /// The user messages that a summary keeps still have their `id` and their separate texts.
    pub summary_keeps_parts: bool,
    /// In a paginated file, Codex skips a line that is not UTF-8. It refuses a legacy file with such a line.
    pub skips_invalid_paginated_lines: bool,
    /// Codex refuses to resume a thread under another provider than the one in its header.
    pub resumes_only_own_provider: bool,
    /// Codex shows a paginated thread only up to a line that repeats an ordinal.
    pub stops_showing_at_repeated_ordinal: bool,
    /// Codex resumes a fork whose parent is compressed.
    pub reads_compressed_parents: bool,
}
