//! What a history remembers of one item: enough to pair it, judge it and show it in a row.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::log::encode_wire_name;
use super::note::Note;
use crate::engine::code_mode::{BYTES_PER_TOKEN, called_tools};
use crate::engine::history::item::arguments::{SearchArguments, SearchFault};
use crate::engine::history::item::content::{as_count, text_field, texts};
use crate::engine::history::item::declared::{self, DeclaredTool};
use crate::engine::history::item::images::InlineImages;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::item::speaker::Speaker;
use crate::engine::history::refused::RuleId;
use crate::engine::release::HistoryBehaviour;
use crate::engine::text;
use crate::engine::wire::WireName;

const PREVIEW_BYTES: usize = 160;
const MAX_TOOLS_IN_PREVIEW: usize = 8;
/// The status that Codex puts before a tool's result is never longer than this.
const MAX_STATUS_BYTES: usize = 200;

/// Matches a script's call of a nested tool. It needs `await` or `__`, since `tools.push(` is more likely other code.
static UNDEFINED_TOOL: LazyLock<Regex> = LazyLock::new(|| pattern(r"TypeError: tools\.([\w$.]+) is not a function"));
static PRINTED_TOOL: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(mcp__[0-9A-Za-z_]+?)__([0-9A-Za-z_]+)""#));
static TRUNCATION_MARKER: LazyLock<Regex> = LazyLock::new(|| pattern(r"…\d+ (?:tokens|chars) truncated…"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub struct ItemSummary {
    pub kind: RowKind,
    pub speaker: Option<Speaker>,
    pub is_run_by_server: bool,
    pub call_id: Option<String>,
    pub tool: Option<WireName>,
    /// The tokens in the text of a message or an output, or the number of turns that a rollback undoes.
    pub size: usize,
    pub preview: String,
    pub notes: Vec<Note<String>>,
}

impl ItemSummary {
    /// A summary that has only a kind, and the start of `text` as its preview.
    pub fn new(kind: RowKind, text: &str) -> Self {
        Self {
            kind,
            speaker: None,
            is_run_by_server: false,
            call_id: None,
            tool: None,
            size: 0,
            preview: preview_of(text),
            notes: Vec::new(),
        }
    }

    /// Summarises an item that Codex accepts. `metadata` is what the rollout holds beside the item.
    pub fn of_item(kind: RowKind, item: &Value, metadata: &Value, rules: &HistoryBehaviour) -> Self {
        let mut summary = match kind {
            RowKind::Message => Self::of_message(kind, Speaker::of(item, rules), &item["content"]),
            RowKind::AgentMessage => Self::of_message(kind, Speaker::Agent, &item["content"]),
            RowKind::Reasoning => Self::new(kind, first_text(&item["summary"])),
            RowKind::FunctionCall | RowKind::CustomCall => Self::of_call(kind, item),
            RowKind::FunctionOutput | RowKind::CustomOutput => Self::of_output(kind, &item["output"]),
            RowKind::SearchCall => Self::new(kind, &describe_search(&item["arguments"])),
            RowKind::SearchOutput | RowKind::AdditionalTools => Self::of_specs(kind, &item["tools"]),
            RowKind::LocalShellCall => Self::new(kind, &item["action"]["command"].to_string()),
            RowKind::WebSearchCall => Self::new(kind, query_or_url(&item["action"])),
            RowKind::Other => Self::new(kind, first_text(&item["content"])),
            // Of the other kinds, only an image generation has a text to show.
            _ => Self::new(kind, text_field(item, "revised_prompt")),
        };
        summary.is_run_by_server = item["execution"] == "server";
        if kind.family().is_some() {
            summary.call_id = item["call_id"].as_str().map(str::to_owned);
        }

        if kind != RowKind::Other {
            summary.note_faults(item);
        }
        if rules.rolls_back_by_input_order
            && let Some(order) = as_count(&metadata["user_input_order"])
        {
            summary.notes.push(Note::InputOrder(order));
        }
        summary
    }

    /// Notes what may be wrong with the item, or with the list of specs, that this summarises.
    pub fn note_faults(&mut self, item: &Value) {
        for (rule, message) in RuleId::broken_by(self.kind, item) {
            self.notes.push(Note::Breaks(rule, message));
        }
        if self.kind == RowKind::SearchCall {
            self.notes.extend(SearchFault::of(item).map(Note::BadSearch));
        }
        let images = InlineImages::of(self.kind, item);
        if images.count > 0 {
            self.notes.push(Note::InlineImages {
                count: images.count.try_into().unwrap_or(u16::MAX),
                bytes: images.bytes.try_into().unwrap_or(u32::MAX),
            });
        }
    }

    /// The row of a `ghost_snapshot`.
    pub fn of_snapshot() -> Self {
        Self::new(RowKind::Snapshot, "an older Codex wrote it for undoing changes")
    }

    pub fn of_message(kind: RowKind, speaker: Speaker, content: &Value) -> Self {
        let bytes: usize = texts(content).map(str::len).sum();
        Self {
            speaker: Some(speaker),
            size: bytes.div_ceil(BYTES_PER_TOKEN),
            ..Self::new(kind, first_text(content))
        }
    }

    fn of_call(kind: RowKind, call: &Value) -> Self {
        let tool = WireName::called(call["namespace"].as_str(), text_field(call, "name"));
        let input = text_field(call, kind.input_key());

        let mut summary = Self::new(kind, input);
        if kind == RowKind::CustomCall && tool.is_plain() && &*tool.name == "exec" {
            summary.note_script(input);
        }
        summary.tool = Some(tool);
        summary
    }

    fn note_script(&mut self, script: &str) {
        for name in called_tools(script) {
            self.notes.push(Note::ScriptCalls(name.to_owned()));
        }

        let mut after_each_mention = script.split("ALL_TOOLS").skip(1);
        if after_each_mention.any(|rest| !rest.starts_with(".length")) {
            self.notes.push(Note::ReadsAllTools);
        }
    }

    fn of_output(kind: RowKind, output: &Value) -> Self {
        let result = texts(output).map(without_status).find(|text| !text.trim().is_empty());
        let mut summary = Self::new(kind, result.unwrap_or_default());

        for text in texts(output) {
            summary.size += text.len().div_ceil(BYTES_PER_TOKEN);
            if text.starts_with("unsupported call: ") || text.starts_with("unsupported custom tool call: ") {
                summary.notes.push(Note::SaysUnsupported);
            }
            if kind == RowKind::CustomOutput {
                summary.note_script_output(text);
            }
        }
        summary
    }

    fn note_script_output(&mut self, text: &str) {
        for captures in PRINTED_TOOL.captures_iter(text) {
            let (_, [namespace, name]) = captures.extract();
            let tool = WireName::new(namespace, name);
            self.notes.push(Note::PrintsTool(encode_wire_name(&tool)));
        }
        if let Some(captures) = UNDEFINED_TOOL.captures(text) {
            self.notes.push(Note::SaysUndefined(captures[1].to_owned()));
        }
        if text.starts_with("Warning: truncated output") || TRUNCATION_MARKER.is_match(text) {
            self.notes.push(Note::Truncated);
        }
    }

    /// Summarises the `tools` of a search's output, an `additional_tools` item or a request.
    pub fn of_specs(kind: RowKind, specs: &Value) -> Self {
        let tools = declared::tools(specs);
        let mut summary = Self::new(kind, &describe_tools(&tools));

        for namespace in declared::namespaces(specs) {
            summary.notes.push(Note::DeclaresNamespace(namespace.to_owned()));
        }
        for tool in &tools {
            summary.notes.push(Note::DeclaresTool(encode_wire_name(&tool.name)));
        }
        // The tools that a search finds are loaded, although they still have `defer_loading`.
        if kind != RowKind::SearchOutput {
            if tools.iter().any(DeclaredTool::is_deferred) {
                summary.notes.push(Note::DefersTools);
            }
            if declared::has_search_tool(specs) {
                summary.notes.push(Note::OffersSearch);
            }
        }
        summary
    }
}

fn first_text(content: &Value) -> &str {
    texts(content).next().unwrap_or_default()
}

fn query_or_url(action: &Value) -> &str {
    action["query"].as_str().unwrap_or_else(|| text_field(action, "url"))
}

fn describe_search(arguments: &Value) -> String {
    match SearchArguments::parse(arguments) {
        Ok(search) => format!("\"{}\", limit {}", search.query, search.limit),
        Err(_) => arguments.to_string(),
    }
}

fn describe_tools(tools: &[DeclaredTool]) -> String {
    let count = text::counted(tools.len(), "tool");
    if tools.is_empty() {
        return count;
    }
    let names: Vec<_> = tools
        .iter()
        .take(MAX_TOOLS_IN_PREVIEW)
        .map(|tool| &*tool.name.name)
        .collect();
    format!("{count}: {}", names.join(", "))
}

/// What a tool returned, without the lines that Codex puts before it to say how long the call took.
fn without_status(output: &str) -> &str {
    const END_OF_STATUS: &str = "\nOutput:";
    match text::head(output, MAX_STATUS_BYTES).split_once(END_OF_STATUS) {
        Some((status, _)) if status.contains("Wall time") => &output[status.len() + END_OF_STATUS.len()..],
        _ => output,
    }
}

/// The start of a text, on one line.
fn preview_of(text: &str) -> String {
    let start = text::head(text.trim_start(), PREVIEW_BYTES);
    let words: Vec<_> = start.split_whitespace().collect();
    words.join(" ")
}
