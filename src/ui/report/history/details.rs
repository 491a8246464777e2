//! One row in full: what becomes of it, what is wrong with it, and the item itself.

use serde_json::Value;

use super::rows::fate_role;
use super::{finding, loaded, place};
use crate::engine::history::{Fate, PastSearch, Shift, View};
use crate::engine::plan::Plan;
use crate::engine::text::{counted, head};
use crate::io::rollout::LoadedHistory;
use crate::ui::report::plan::mark;
use crate::ui::report::{Line, Page, Role, Syntax, Table};

/// How much of one string, and of one item, is shown.
const MAX_STRING_BYTES: usize = 8 << 10;
const MAX_ITEM_BYTES: usize = 256 << 10;

/// The row at a place of a view. Reads its line from disk. Given a plan, a search is run again on it.
pub fn details(snapshot: &LoadedHistory, view: View, at: usize, plan: Option<&Plan>) -> Page {
    let history = &snapshot.history;
    let (row, mut page) = (history.row(view, at), Page::new());
    page.line(Line::of(Role::Heading, row.kind.name()).dim(format!(" · {}", place(row.file, row.line))));
    let related = row.related.map(|other| history.row(View::Written, other));
    let related = related.map(|other| format!(" ({} on {})", other.kind.name(), place(other.file, other.line)));
    let fate = Line::of(
        fate_role(row.fate).unwrap_or(Role::Good),
        format!("{}:", row.fate.name()),
    );
    page.item(fate, Line::from(row.fate.reason()).dim(related.unwrap_or_default()));
    if row.fate != Fate::Inserted {
        for number in history.findings_at(row.index) {
            page.gap().append(finding(&history.finding(number)));
        }
    }
    if let Some(rerun) = plan.and_then(|plan| rerun(&snapshot.search_at(row.index).ok()??, plan)) {
        page.heading("This search, run today").append(rerun);
    }
    page.heading("Loaded at this point").line(loaded(history, row.index));
    page.heading(if view == View::Written {
        "As written"
    } else {
        "As Codex sends it"
    });
    match snapshot.item(view, at) {
        Ok(Value::String(text)) => page.code(Syntax::Plain, &text),
        Ok(item) => page.code(
            Syntax::Json,
            &shortened(&format!("{:#}", with_short_strings(item)), MAX_ITEM_BYTES),
        ),
        Err(problem) => page.item(mark(Role::Error), problem.to_string()),
    };
    page
}

/// What has changed for a past search. `None` if Codex would not run it.
pub(super) fn rerun(past: &PastSearch, plan: &Plan) -> Option<Page> {
    past.arguments.as_ref().ok()?;
    let (shifts, mut table, mut page) = (past.rerun(plan), Table::new(&[]), Page::new());
    for (name, shift) in &shifts {
        let (sign, role, words) = match *shift {
            Shift::Same { rank } => ("=", Role::Dim, format!("rank {rank}")),
            Shift::Redefined { rank } => (
                "~",
                Role::Warning,
                format!("rank {rank}, with another description or schema"),
            ),
            Shift::New { rank } => ("+", Role::Added, format!("rank {rank}, new")),
            Shift::BelowLimit { rank } => ("-", Role::Removed, format!("rank {rank}, below the limit")),
            Shift::NoLongerMatches => ("-", Role::Removed, "shares no word with the query now".into()),
            Shift::NotIndexed => ("-", Role::Removed, "no longer deferred".into()),
            Shift::Gone => ("-", Role::Removed, "gone from the registry".into()),
        };
        let mut tool = Line::of(Role::Name, name.to_string());
        tool.tool = plan.route(name).map(|tool| tool.id.clone());
        table.row([Line::of(role, sign).text(" ").then(tool), Line::of(role, words)]);
    }
    let changed = shifts
        .iter()
        .filter(|(_, shift)| !matches!(shift, Shift::Same { .. }))
        .count();
    match (changed, shifts.len()) {
        (_, 0) => page.line(Line::of(Role::Dim, "It found no tool then, and finds none now.")),
        (0, _) => page.line(Line::of(Role::Good, "It returns the same tools.")),
        _ => page.line(format!("It differs in {}.", counted(changed, "tool"))),
    };
    page.table(table);
    Some(page)
}

fn with_short_strings(value: Value) -> Value {
    match value {
        Value::String(text) => shortened(&text, MAX_STRING_BYTES).into(),
        Value::Array(values) => values.into_iter().map(with_short_strings).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (key, with_short_strings(value)))
            .collect(),
        other => other,
    }
}

fn shortened(text: &str, bytes: usize) -> String {
    match head(text, bytes) {
        start if start.len() == text.len() => text.into(),
        start => format!("{start}… ({} not shown)", counted(text.len() - start.len(), "byte")),
    }
}
