//! What a history remembers of one item: enough to pair it, judge it and show it in a row.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::arguments::SearchArguments;
use super::declared;
use super::fault::ItemFault;
use super::item::texts;
use super::kind::RowKind;
use super::log::{Note, name_text};
use super::speaker::Speaker;
use crate::engine::release::HistoryBehaviour;
use crate::engine::text;
use crate::engine::wire::WireName;

const PREVIEW_BYTES: usize = 160;

/// A script's call of a nested tool. A bare `tools.push(` is more likely code that the script quotes.
static SCRIPT_CALL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"await\s+tools\.([\w$.]+)\s*\(|tools\.([\w$]*__[\w$.]*)\s*\("));
static UNDEFINED_TOOL: LazyLock<Regex> = LazyLock::new(|| pattern(r"TypeError: tools\.([\w$.]+) is not a function"));
static PRINTED_TOOL: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(mcp__[0-9A-Za-z_]+?)__([0-9A-Za-z_]+)""#));
static CUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"…\d+ (?:tokens|chars) truncated…"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub struct ItemSummary {
    pub kind: RowKind,
    pub voice: Option<Speaker>,
    pub by_server: bool,
    pub call_id: Option<String>,
    pub tool: Option<WireName>,
    /// The tokens of a message's or an output's text, or the turns of a rollback.
    pub size: usize,
    pub preview: String,
    pub notes: Vec<Note<String>>,
}

impl ItemSummary {
    pub fn new(kind: RowKind, preview: &str) -> Self {
        let preview = preview_of(preview);
        Self {
            kind,
            voice: None,
            by_server: false,
            call_id: None,
            tool: None,
            size: 0,
            preview,
            notes: Vec::new(),
        }
    }

    /// Digests an item that Codex accepts. `metadata` is what the rollout holds beside it.
    pub fn of_item(kind: RowKind, item: &Value, metadata: &Value, rules: &HistoryBehaviour) -> Self {
        let text = |key| item[key].as_str().unwrap_or_default();
        let mut entry = match kind {
            RowKind::Message => Self::message(kind, Speaker::of(item, rules), &item["content"]),
            RowKind::AgentMessage => Self::message(kind, Speaker::Agent, &item["content"]),
            RowKind::Reasoning => Self::new(kind, texts(&item["summary"]).next().unwrap_or_default()),
            RowKind::FunctionCall => Self::call(kind, item, text("arguments")),
            RowKind::CustomCall => Self::call(kind, item, text("input")),
            RowKind::FunctionOutput | RowKind::CustomOutput => Self::output(kind, &item["output"]),
            RowKind::SearchCall => match SearchArguments::parse(&item["arguments"]) {
                Ok(search) => Self::new(kind, &format!("\"{}\", limit {}", search.query, search.limit)),
                Err(_) => Self::new(kind, &item["arguments"].to_string()),
            },
            RowKind::SearchOutput | RowKind::AdditionalTools => Self::tools(kind, &item["tools"]),
            RowKind::LocalShellCall => Self::new(kind, &item["action"]["command"].to_string()),
            RowKind::WebSearchCall => Self::new(
                kind,
                ["query", "url"]
                    .iter()
                    .find_map(|key| item["action"][key].as_str())
                    .unwrap_or_default(),
            ),
            _ => Self::new(kind, text("revised_prompt")),
        };
        entry.by_server = item["execution"] == "server";
        entry.call_id = kind.family().and(item["call_id"].as_str()).map(str::to_owned);
        if kind != RowKind::Other {
            entry
                .notes
                .extend(ItemFault::of(kind, item).into_iter().map(Note::Fault));
        }
        if rules.rolls_back_by_input_order {
            entry
                .notes
                .extend(count(&metadata["user_input_order"]).map(Note::InputOrder));
        }
        entry
    }

