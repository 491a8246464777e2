//! The list of sources in the description of `tool_search`.

use std::collections::BTreeMap;

use crate::engine::input::ExtraKind;
use crate::engine::registry::{Tool, ToolKind};
use crate::engine::release::limits::MAX_DESCRIPTION_BYTES;
use crate::engine::text::head;

const DYNAMIC: (&str, &str) = ("Dynamic tools", "Tools provided by the current Codex thread.");

/// One line for each source of the indexed tools. Names are charged first; descriptions share what is left, in order.
pub fn source_list<'a>(indexed: impl Iterator<Item = &'a Tool>) -> String {
    let mut sources = BTreeMap::<&str, &str>::new();
    for (name, description) in indexed.filter_map(source) {
        let kept = sources.entry(name).or_default();
        if kept.is_empty() {
            *kept = description;
        }
    }
    if sources.is_empty() {
        return "None currently enabled.".into();
    }
    let names: usize = sources.keys().map(|name| "- \n".len() + name.len()).sum();
    let mut left = MAX_DESCRIPTION_BYTES.saturating_sub(names - 1);
    let lines = sources.into_iter().map(|(name, description)| {
        if description.is_empty() || left < ": ".len() {
            return format!("- {name}");
        }
        let shown = head(description, left - ": ".len());
        left -= ": ".len() + shown.len();
        format!("- {name}: {shown}")
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn source(tool: &Tool) -> Option<(&str, &str)> {
    match &tool.kind {
        ToolKind::Mcp { server, .. } => Some((server.connector().unwrap_or(server.name()), server.instructions())),
        ToolKind::Extra(extra) if extra.kind == ExtraKind::Dynamic => Some(DYNAMIC),
        ToolKind::Builtin { group: Some(group), .. } => {
            group.source.as_ref().map(|own| (&*own.name, &*own.description))
        }
        _ => None,
    }
}
