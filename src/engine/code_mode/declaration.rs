//! A tool's TypeScript declaration, and its block in the description of `exec`.

use super::typescript::{UNKNOWN, render};
use crate::engine::config::Config;
use crate::engine::registry::{Tool, ToolKind};

/// A type longer than this is shown as `unknown`.
const LONGEST_TYPE: usize = 16_000;

#[derive(Clone, Copy)]
pub struct Declarer {
    longest_input: usize,
}

impl Declarer {
    pub fn new(config: &Config) -> Self {
        Self {
            longest_input: LONGEST_TYPE.max(config.declaration_budget.unwrap_or(0)),
        }
    }

    /// The type of the tool's argument.
    pub fn input_type(self, tool: &Tool) -> String {
        let server_budget = tool.server().map_or(0, |server| server.rules.budget);
        render(&tool.parameters().parse(), self.longest_input.max(server_budget))
    }

    /// The line of TypeScript that declares the tool.
    pub fn signature(self, tool: &Tool) -> String {
        let render = || [self.input_type(tool), output_type(tool)];
        let [input, output] = match (&tool.kind, tool.server()) {
            (ToolKind::Mcp { entry, .. }, Some(server)) if tool.is_registered() => {
                entry.types((server.rules, self.longest_input), render)
            }
            _ => render(),
        };
        let input = if tool.grammar().is_some() {
            "input: string".into()
        } else {
            format!("args: {input}")
        };
        format!(
            "declare const tools: {{ {}({input}): Promise<{output}>; }};",
            tool.name.nested()
        )
    }

    /// What Codex appends to the tool's description.
    pub fn declaration(self, tool: &Tool) -> String {
        format!("\n\nexec tool declaration:\n```ts\n{}\n```", self.signature(tool))
    }

    pub fn block(self, tool: &Tool) -> String {
        let (name, joined) = (tool.name.nested(), tool.name.joined());
        let heading = if name == joined {
            format!("### `{name}`")
        } else {
            format!("### `{name}` (`{joined}`)")
        };
        format!(
            "{heading}\n{}",
            format!("{}{}", tool.description(), self.declaration(tool)).trim()
        )
    }

    /// The end of the description of `exec`: plain tools first, then each namespace under its notes.
    pub fn blocks<'a>(self, declared: impl Iterator<Item = &'a Tool>) -> String {
        let mut declared: Vec<_> = declared.collect();
        declared.sort_by_key(|tool| (!tool.name.is_plain(), &tool.name));
        let mut parts = Vec::new();
        for group in declared.chunk_by(|a, b| a.name.namespace == b.name.namespace) {
            if let Some(notes) = group.iter().map(|tool| tool.notes()).find(|notes| !notes.is_empty()) {
                parts.push(format!("## {}\n{notes}", group[0].name.namespace));
            }
            parts.extend(group.iter().map(|tool| self.block(tool)));
        }
        parts.join("\n\n")
    }
}

fn output_type(tool: &Tool) -> String {
    match &tool.kind {
        ToolKind::Mcp { entry, .. } => match render(&entry.field("outputSchema"), LONGEST_TYPE).as_str() {
            UNKNOWN => "CallToolResult".into(),
            structured => format!("CallToolResult<{structured}>"),
        },
        ToolKind::Extra(extra) if extra.grammar.is_none() => extra
            .output_schema
            .as_ref()
            .map_or(UNKNOWN.into(), |schema| render(schema, LONGEST_TYPE)),
        _ => UNKNOWN.into(),
    }
}
