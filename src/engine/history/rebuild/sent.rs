//! A row's item as Codex sends it: with only the fields that Codex knows, and with long texts cut.

use serde_json::Value;

use super::rebuilt::Rebuilt;
use crate::engine::code_mode::{BYTES_PER_TOKEN, OutputLimits, squeezed_pieces};
use crate::engine::history::item::content::{as_count, remove_field, text_part, texts};
use crate::engine::history::item::images::replace_unsent_images;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::item::outgoing::as_sent;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::HistoryFormat;
use crate::engine::history::read::written::item_of;
use crate::engine::release::HistoryBehaviour;

/// The item that Codex sends for a row, given the JSON of the row's line and the model's limits on an output.
pub fn sent_item(log: &Log, rebuilt: &Rebuilt, row: usize, line: &Value, model_limits: OutputLimits) -> Value {
    let rules = &log.release.history;
    let record = &log.records[row];
    let kind = match record.kind {
        // The only `compacted` line that is sent is a summary, which becomes a message.
        RowKind::Compacted => RowKind::Message,
        kind => kind,
    };
    let written = item_of(line, log.index_in_compaction(row));
    if log.format == HistoryFormat::Request {
        return written.into_owned();
    }
    let mut item = as_sent(kind, written.into_owned(), rules);

    // Codex takes the outputs that a compaction keeps as they are.
    if matches!(kind, RowKind::FunctionOutput | RowKind::CustomOutput) && !record.is_kept_by_compaction {
        let limits = recorded_limits(line, rules).unwrap_or(model_limits);
        cut_output(&mut item["output"], limits, rules);
    }

    if rebuilt.is_summarised(row) {
        let max_bytes = match rebuilt.summarised.shortened {
            Some(shortened) if shortened.row == row => shortened.max_tokens * BYTES_PER_TOKEN,
            _ => usize::MAX,
        };
        keep_only_text(&mut item, max_bytes, rules);
    }
    if kind.has_parts() {
        replace_unsent_images(kind, &mut item);
    }
    item
}

/// The limits that are recorded beside an output, if the release reads them.
fn recorded_limits(line: &Value, rules: &HistoryBehaviour) -> Option<OutputLimits> {
    if !rules.reads_output_limit_override {
        return None;
    }
    let tokens = as_count(&line["metadata"]["fallback_token_limit_override"])?;
    Some(OutputLimits::in_tokens(tokens as usize))
}

fn cut_output(output: &mut Value, limits: OutputLimits, rules: &HistoryBehaviour) {
    if rules.drops_empty_output_texts
        && let Value::Array(parts) = output
    {
        parts.retain(|part| part["text"] != "");
    }
    let (kept_texts, omission_notice) = limits.fit(texts(output).map(str::to_owned));
    let mut kept_texts = kept_texts.into_iter();

    let Value::Array(parts) = output else {
        *output = kept_texts.next().unwrap_or_default().into();
        return;
    };
    for mut part in std::mem::take(parts) {
        if !part["text"].is_string() {
            parts.push(part);
        } else if let Some(text) = kept_texts.next() {
            part["text"] = text.into();
            parts.push(part);
        }
    }
    if let Some(notice) = omission_notice {
        parts.push(text_part(&notice));
    }
}

/// Leaves of a user's message what a summary keeps of it, which is up to `max_bytes` of its text.
fn keep_only_text(message: &mut Value, max_bytes: usize, rules: &HistoryBehaviour) {
    let mut kept_texts: Vec<_> = texts(&message["content"]).map(str::to_owned).collect();
    let whole = kept_texts.concat();
    if whole.len() > max_bytes {
        let (start, marker, end) = squeezed_pieces(&whole, max_bytes);
        kept_texts = vec![start.into(), marker, end.into()];
    }
    if !rules.summary_keeps_parts {
        kept_texts = vec![kept_texts.concat()];
        remove_field(message, "id");
    }
    message["content"] = kept_texts.iter().map(|text| text_part(text)).collect();
}
