//! Each item as Codex sends it: without private fields, and with long texts cut.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::pairing::{self, Fate};
use crate::engine::code_mode::{BYTES_PER_TOKEN, OutputLimits, squeezed_pieces};
use crate::engine::history::read::entry::count;
use crate::engine::history::read::kind::RowKind;
use crate::engine::history::read::session::HistoryFormat;
use crate::engine::history::read::{item, line};
use crate::engine::history::view::{History, HistoryRow};
use crate::engine::release::HistoryBehaviour;

impl History {
    /// A row's item as it was written, given the JSON at its [`Self::origin`].
    pub fn written_item<'a>(&self, row: usize, line: &'a Value) -> Cow<'a, Value> {
        line::item_of(line, self.log.member_index(row))
    }

    /// A row's item as Codex sends it, given the JSON at its [`Self::origin`].
    pub fn sent_item(&self, row: &HistoryRow, line: &Value) -> Value {
        let (kind, item) = (self.log.records[row.index].kind, self.written_item(row.index, line));
        if row.fate == Fate::Inserted {
            return pairing::inserted_output(kind, &item);
        }
        let rules = &self.release().history;
        let mut item = item::as_sent(
            if kind == RowKind::Compacted {
                RowKind::Message
            } else {
                kind
            },
            item.into_owned(),
            rules,
        );
        // What a request holds is cut already, and Codex takes what a compaction keeps as it is.
        let is_whole = self.format() != HistoryFormat::Request && !row.is_kept_by_compaction;
        if is_whole && matches!(kind, RowKind::FunctionOutput | RowKind::CustomOutput) {
            let own =
                count(&line["metadata"]["fallback_token_limit_override"]).filter(|_| rules.reads_output_limit_override);
            let limits = own.map_or(self.today.outputs, |tokens| OutputLimits::in_tokens(tokens as usize));
            cut_output(&mut item["output"], limits, rules);
        }
        if row.index < self.outcome.summary_row {
            let shortened = self.outcome.shortened.filter(|&(shortened, _)| shortened == row.index);
            keep_text(
                &mut item,
                shortened.map_or(usize::MAX, |(_, tokens)| tokens * BYTES_PER_TOKEN),
                rules,
            );
        }
        item
    }
}

fn cut_output(output: &mut Value, limits: OutputLimits, rules: &HistoryBehaviour) {
    if let (Value::Array(parts), true) = (&mut *output, rules.drops_empty_output_texts) {
        parts.retain(|part| part["text"] != "");
    }
    let (kept, notice) = limits.fit(item::texts(output).map(str::to_owned));
    let mut kept = kept.into_iter();
    match output {
        Value::Array(parts) => {
            parts.retain_mut(|part| match part.get_mut("text").filter(|text| text.is_string()) {
                Some(text) => kept.next().map(|kept| *text = kept.into()).is_some(),
                None => true,
            });
            parts.extend(notice.as_deref().map(text_part));
        }
        _ => *output = kept.next().unwrap_or_default().into(),
    }
}

/// What a summary keeps of a user's message: up to `bytes` of its text.
fn keep_text(message: &mut Value, bytes: usize, rules: &HistoryBehaviour) {
    let mut texts: Vec<_> = item::texts(&message["content"]).map(str::to_owned).collect();
    let whole = texts.concat();
    if whole.len() > bytes {
        let (start, marker, end) = squeezed_pieces(&whole, bytes);
        texts = vec![start.into(), marker, end.into()];
    }
    if !rules.summary_keeps_parts {
        texts = vec![texts.concat()];
        message.as_object_mut().map(|fields| fields.shift_remove("id"));
    }
    message["content"] = texts.iter().map(|text| text_part(text)).collect();
}

fn text_part(text: &str) -> Value {
    json!({"type": "input_text", "text": text})
}
