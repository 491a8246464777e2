//! Proposes the changes that only a server's author can make. Each is tried on a changed copy of the server's list.

use std::sync::Arc;

use serde_json::{Value, json};

use super::candidate::Candidate;
use crate::analysis::diagnose::schema::fix_schema;
use crate::engine::input::{Listing, ToolEntry};
use crate::engine::plan::{Plan, WhatIf};
use crate::engine::registry::{Reason, Tool, schema_rules};

/// The change to a tool's definition, or to its server's list, that removes `reason`.
pub fn candidate(plan: &Plan, tool: &Tool, reason: &Reason) -> Candidate {
    let listing = tool.server().and_then(|server| server.listing());
    let (Some(listing), Some(entry)) = (listing, tool.entry()) else {
        return schema_advice(plan, tool);
    };

    match reason {
        Reason::AppOnly => {
            let changed = with_entry_field(listing, entry, "_meta", &Value::Null);
            in_server(tool, "visibility", "add \"model\" to its _meta.ui.visibility", changed)
        }
        Reason::MalformedEntry(malformed) => {
            let (position, _, fault) = &**malformed;
            let mut text = format!("make tools[{position}]{} {}", fault.path, fault.must_be);
            if listing.entries().filter(|entry| entry.malformed.is_some()).count() > 1 {
                text.push_str(", and fix the other malformed entries");
            }
            in_server(tool, "malformed", &text, map_entries(listing, well_formed))
        }
        Reason::SchemaRejected(rejection) => {
            let Some(fix) = fix_schema(&entry.field("inputSchema"), schema_rules(tool, &plan.setup)) else {
                return Candidate::advice(format!("in the server, correct the schema: {rejection}"));
            };
            let changed = with_entry_field(listing, entry, "inputSchema", &fix.after);
            let candidate = in_server(tool, "schema", &fix.to_string(), changed);
            Candidate { schema_fix: Some(fix), ..candidate }
        }
        Reason::AddedAfterStart => in_server(tool, "pages", "list the tool from the start", on_one_page(listing)),
        _ => in_server(tool, "pages", "send all tools on one page", on_one_page(listing)),
    }
}

/// A tool without a server has no list to try a fix on, so it only gets advice.
fn schema_advice(plan: &Plan, tool: &Tool) -> Candidate {
    let rules = schema_rules(tool, &plan.setup);
    let schema_fix = tool.raw_schema().and_then(|schema| fix_schema(&schema, rules));
    let text = match &schema_fix {
        Some(fix) => format!("in its definition, {fix}"),
        None => "correct its schema".to_owned(),
    };
    Candidate { schema_fix, ..Candidate::advice(text) }
}

/// The candidate in which the tool's server sends `listing`.
fn in_server(tool: &Tool, subject: &str, text: &str, listing: Listing) -> Candidate {
    let lists = [(tool.source().to_owned(), Arc::new(listing))].into();
    Candidate::what_if(
        subject,
        format!("in the server, {text}"),
        WhatIf { lists, ..WhatIf::default() },
    )
}

fn on_one_page(listing: &Listing) -> Listing {
    let page = listing.entries().chain(&listing.added).cloned().collect();
    Listing {
        pages: vec![page],
        added: Vec::new(),
        ..listing.clone()
    }
}

/// A copy of the list in which one field of the entry `target` has another value.
fn with_entry_field(listing: &Listing, target: &Arc<ToolEntry>, key: &str, value: &Value) -> Listing {
    map_entries(listing, |entry| {
        if Arc::ptr_eq(entry, target) {
            Some(with_field(entry, key, value.clone()))
        } else {
            Some(entry.clone())
        }
    })
}

/// A copy of the list with each entry rewritten. An entry for which `rewrite` returns `None` is left out.
fn map_entries(listing: &Listing, rewrite: impl Fn(&Arc<ToolEntry>) -> Option<Arc<ToolEntry>>) -> Listing {
    let rewrite_page = |entries: &Vec<Arc<ToolEntry>>| entries.iter().filter_map(&rewrite).collect();
    Listing {
        pages: listing.pages.iter().map(rewrite_page).collect(),
        added: rewrite_page(&listing.added),
        ..listing.clone()
    }
}

fn with_field(entry: &ToolEntry, key: &str, value: Value) -> Arc<ToolEntry> {
    let mut tool = entry.parse();
    tool[key] = value;
    Arc::new(ToolEntry::from_value(&tool))
}

/// The entry without its faulty fields, or `None` if it is not a tool at all.
fn well_formed(entry: &Arc<ToolEntry>) -> Option<Arc<ToolEntry>> {
    let Some(fault) = &entry.malformed else {
        return Some(entry.clone());
    };
    // The path is like `.annotations.title`, and its first key is the faulty field.
    match fault.path.split(['.', '[']).nth(1)? {
        "name" => None,
        "inputSchema" => well_formed(&with_field(entry, "inputSchema", json!({"type": "object"}))),
        optional_field => well_formed(&with_field(entry, optional_field, Value::Null)),
    }
}
