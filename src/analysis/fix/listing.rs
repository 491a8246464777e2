//! The changes that only a server's author can make, each tried on a mended copy of the server's list.

use std::sync::Arc;

use serde_json::{Value, json};

use super::candidates::Candidate;
use crate::analysis::diagnose::schema::correct;
use crate::engine::input::{Listing, ToolEntry};
use crate::engine::plan::{Plan, WhatIf};
use crate::engine::registry::{Reason, Tool, schema_rules};

pub fn mend(plan: &Plan, tool: &Tool, reason: &Reason) -> Vec<Candidate> {
    let (Some(listing), Some(own)) = (tool.server().and_then(|server| server.listing()), tool.entry()) else {
        let schema_fix = tool
            .raw_schema()
            .and_then(|schema| correct(&schema, schema_rules(tool, &plan.setup)));
        let text = schema_fix.as_ref().map_or("correct its schema".into(), |edits| {
            format!("in its definition, {edits}")
        });
        return vec![Candidate { schema_fix, ..Candidate::advice("advice", text) }];
    };
    let mended = |subject, text: String, listing: Listing| {
        let lists = [(tool.source().to_owned(), Arc::new(listing))].into();
        Candidate::beyond(
            subject,
            format!("in the server, {text}"),
            WhatIf { lists, ..WhatIf::default() },
        )
    };
    let with_own = |key: &str, value: &Value| {
        rewritten(listing, |entry| {
            Some(if Arc::ptr_eq(entry, own) {
                with(entry, key, value.clone())
            } else {
                entry.clone()
            })
        })
    };
    let one_page = |text: &str| {
        let page = listing.entries().chain(&listing.added).cloned().collect();
        mended(
            "pages",
            text.into(),
            Listing {
                pages: vec![page],
                added: Vec::new(),
                ..Listing::clone(listing)
            },
        )
    };
    vec![match reason {
        Reason::AppOnly => mended(
            "visibility",
            "add \"model\" to its _meta.ui.visibility".into(),
            with_own("_meta", &Value::Null),
        ),
        Reason::MalformedEntry(fault) => {
            let (index, _, fault) = &**fault;
            let others = listing.entries().filter(|entry| entry.malformed.is_some()).nth(1);
            let rest = if others.is_some() {
                ", and mend the other malformed entries"
            } else {
                ""
            };
            let text = format!("make tools[{index}]{} {}{rest}", fault.path, fault.must_be);
            mended("malformed", text, rewritten(listing, well_formed))
        }
        Reason::SchemaRejected(rejection) => {
            match correct(&own.field("inputSchema"), schema_rules(tool, &plan.setup)) {
                Some(schema_fix) => {
                    let list = with_own("inputSchema", &schema_fix.after);
                    Candidate {
                        schema_fix: Some(schema_fix.clone()),
                        ..mended("schema", schema_fix.to_string(), list)
                    }
                }
                None => Candidate::advice("advice", format!("in the server, correct the schema: {rejection}")),
            }
        }
        Reason::AddedAfterStart => one_page("list the tool from the start"),
        _ => one_page("send all tools on one page"),
    }]
}

fn rewritten(listing: &Listing, rewrite: impl Fn(&Arc<ToolEntry>) -> Option<Arc<ToolEntry>>) -> Listing {
    let page = |entries: &Vec<Arc<ToolEntry>>| entries.iter().filter_map(&rewrite).collect();
    Listing {
        pages: listing.pages.iter().map(page).collect(),
        added: page(&listing.added),
        ..listing.clone()
    }
}

fn with(entry: &ToolEntry, key: &str, value: Value) -> Arc<ToolEntry> {
    let mut tool = entry.parse();
    tool[key] = value;
    Arc::new(ToolEntry::from_value(&tool))
}

/// The entry without its faulty fields, or `None` if it is no tool at all.
fn well_formed(entry: &Arc<ToolEntry>) -> Option<Arc<ToolEntry>> {
    let Some(fault) = &entry.malformed else {
        return Some(entry.clone());
    };
    match fault.path.split(['.', '[']).nth(1)? {
        "name" => None,
        "inputSchema" => well_formed(&with(entry, "inputSchema", json!({"type": "object"}))),
        optional => well_formed(&with(entry, optional, Value::Null)),
    }
}
