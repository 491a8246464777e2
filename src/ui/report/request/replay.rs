//! The history after a replayed script, with one row for each item.

use serde_json::Value;

use crate::engine::text::counted;
use crate::ui::report::page::{Line, Page, Role, Table};

const MAX_SUMMARY_WIDTH: usize = 200;

pub fn replay(items: &[Value]) -> Page {
    let mut table = Table::new(&[]);
    for item in items {
        let item_type = item["type"].as_str().unwrap_or_default();
        let call_id = item["call_id"].as_str().unwrap_or_default();
        table.row([item_type.into(), Line::of(Role::Dim, call_id), summary(item)]);
    }

    let mut page = Page::new();
    page.section(format!("The next request has {}", counted(items.len(), "item")), table);
    page
}

/// The tools that a search found, or else the item's name and the start of what it carries.
fn summary(item: &Value) -> Line {
    if let Some(namespaces) = item["tools"].as_array() {
        return found_tools(namespaces);
    }

    let name_parts: Vec<&str> = ["namespace", "name"]
        .iter()
        .filter_map(|key| item[key].as_str())
        .collect();
    let mut line = Line::of(Role::Name, name_parts.join("."));
    if !name_parts.is_empty() {
        line = line.text(" ");
    }
    if let Some(payload) = ["output", "arguments", "input"].iter().find_map(|key| item.get(key)) {
        line = line.text(unquoted(payload));
    }
    line.clipped(MAX_SUMMARY_WIDTH)
}

fn found_tools(namespaces: &[Value]) -> Line {
    let mut names = Vec::new();
    for namespace in namespaces {
        let Some(tools) = namespace["tools"].as_array() else {
            continue;
        };
        for tool in tools {
            names.push(format!("{}.{}", unquoted(&namespace["name"]), unquoted(&tool["name"])));
        }
    }

    if names.is_empty() {
        return "no tools".into();
    }
    Line::of(Role::Name, names.join(", "))
}

/// A string as it is, and any other value as JSON.
fn unquoted(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    }
}
