//! One line of a rollout, read as Codex reads it. No line depends on another, so many can be read at once.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Value, json};

use super::entry::{ItemSummary, count};
use super::item::{self, ItemRejection};
use super::kind::RowKind;
use super::log::Note;
use super::session::{self, HistoryFormat, ResumeRefusal, Session};
use super::speaker::{self, Speaker};
use crate::engine::input::ExtraTool;
use crate::engine::release::{HistoryBehaviour, Release, limits};
use crate::engine::text;

/// What Codex tells the model of a compaction whose summary is empty.
const NO_SUMMARY: &str = "(no summary available)";

pub struct ParsedLine {
    pub(crate) content: LineContent,
    /// `None` if Codex cannot read the line at all. Then it is not the file's last line either.
    pub(crate) ordinal: Option<Option<u64>>,
    pub(crate) refusals: Vec<ResumeRefusal>,
}

pub(crate) enum LineContent {
    Blank,
    Nothing,
    /// The start of a JSON value. At the end of a file, it may only be half written.
    CutShort,
    Skipped(String),
    Header(Box<Session>),
    Row(ItemSummary),
    Compacted {
        entry: ItemSummary,
        kept: Vec<ItemSummary>,
        tools: Option<ToolUpdate>,
    },
    TurnStarted,
    UserSpoke,
    Model(String),
    Tools(ToolUpdate),
}

pub(crate) struct ToolUpdate {
    pub thread: Option<String>,
    pub tools: Arc<[ExtraTool]>,
}

impl ParsedLine {
    /// Reads a line that has no byte-order mark. One that makes Codex refuse the file is read as it would be once mended.
    pub fn read(bytes: &[u8], format: HistoryFormat, release: &Release) -> Self {
        let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
        let mut line = Self {
            content: LineContent::Nothing,
            ordinal: None,
            refusals: Vec::new(),
        };
        if format == HistoryFormat::Rollout && matches!(text, Cow::Owned(_)) {
            line.refusals.push(ResumeRefusal::InvalidUtf8);
        }
        line.content = match parse_line(&text, format) {
            Ok(None) => LineContent::Blank,
            Ok(Some(value)) => line
                .interpret(&value, format, &release.history)
                .unwrap_or_else(LineContent::Skipped),
            Err(error) if error.is_eof() => LineContent::CutShort,
            Err(error) => LineContent::Skipped(damage(&error)),
        };
        line
    }

    /// An item from outside any file.
    pub fn of_item(item: &Value, release: &Release) -> Self {
        let content =
            row(item, &Value::Null, &release.history).unwrap_or_else(|why| LineContent::Skipped(why.to_string()));
        Self { content, ordinal: None, refusals: Vec::new() }
    }

    /// The `tools` of a request.
    pub(crate) fn of_tools(specs: &Value) -> Self {
        Self {
            content: LineContent::Row(ItemSummary::tools(RowKind::Tools, specs)),
            ordinal: None,
            refusals: Vec::new(),
        }
    }

    /// Whether more bytes could still make the line whole.
    pub fn is_unfinished(&self) -> bool {
        matches!(self.content, LineContent::CutShort | LineContent::Blank)
    }

    pub fn session(&self) -> Option<&Session> {
        if let LineContent::Header(session) = &self.content {
            Some(session)
        } else {
            None
        }
    }

    /// The start of what the user typed, if the line holds that.
    pub fn user_message(&self) -> Option<&str> {
        match &self.content {
            LineContent::Row(entry) if entry.voice == Some(Speaker::User) => Some(&entry.preview),
            _ => None,
        }
    }

    /// Adds a reason to refuse the file that the line's own text does not show.
    pub fn refuse(&mut self, refusal: ResumeRefusal) {
        self.refusals.push(refusal);
    }

