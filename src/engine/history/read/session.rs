//! What a history says of its session, and the reasons for which Codex refuses to resume one.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::engine::input::ExtraTool;

/// Codex reads a `session_meta` only if these are strings.
pub(crate) const HEADER_FIELDS: [&str; 5] = ["id", "timestamp", "cwd", "originator", "cli_version"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HistoryFormat {
    /// A session file, read as strictly as Codex reads it.
    Rollout,
    /// Items without a session around them, bare or as `response_item` lines.
    Items,
    /// The body of a request.
    Request,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Session {
    /// The thread's id, which `codex resume` takes.
    pub id: Option<String>,
    pub started: Option<String>,
    pub cwd: Option<String>,
    /// The release that created the file.
    pub cli_version: Option<String>,
    pub model: Option<String>,
    pub is_paginated: bool,
    pub base: Option<Base>,
    pub dynamic_tools: Arc<[ExtraTool]>,
    /// A request with `previous_response_id`, which holds only the newest items.
    pub continues: bool,
}

/// The start of another rollout, which this one continues.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Base {
    #[serde(rename = "thread_id")]
    pub rollout_id: String,
    #[serde(rename = "end_byte_offset")]
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ResumeRefusal {
    #[error("the file starts with a byte-order mark")]
    ByteOrderMark,
    #[error("the file is UTF-16, not UTF-8")]
    Utf16,
    #[error("the line is not valid UTF-8")]
    InvalidUtf8,
    #[error("the first line is not a `session_meta`")]
    NoHeader,
    #[error("the `session_meta` lacks one of `id`, `timestamp`, `cwd`, `originator` and `cli_version`")]
    IncompleteHeader,
    #[error("the `history_mode` is neither `legacy` nor `paginated`")]
    UnknownMode,
    #[error("the last line of a paginated rollout has no `ordinal`")]
    NoOrdinal,
    #[error("the rollout that this one continues is not beside it or in its Codex home")]
    MissingParent,
    #[error("the rollout that this one continues is shorter than `history_base` says")]
    ShortParent,
    #[error("the rollout that this one continues is compressed, which this release cannot follow")]
    CompressedParent,
}

impl Session {
    /// Reads a whole `session_meta` line, and says what in it Codex refuses.
    pub(crate) fn from_header(line: &Value) -> (Self, Vec<ResumeRefusal>) {
        let meta = &line["payload"];
        let text = |key| meta[key].as_str().map(str::to_owned);
        let mut refusals = Vec::new();
        if !line["timestamp"].is_string() || HEADER_FIELDS.iter().any(|key| !meta[key].is_string()) {
            refusals.push(ResumeRefusal::IncompleteHeader);
        }
        let is_paginated = match meta.get("history_mode").map(Value::as_str) {
            None | Some(Some("legacy")) => false,
            Some(Some("paginated")) => true,
            Some(_) => {
                refusals.push(ResumeRefusal::UnknownMode);
                line["ordinal"].is_u64()
            }
        };
        let session = Self {
            id: text("id"),
            started: text("timestamp"),
            cwd: text("cwd"),
            cli_version: text("cli_version"),
            is_paginated,
            base: Base::deserialize(&meta["history_base"]).ok().filter(|_| is_paginated),
            dynamic_tools: dynamic_tools(&meta["dynamic_tools"]),
            ..Self::default()
        };
        (session, refusals)
    }
}

pub(crate) fn dynamic_tools(entries: &Value) -> Arc<[ExtraTool]> {
    ExtraTool::from_dynamic_tools(entries.as_array().map_or(&[], Vec::as_slice)).into()
}
