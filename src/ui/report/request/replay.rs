//! The history after a replayed script, an item to a row.

use serde_json::Value;

use crate::engine::text::{counted, some_of};
use crate::ui::report::page::{Line, Page, Role, Table};

pub fn replay(items: &[Value]) -> Page {
    let mut table = Table::new(&[]);
    for item in items {
        let text = |key: &str| item[key].as_str().unwrap_or_default();
        table.row([text("type").into(), Line::of(Role::Dim, text("call_id")), gist(item)]);
    }
    let mut page = Page::new();
    page.heading(format!("The next request has {}", counted(items.len(), "item")))
        .indented(|page| page.table(table));
    page
}

fn gist(item: &Value) -> Line {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    if let Some(namespaces) = item["tools"].as_array() {
        let names = namespaces.iter().flat_map(|namespace| {
            let tools = namespace["tools"].as_array().into_iter().flatten();
            tools.map(move |tool| format!("{}.{}", plain(&namespace["name"]), plain(&tool["name"])))
        });
        let names: Vec<_> = names.collect();
        return if names.is_empty() {
            "no tools".into()
        } else {
            Line::of(Role::Name, some_of(&names, usize::MAX))
        };
    }
    let name: Vec<_> = ["namespace", "name"]
        .iter()
        .filter_map(|key| item[key].as_str())
        .collect();
    let payload = ["output", "arguments", "input"]
        .iter()
        .find_map(|key| item.get(key))
        .map(plain);
    let joint = if name.is_empty() { "" } else { " " };
    Line::of(Role::Name, name.join("."))
        .text(joint)
        .text(payload.unwrap_or_default())
        .clipped(200)
}