    fn interpret(
        &mut self,
        line: &Value,
        format: HistoryFormat,
        rules: &HistoryBehaviour,
    ) -> Result<LineContent, String> {
        if !line.is_object() {
            return Err("it is not a JSON object".into());
        }
        if format != HistoryFormat::Rollout && line.get("payload").is_none() {
            return row(line, &Value::Null, rules).map_err(|why| why.to_string());
        }
        let (payload, metadata) = (&line["payload"], &line["metadata"]);
        let known = |name: &&str| rules.line_types.iter().any(|known| known == name);
        let line_type = line["type"]
            .as_str()
            .filter(known)
            .ok_or("its type is not one that this release knows")?;
        if !payload.is_object() {
            return Err("its `payload` is not an object".into());
        }
        if format == HistoryFormat::Rollout && line_type != "session_meta" && !line["timestamp"].is_string() {
            return Err("it has no `timestamp`".into());
        }
        if !line["ordinal"].is_null() && !line["ordinal"].is_u64() {
            return Err("its `ordinal` is not a count".into());
        }
        let content = match line_type {
            "session_meta" => {
                let (session, refusals) = Session::from_header(line);
                self.refusals.extend(refusals);
                LineContent::Header(session.into())
            }
            "response_item" if !is_metadata(metadata, rules) => return Err("its `metadata` is malformed".into()),
            "response_item" => match row(payload, metadata, rules) {
                Err(why @ (ItemRejection::UnknownType | ItemRejection::SystemMessage)) => {
                    LineContent::Skipped(why.to_string())
                }
                other => other.map_err(|why| why.to_string())?,
            },
            "compacted" => compacted(payload, rules)?,
            "event_msg" => event(payload)?,
            "turn_context" => payload["model"]
                .as_str()
                .map_or(LineContent::Nothing, |model| LineContent::Model(model.into())),
            "dynamic_tools_updated" => tool_update(payload).map_or(LineContent::Nothing, LineContent::Tools),
            "inter_agent_communication" if speaker::is_communication(payload) => LineContent::Row(
                ItemSummary::message(RowKind::AgentMessage, Speaker::Agent, &payload["content"]),
            ),
            "inter_agent_communication" => return Err("it is not a whole message between two agents".into()),
            _ => LineContent::Nothing,
        };
        self.ordinal = Some(line["ordinal"].as_u64());
        Ok(content)
    }
}

/// The line's value, or `None` if it is blank. Only a file that is not Codex's own may have comments.
pub fn parse_line(text: &str, format: HistoryFormat) -> serde_json::Result<Option<Value>> {
    let read = |text: &str| {
        (!text.trim().is_empty())
            .then(|| serde_json::from_str(text))
            .transpose()
    };
    read(text).or_else(|error| {
        if format == HistoryFormat::Rollout {
            Err(error)
        } else {
            read(&text::without_comments(text))
        }
    })
}

fn damage(error: &serde_json::Error) -> String {
    let message = error.to_string();
    if message.starts_with("trailing characters") {
        "more follows its first JSON value".into()
    } else if message.starts_with("recursion limit") {
        format!("it nests deeper than {} levels", limits::MAX_NESTING)
    } else {
        "it is not JSON".into()
    }
}

fn row(item: &Value, metadata: &Value, rules: &HistoryBehaviour) -> Result<LineContent, ItemRejection> {
    Ok(LineContent::Row(ItemSummary::of_item(
        item::accept(item, rules)?,
        item,
        metadata,
        rules,
    )))
}

fn is_metadata(metadata: &Value, rules: &HistoryBehaviour) -> bool {
    let is = |key, fits: fn(&Value) -> bool| metadata[key].is_null() || fits(&metadata[key]);
    (metadata.is_null() || metadata.is_object() || metadata.is_array())
        && is("client_authored", Value::is_boolean)
        && (!rules.checks_metadata || is("user_input_order", Value::is_u64))
}

