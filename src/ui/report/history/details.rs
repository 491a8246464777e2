//! One row in full: what becomes of it, what is wrong with it, and the item itself.

use serde_json::Value;

use super::findings::finding;
use super::rerun::rerun;
use super::rows::fate_role;
use super::words::{loaded_tools, location, view_title};
use crate::engine::history::{Fate, History, HistoryRow, View};
use crate::engine::text::{counted, head};
use crate::io::rollout::ItemDetails;
use crate::ui::report::{Line, Page, Role, Syntax, mark};

/// How much of one string, and of one item, is shown.
const MAX_STRING_BYTES: usize = 8 << 10;
const MAX_ITEM_BYTES: usize = 256 << 10;

pub fn details(history: &History, details: &ItemDetails) -> Page {
    let row = history.row(details.view, details.place);
    let title = Line::of(Role::Heading, row.kind.name()).dim(format!(" · {}", location(row.file, row.line)));
    let mut page = Page::of(title);
    page.append(fate(history, &row));

    // An inserted output shares its index with its call, and the findings there are about the call.
    if row.fate != Fate::Inserted {
        for number in history.findings_at(row.index) {
            page.gap().append(finding(&history.finding(number)));
        }
    }
    if let Some(search) = &details.rerun {
        page.heading("This search, run today").append(rerun(search));
    }
    page.heading("Loaded at this point")
        .line(loaded_tools(history, row.index));

    page.heading(view_title(details.view));
    match &details.item {
        Ok(Value::String(unreadable_line)) => page.code(Syntax::Plain, unreadable_line),
        Ok(item) => {
            let json = format!("{:#}", with_short_strings(item));
            page.code(Syntax::Json, &shortened(&json, MAX_ITEM_BYTES))
        }
        Err(problem) => page.item(mark(Role::Error), problem.to_string()),
    };
    page
}

/// What Codex does with a row and why, with the other row that has a part in it.
fn fate(history: &History, row: &HistoryRow) -> Page {
    let role = fate_role(row.fate).unwrap_or(Role::Good);
    let mut reason = Line::from(row.fate.reason());
    if let Some(index) = row.related {
        let related = history.row(View::Written, index);
        reason = reason.dim(format!(
            " ({} on {})",
            related.kind.name(),
            location(related.file, related.line)
        ));
    }

    let mut page = Page::new();
    page.item(Line::of(role, format!("{}:", row.fate.name())), reason);
    page
}

fn with_short_strings(value: &Value) -> Value {
    match value {
        Value::String(text) => shortened(text, MAX_STRING_BYTES).into(),
        Value::Array(items) => items.iter().map(with_short_strings).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (key.clone(), with_short_strings(value)))
            .collect(),
        other => other.clone(),
    }
}

fn shortened(text: &str, max_bytes: usize) -> String {
    let start = head(text, max_bytes);
    let left_out = text.len() - start.len();
    if left_out == 0 {
        return text.to_owned();
    }
    format!("{start}… ({} not shown)", counted(left_out, "byte"))
}
