//! Each item as Codex sends it: without private fields, and with long texts cut.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::entry::count;
use super::kind::Kind;
use super::pairing::{self, Fate};
use super::session::Format;
use super::view::{History, Row};
use super::{item, line};
use crate::code_mode::{BYTES_PER_TOKEN, OutputLimits, squeezed_pieces};
use crate::codex::HistoryBehaviour;

impl History {
    /// A row's item as it was written, given the JSON at its [`Self::origin`].
    pub fn written_item<'a>(&self, row: usize, line: &'a Value) -> Cow<'a, Value> {
        line::item_of(line, self.log.member_index(row))
    }

    /// A row's item as Codex sends it, given the JSON at its [`Self::origin`].
    pub fn sent_item(&self, row: &Row, line: &Value) -> Value {
        let (kind, item) = (self.log.records[row.index].kind, self.written_item(row.index, line));
        if row.fate == Fate::Inserted {
            return pairing::inserted_output(kind, &item);
        }
        let rules = &self.release().history;
        let mut item =
            item::as_sent(if kind == Kind::Compacted { Kind::Message } else { kind }, item.into_owned(), rules);
        // What a request holds is cut already, and Codex takes what a compaction keeps as it is.
        let is_whole = self.format() != Format::Request && !row.is_kept_by_compaction;
        if is_whole && matches!(kind, Kind::FunctionOutput | Kind::CustomOutput) {
            let own =
                count(&line["metadata"]["fallback_token_limit_override"]).filter(|_| rules.reads_output_limit_override);
            let limits = own.map_or(self.today.outputs, |tokens| OutputLimits::in_tokens(tokens as usize));
            cut_output(&mut item["output"], limits, rules);
        }
        if let Some((_, tokens)) = self.outcome.shortened.filter(|&(shortened, _)| shortened == row.index) {
            cut_message(&mut item["content"], tokens * BYTES_PER_TOKEN, rules);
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

fn cut_message(content: &mut Value, bytes: usize, rules: &HistoryBehaviour) {
    let text: String = item::texts(content).collect();
    if text.len() > bytes {
        let (start, marker, end) = squeezed_pieces(&text, bytes);
        let pieces = [start, &marker, end];
        *content = if rules.marks_cut_in_own_part {
            pieces.map(text_part).into()
        } else {
            [text_part(&pieces.concat())].into()
        };
    }
}

fn text_part(text: &str) -> Value {
    json!({"type": "input_text", "text": text})
}