    pub fn message(kind: RowKind, voice: Speaker, content: &Value) -> Self {
        let size = texts(content).map(str::len).sum::<usize>().div_ceil(4);
        Self {
            voice: Some(voice),
            size,
            ..Self::new(kind, texts(content).next().unwrap_or_default())
        }
    }

    fn call(kind: RowKind, item: &Value, input: &str) -> Self {
        let tool = WireName::called(item["namespace"].as_str(), item["name"].as_str().unwrap_or_default());
        let mut entry = Self::new(kind, input);
        if kind == RowKind::CustomCall && tool.is_plain() && &*tool.name == "exec" {
            let mut called: Vec<_> = SCRIPT_CALL
                .captures_iter(input)
                .map(|found| found.extract::<1>().1[0])
                .collect();
            called.sort_unstable();
            called.dedup();
            entry
                .notes
                .extend(called.into_iter().map(|name| Note::ScriptCalls(name.to_owned())));
            let reads_entries = input
                .split("ALL_TOOLS")
                .skip(1)
                .any(|rest| !rest.starts_with(".length"));
            entry.notes.extend(reads_entries.then_some(Note::ReadsAllTools));
        }
        Self { tool: Some(tool), ..entry }
    }

    fn output(kind: RowKind, output: &Value) -> Self {
        // Codex puts the time that the call took before what it returned.
        let mut result = texts(output).map(|text| match text::head(text, 200).split_once("\nOutput:") {
            Some((status, _)) if status.contains("Wall time") => &text[status.len() + "\nOutput:".len()..],
            _ => text,
        });
        let mut entry = Self::new(kind, result.find(|text| !text.trim().is_empty()).unwrap_or_default());
        for text in texts(output) {
            entry.size += text.len().div_ceil(4);
            if text.starts_with("unsupported call: ") || text.starts_with("unsupported custom tool call: ") {
                entry.notes.push(Note::Unsupported);
            }
            if kind == RowKind::CustomOutput {
                for (_, [namespace, name]) in PRINTED_TOOL.captures_iter(text).map(|found| found.extract()) {
                    entry
                        .notes
                        .push(Note::Printed(name_text(&WireName::new(namespace, name))));
                }
                entry.notes.extend(
                    UNDEFINED_TOOL
                        .captures(text)
                        .map(|found| Note::Undefined(found[1].to_owned())),
                );
                entry
                    .notes
                    .extend((text.starts_with("Warning: truncated output") || CUT.is_match(text)).then_some(Note::Cut));
            }
        }
        entry
    }

    /// A search's result, an `additional_tools` item or the `tools` of a request.
    pub fn tools(kind: RowKind, specs: &Value) -> Self {
        let tools: Vec<_> = declared::tools(specs).collect();
        let names: Vec<_> = tools.iter().take(8).map(|tool| &*tool.name.name).collect();
        let colon = if names.is_empty() { "" } else { ": " };
        let mut entry = Self::new(
            kind,
            &format!("{}{colon}{}", text::counted(tools.len(), "tool"), names.join(", ")),
        );
        entry
            .notes
            .extend(declared::namespaces(specs).map(|name| Note::Namespace(name.to_owned())));
        entry
            .notes
            .extend(tools.iter().map(|tool| Note::Tool(name_text(&tool.name))));
        if kind != RowKind::SearchOutput {
            entry.notes.extend(
                tools
                    .iter()
                    .any(declared::DeclaredTool::is_deferred)
                    .then_some(Note::Defers),
            );
            entry
                .notes
                .extend(declared::has_search(specs).then_some(Note::OffersSearch));
        }
        entry
    }
}

pub fn count(value: &Value) -> Option<u32> {
    value.as_u64().map(|count| count.try_into().unwrap_or(u32::MAX))
}

/// The start of `text` on one line.
pub fn preview_of(text: &str) -> String {
    let words: Vec<_> = text::head(text.trim_start(), PREVIEW_BYTES)
        .split_whitespace()
        .collect();
    words.join(" ")
}
