//! What the JSON of one line means to Codex.

use serde_json::Value;

use super::compaction::Compaction;
use super::session::{ResumeRefusal, Session, ToolUpdate};
use super::summary::ItemSummary;
use crate::engine::history::item::accept::{ItemRejection, accept};
use crate::engine::history::item::content::as_count;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::item::speaker::{Speaker, is_agent_communication};
use crate::engine::release::HistoryBehaviour;
use crate::engine::text;

pub enum LineContent {
    Blank,
    /// Codex reads the line, but it has no bearing on the history.
    Irrelevant,
    /// The line holds only the start of a JSON value. At the end of a file, Codex may still be writing it.
    CutShort,
    /// Codex leaves the line out, for this reason.
    Skipped(String),
    Header(Box<Session>),
    Row(ItemSummary),
    Compaction(Compaction),
    TurnStarted,
    UserEvent,
    Model(String),
    /// The id of the provider that the session runs with from here on.
    Provider(String),
    ToolUpdate(ToolUpdate),
}

impl LineContent {
    /// Reads an item that has no line around it.
    pub fn of_bare_item(item: &Value, rules: &HistoryBehaviour) -> Self {
        match accept(item, rules) {
            Ok(kind) => Self::Row(ItemSummary::of_item(kind, item, &Value::Null, rules)),
            Err(ItemRejection::Snapshot) => Self::Row(ItemSummary::of_snapshot()),
            Err(rejection) => Self::Skipped(rejection.to_string()),
        }
    }

    /// Reads an item of a captured request. It has been sent, whether or not Codex could read it back.
    pub fn of_sent_item(item: &Value, rules: &HistoryBehaviour) -> Self {
        let kind = RowKind::of(item).unwrap_or(RowKind::Other);
        Self::Row(ItemSummary::of_item(kind, item, &Value::Null, rules))
    }

    /// Reads a line that has a known `type` and an object as its `payload`, or says why Codex cannot parse it.
    ///
    /// What Codex refuses in a header is added to `refusals`.
    pub fn of_line(
        line_type: &str,
        line: &Value,
        rules: &HistoryBehaviour,
        refusals: &mut Vec<ResumeRefusal>,
    ) -> Result<Self, String> {
        let payload = &line["payload"];
        match line_type {
            "session_meta" => Ok(Self::Header(Box::new(Session::from_header(line, refusals)))),
            "response_item" => read_response_item(payload, &line["metadata"], rules),
            "compacted" => Compaction::read(payload, rules).map(Self::Compaction),
            "event_msg" => read_event(payload),
            "inter_agent_communication" => read_agent_communication(payload),
            "turn_context" if let Some(model) = payload["model"].as_str() => Ok(Self::Model(model.to_owned())),
            "dynamic_tools_updated" if let Some(update) = ToolUpdate::read(payload) => Ok(Self::ToolUpdate(update)),
            _ => Ok(Self::Irrelevant),
        }
    }
}

fn read_response_item(item: &Value, metadata: &Value, rules: &HistoryBehaviour) -> Result<LineContent, String> {
    if !is_valid_metadata(metadata, rules) {
        return Err("its `metadata` is malformed".into());
    }
    match accept(item, rules) {
        Ok(kind) => Ok(LineContent::Row(ItemSummary::of_item(kind, item, metadata, rules))),
        Err(ItemRejection::Snapshot) => Ok(LineContent::Row(ItemSummary::of_snapshot())),
        // Codex parses such a line, so its ordinal counts, and only then leaves the item out.
        Err(rejection @ (ItemRejection::UnknownType | ItemRejection::SystemMessage)) => {
            Ok(LineContent::Skipped(rejection.to_string()))
        }
        Err(rejection) => Err(rejection.to_string()),
    }
}

fn is_valid_metadata(metadata: &Value, rules: &HistoryBehaviour) -> bool {
    // Codex reads the metadata as a struct, for which serde also takes an array.
    if !matches!(metadata, Value::Null | Value::Object(_) | Value::Array(_)) {
        return false;
    }
    if !matches!(metadata["client_authored"], Value::Null | Value::Bool(_)) {
        return false;
    }
    let order = &metadata["user_input_order"];
    !rules.checks_metadata || order.is_null() || order.is_u64()
}

fn read_event(event: &Value) -> Result<LineContent, String> {
    match event["type"].as_str() {
        Some("task_started" | "turn_started") => Ok(LineContent::TurnStarted),
        Some("user_message") => Ok(LineContent::UserEvent),
        Some("thread_settings_applied") if let Some(id) = event["thread_settings"]["model_provider_id"].as_str() => {
            Ok(LineContent::Provider(id.to_owned()))
        }
        Some("thread_rolled_back") => read_rollback(event),
        _ => Ok(LineContent::Irrelevant),
    }
}

fn read_rollback(event: &Value) -> Result<LineContent, String> {
    let Some(turns) = as_count(&event["num_turns"]) else {
        return Err("the rollback's `num_turns` is not a count".into());
    };
    let turns = turns as usize;
    let mut row = ItemSummary::new(RowKind::RolledBack, &text::counted(turns, "turn"));
    row.size = turns;
    Ok(LineContent::Row(row))
}

fn read_agent_communication(payload: &Value) -> Result<LineContent, String> {
    if !is_agent_communication(payload) {
        return Err("it is not a whole message between two agents".into());
    }
    let row = ItemSummary::of_message(RowKind::AgentMessage, Speaker::Agent, &payload["content"]);
    Ok(LineContent::Row(row))
}
