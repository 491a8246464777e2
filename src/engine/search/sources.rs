//! The list of sources in the description of `tool_search`.

use std::collections::BTreeMap;

use crate::engine::input::ExtraKind;
use crate::engine::registry::{Tool, ToolKind};
use crate::engine::release::limits::MAX_DESCRIPTION_BYTES;
use crate::engine::text::head;

struct ToolSource<'a> {
    name: &'a str,
    description: &'a str,
}

const DYNAMIC_TOOLS: ToolSource = ToolSource {
    name: "Dynamic tools",
    description: "Tools provided by the current Codex thread.",
};

/// Writes one line for each source of the indexed tools. Every name is kept. The descriptions get the bytes that are
/// left, in the order of the names, so one long description can crowd out all the later ones.
pub fn source_list<'a>(indexed: impl Iterator<Item = &'a Tool>) -> String {
    let mut descriptions = BTreeMap::<&str, &str>::new();
    for source in indexed.filter_map(source_of) {
        let description = descriptions.entry(source.name).or_default();
        if description.is_empty() {
            *description = source.description;
        }
    }
    if descriptions.is_empty() {
        return "None currently enabled.".into();
    }

    let line_breaks = descriptions.len() - 1;
    let name_bytes: usize = descriptions.keys().map(|name| "- ".len() + name.len()).sum();
    let mut budget = MAX_DESCRIPTION_BYTES.saturating_sub(name_bytes + line_breaks);
    let mut lines = Vec::new();
    for (name, description) in descriptions {
        if description.is_empty() || budget < ": ".len() {
            lines.push(format!("- {name}"));
        } else {
            let shown = head(description, budget - ": ".len());
            budget -= ": ".len() + shown.len();
            lines.push(format!("- {name}: {shown}"));
        }
    }
    lines.join("\n")
}

fn source_of(tool: &Tool) -> Option<ToolSource<'_>> {
    match &tool.kind {
        ToolKind::Mcp { server, .. } => Some(ToolSource {
            name: server.connector().unwrap_or(server.name()),
            description: server.instructions(),
        }),
        ToolKind::Extra(extra) if extra.kind == ExtraKind::Dynamic => Some(DYNAMIC_TOOLS),
        ToolKind::Builtin { group: Some(group), .. } => {
            if let Some(name) = &group.server {
                return Some(ToolSource { name, description: "" });
            }
            let source = group.source.as_ref()?;
            Some(ToolSource {
                name: &source.name,
                description: &source.description,
            })
        }
        _ => None,
    }
}
