//! What a history says of its session, and the reasons for which Codex refuses to resume one.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::header::HeaderField;
use super::trace::TracePlace;
use crate::engine::history::item::content::elements;
use crate::engine::input::ExtraTool;
use crate::engine::release::Frontend;

/// Codex reads a `session_meta` only if these fields of its payload are strings.
pub const HEADER_FIELDS: [&str; 5] = ["id", "timestamp", "cwd", "originator", "cli_version"];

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
    /// This is `None` for the session of a sub-agent.
    pub frontend: Option<Frontend>,
    /// The program that started the session, such as `Codex Desktop`.
    pub originator: Option<String>,
    pub model: Option<String>,
    /// The id of the provider in the header, which the thread belongs to.
    pub provider: Option<String>,
    /// The id of the provider that the session ran with last.
    pub last_provider: Option<String>,
    pub is_paginated: bool,
    /// The rollout that this one continues, if it is a paginated fork.
    pub base: Option<Base>,
    pub dynamic_tools: Arc<[ExtraTool]>,
    /// Whether a later line has replaced the header's dynamic tools.
    pub has_updated_tools: bool,
    /// Whether this is a request that continues a response or a conversation, and so holds only the newest items.
    pub continues: bool,
    /// Which request this is, if it comes from the trace of a recorder.
    pub trace: Option<TracePlace>,
}

/// The first bytes of another rollout, which a fork continues.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Base {
    /// Codex calls this `thread_id`, although it is the id at the end of the rollout's file name.
    #[serde(rename = "thread_id")]
    pub rollout_id: String,
    #[serde(rename = "end_byte_offset")]
    pub bytes: u64,
}

/// Why Codex refuses to resume a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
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
    #[error("the `{}` in the `session_meta` is not {}", .0.key(), .0.expected())]
    UnreadableField(HeaderField),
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

/// A new list of dynamic tools for a thread.
pub struct ToolUpdate {
    pub thread: Option<String>,
    pub tools: Arc<[ExtraTool]>,
}

impl Session {
    /// Reads a whole `session_meta` line. What Codex refuses in it is added to `refusals`.
    pub(super) fn from_header(line: &Value, refusals: &mut Vec<ResumeRefusal>) -> Self {
        let payload = &line["payload"];
        if !line["timestamp"].is_string() || HEADER_FIELDS.iter().any(|key| !payload[key].is_string()) {
            refusals.push(ResumeRefusal::IncompleteHeader);
        }

        refusals.extend(
            HeaderField::unreadable_in(payload)
                .into_iter()
                .map(ResumeRefusal::UnreadableField),
        );

        let is_paginated = match payload.get("history_mode") {
            None => false,
            Some(mode) if mode == "legacy" => false,
            Some(mode) if mode == "paginated" => true,
            Some(_) => {
                refusals.push(ResumeRefusal::UnknownMode);
                // A repair chooses the mode in the same way.
                line["ordinal"].is_u64()
            }
        };
        let base = if is_paginated {
            Base::deserialize(&payload["history_base"]).ok()
        } else {
            None
        };

        let text = |key| payload[key].as_str().map(str::to_owned);
        let provider = text("model_provider").filter(|id| !id.is_empty());
        Self {
            id: text("id"),
            started: text("timestamp"),
            cwd: text("cwd"),
            cli_version: text("cli_version"),
            frontend: frontend_of(payload),
            originator: text("originator"),
            last_provider: provider.clone(),
            provider,
            is_paginated,
            base,
            dynamic_tools: ExtraTool::from_dynamic_tools(elements(&payload["dynamic_tools"])).into(),
            ..Self::default()
        }
    }
}

/// Codex writes `vscode` for any client of its app-server, and the terminal UI can be one of those.
fn frontend_of(header: &Value) -> Option<Frontend> {
    match header["source"].as_str()? {
        "exec" => Some(Frontend::Exec),
        "cli" => Some(Frontend::Tui),
        _ if header["originator"] == "codex-tui" => Some(Frontend::Tui),
        _ => Some(Frontend::AppServer),
    }
}

impl ToolUpdate {
    pub fn read(update: &Value) -> Option<Self> {
        let entries = update["tools"].as_array()?;
        Some(Self {
            thread: update["thread_id"].as_str().map(str::to_owned),
            tools: ExtraTool::from_dynamic_tools(entries).into(),
        })
    }
}
