//! The text by which each kind of tool is indexed.

use serde_json::Value;

use crate::engine::registry::{Tool, ToolKind};

pub fn search_text(tool: &Tool) -> String {
    let mut text = Parts::default();
    match &tool.kind {
        ToolKind::Mcp { server, entry } => {
            for name in [&tool.name.flat(), &*tool.name.name, &entry.name, server.name_in_codex()] {
                text.push(name);
            }
            text.push_trimmed(&entry.title);
            text.push_trimmed(&server.describe(&entry.description));
            text.push_trimmed(server.connector().unwrap_or_default());
            text.push_trimmed(server.instructions());
            text.push_trimmed(server.config.plugin.as_deref().unwrap_or_default());
            // Of an MCP tool's schema, Codex indexes only the names of the top-level parameters.
            text.push(&entry.parameter_names);
        }
        ToolKind::Extra(extra) => match &extra.search_text {
            Some(stated) => text.push(stated),
            None => push_default_text(tool, &mut text),
        },
        ToolKind::Builtin { facts, .. } if !facts.words.is_empty() => {
            // The namespace of a server depends on the config, so the profile's words leave out the names.
            if let Some(server) = tool.frontend_server() {
                for name in [&tool.name.flat(), &facts.name, &facts.name, server] {
                    text.push(name);
                }
            }
            text.push(&facts.words.replace('\n', " "));
        }
        ToolKind::Builtin { .. } | ToolKind::Search(_) | ToolKind::Hosted => text.push(&tool.name.name),
    }
    text.0
}

/// The text of a tool that comes from no server and states no search text of its own.
fn push_default_text(tool: &Tool, text: &mut Parts) {
    if !tool.name.is_plain() {
        text.push_trimmed(&tool.name.namespace);
        text.push_trimmed(&tool.notes());
    }
    text.push_trimmed(&tool.name.name);
    if let Some(grammar) = tool.grammar() {
        text.push_trimmed(&tool.description());
        text.push_trimmed(&grammar.syntax);
    } else {
        text.push_trimmed(&tool.name.name.replace('_', " "));
        text.push_trimmed(&tool.description());
        push_schema_text(&tool.parameters().parse(), text);
    }
}

fn push_schema_text(node: &Value, text: &mut Parts) {
    text.push_trimmed(node["description"].as_str().unwrap_or_default());
    if let Some(properties) = node["properties"].as_object() {
        for (name, property) in properties {
            text.push_trimmed(name);
            push_schema_text(property, text);
        }
    }
    if let Some(items) = node.get("items") {
        push_schema_text(items, text);
    }
    if let Some(alternatives) = node["anyOf"].as_array() {
        for alternative in alternatives {
            push_schema_text(alternative, text);
        }
    }
}

/// Joins parts with single spaces, leaving out empty ones.
#[derive(Default)]
struct Parts(String);

impl Parts {
    fn push(&mut self, part: &str) {
        if !self.0.is_empty() && !part.is_empty() {
            self.0.push(' ');
        }
        self.0.push_str(part);
    }

    fn push_trimmed(&mut self, part: &str) {
        self.push(part.trim());
    }
}