fn event(payload: &Value) -> Result<LineContent, String> {
    Ok(match payload["type"].as_str() {
        Some("task_started" | "turn_started") => LineContent::TurnStarted,
        Some("user_message") => LineContent::UserSpoke,
        Some("thread_rolled_back") => {
            let size = count(&payload["num_turns"]).ok_or("the rollback's `num_turns` is not a count")? as usize;
            LineContent::Row(ItemSummary {
                size,
                ..ItemSummary::new(RowKind::RolledBack, &text::counted(size, "turn"))
            })
        }
        _ => LineContent::Nothing,
    })
}

fn compacted(payload: &Value, rules: &HistoryBehaviour) -> Result<LineContent, String> {
    let (items, metadata) = (
        &payload["replacement_history"],
        &payload["replacement_history_metadata"],
    );
    if !payload["message"].is_string() {
        return Err("the compaction has no `message`".into());
    }
    if !payload["window_number"].is_null() && !payload["window_number"].is_u64() {
        return Err("the compaction's `window_number` is not a count".into());
    }
    if !metadata.is_null() && metadata.as_array().map(Vec::len) != Some(items.as_array().map_or(usize::MAX, Vec::len)) {
        return Err("the compaction's items and their metadata differ in number".into());
    }
    let tools = tool_update(&payload["resume_metadata"]["dynamic_tools"]);
    if items.is_null() {
        let entry = ItemSummary::message(RowKind::Compacted, Speaker::Summary, &summary(payload)["content"]);
        let voice = Some(Speaker::of(&summary(payload), rules));
        return Ok(LineContent::Compacted {
            entry: ItemSummary { voice, ..entry },
            kept: Vec::new(),
            tools,
        });
    }
    let keep = |(index, item)| {
        // Codex does not filter these as it does the items of other lines.
        let kind = match item::accept(item, rules) {
            Err(ItemRejection::UnknownType) => RowKind::Other,
            Err(ItemRejection::SystemMessage) => RowKind::Message,
            other => other.map_err(|why| format!("in the compaction, {why}"))?,
        };
        Ok(ItemSummary::of_item(kind, item, &metadata[index], rules))
    };
    let items = items
        .as_array()
        .ok_or("the compaction's `replacement_history` is not an array")?;
    let kept = items.iter().enumerate().map(keep).collect::<Result<Vec<_>, String>>()?;
    let mut entry = ItemSummary::new(
        RowKind::Compacted,
        &format!("keeps {}", text::counted(kept.len(), "item")),
    );
    entry.notes.push(Note::Checkpoint {
        records_window: !payload["window_number"].is_null(),
        has_resume_metadata: !payload["resume_metadata"].is_null(),
    });
    Ok(LineContent::Compacted { entry, kept, tools })
}

fn tool_update(update: &Value) -> Option<ToolUpdate> {
    let thread = update["thread_id"].as_str().map(str::to_owned);
    update["tools"].is_array().then(|| ToolUpdate {
        thread,
        tools: session::dynamic_tools(&update["tools"]),
    })
}

/// The message that stands for a compaction without a `replacement_history`.
fn summary(payload: &Value) -> Value {
    let text = payload["message"]
        .as_str()
        .filter(|text| !text.is_empty())
        .unwrap_or(NO_SUMMARY);
    json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]})
}

/// The item that a line stands for, or its payload if it stands for none. `member` picks one that a compaction keeps.
pub(crate) fn item_of(line: &Value, member: Option<usize>) -> Cow<'_, Value> {
    let payload = line.get("payload").unwrap_or(line);
    match (line["type"].as_str(), member) {
        (_, Some(index)) => Cow::Borrowed(&payload["replacement_history"][index]),
        (Some("compacted"), _) if payload["replacement_history"].is_null() => Cow::Owned(summary(payload)),
        (Some("inter_agent_communication"), _) => Cow::Owned(json!({
            "type": RowKind::AgentMessage.name(),
            "author": payload["author"],
            "recipient": payload["recipient"],
            "content": [{"type": "input_text", "text": payload["content"]}],
        })),
        _ => Cow::Borrowed(payload),
    }
}
