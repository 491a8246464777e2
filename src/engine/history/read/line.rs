//! One line of a history, parsed as Codex parses it. No line depends on another, so many can be parsed at once.

use serde_json::Value;

use super::line_content::LineContent;
use super::session::{HistoryFormat, ResumeRefusal, Session};
use super::summary::ItemSummary;
use crate::engine::history::item::content::text_field;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::item::speaker::Speaker;
use crate::engine::release::{HistoryBehaviour, Release, limits};
use crate::engine::text;

pub struct ParsedLine {
    pub(super) content: LineContent,
    pub(super) ordinal: Ordinal,
    /// The reasons that this line gives Codex to refuse the whole file.
    pub(super) refusals: Vec<ResumeRefusal>,
}

/// A line's `ordinal`. Codex refuses a paginated file if the last line that it can parse has none.
#[derive(Clone, Copy)]
pub(super) enum Ordinal {
    Present(u64),
    Missing,
    /// Codex cannot parse the line, so it does not count as the last.
    Unparsed,
}

impl ParsedLine {
    fn new(content: LineContent) -> Self {
        Self {
            content,
            ordinal: Ordinal::Unparsed,
            refusals: Vec::new(),
        }
    }

    /// Reads a line that has no byte-order mark.
    ///
    /// A line that makes Codex refuse the file is read as it would be after a repair.
    pub fn read(bytes: &[u8], format: HistoryFormat, release: &Release) -> Self {
        if let Ok(text) = str::from_utf8(bytes) {
            return Self::of_text(text, format, &release.history);
        }
        let mut line = Self::of_text(&String::from_utf8_lossy(bytes), format, &release.history);
        if format == HistoryFormat::Rollout {
            line.refusals.insert(0, ResumeRefusal::InvalidUtf8);
        }
        line
    }

    /// Reads an item that comes from no file.
    pub fn of_item(item: &Value, release: &Release) -> Self {
        Self::new(LineContent::of_bare_item(item, &release.history))
    }

    /// Reads the `tools` of a request.
    pub(super) fn of_request_tools(specs: &Value) -> Self {
        let mut summary = ItemSummary::of_specs(RowKind::Tools, specs);
        summary.note_faults(specs);
        Self::new(LineContent::Row(summary))
    }

    fn of_text(text: &str, format: HistoryFormat, rules: &HistoryBehaviour) -> Self {
        let value = match parse_line(text, format) {
            Ok(Some(value)) => value,
            Ok(None) => return Self::new(LineContent::Blank),
            Err(error) if error.is_eof() => return Self::new(LineContent::CutShort),
            Err(error) => return Self::new(LineContent::Skipped(describe_syntax_error(&error))),
        };
        match Self::of_value(&value, format, rules) {
            Ok(line) => line,
            Err(reason) => Self::new(LineContent::Skipped(reason)),
        }
    }

    /// Reads a line's JSON, or says why Codex cannot.
    fn of_value(line: &Value, format: HistoryFormat, rules: &HistoryBehaviour) -> Result<Self, String> {
        if !line.is_object() {
            return Err("it is not a JSON object".into());
        }
        if format == HistoryFormat::Request {
            return Ok(Self::new(LineContent::of_sent_item(line, rules)));
        }
        if format == HistoryFormat::Items && line.get("payload").is_none() {
            return Ok(Self::new(LineContent::of_bare_item(line, rules)));
        }

        let line_type = text_field(line, "type");
        if !rules.line_types.iter().any(|known| known == line_type) {
            return Err("its type is not one that this release knows".into());
        }
        if !line["payload"].is_object() {
            return Err("its `payload` is not an object".into());
        }
        // A header without a timestamp is not skipped: it makes Codex refuse the file.
        if format == HistoryFormat::Rollout && line_type != "session_meta" && !line["timestamp"].is_string() {
            return Err("it has no `timestamp`".into());
        }
        let ordinal = match &line["ordinal"] {
            Value::Null => Ordinal::Missing,
            value => Ordinal::Present(value.as_u64().ok_or("its `ordinal` is not a count")?),
        };

        let mut refusals = Vec::new();
        let content = LineContent::of_line(line_type, line, rules, &mut refusals)?;
        Ok(Self { content, ordinal, refusals })
    }

    /// Whether more bytes could still make the line whole.
    pub fn is_unfinished(&self) -> bool {
        matches!(self.content, LineContent::CutShort | LineContent::Blank)
    }

    /// What the line says of its session, if it is a `session_meta`.
    pub fn session(&self) -> Option<&Session> {
        match &self.content {
            LineContent::Header(session) => Some(session),
            _ => None,
        }
    }

    /// The start of what the user typed, if the line holds that.
    pub fn user_message(&self) -> Option<&str> {
        match &self.content {
            LineContent::Row(row) if row.speaker == Some(Speaker::User) => Some(&row.preview),
            _ => None,
        }
    }

    /// Adds a reason to refuse the file that the line's own text does not show.
    pub fn refuse(&mut self, refusal: ResumeRefusal) {
        self.refusals.push(refusal);
    }
}

/// The line's value, or `None` if it is blank. Only a file that is not Codex's own may have comments.
pub fn parse_line(text: &str, format: HistoryFormat) -> serde_json::Result<Option<Value>> {
    let parsed = parse_unless_blank(text);
    if parsed.is_err() && format != HistoryFormat::Rollout {
        return parse_unless_blank(&text::without_comments(text));
    }
    parsed
}

fn parse_unless_blank(text: &str) -> serde_json::Result<Option<Value>> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    serde_json::from_str(text).map(Some)
}

/// serde_json tells its syntax errors apart only by their text. That text chooses our wording, and nothing else.
fn describe_syntax_error(error: &serde_json::Error) -> String {
    let message = error.to_string();
    if message.starts_with("trailing characters") {
        "more follows its first JSON value".into()
    } else if message.starts_with("recursion limit") {
        format!("it nests deeper than {} levels", limits::MAX_NESTING)
    } else {
        "it is not JSON".into()
    }
}
