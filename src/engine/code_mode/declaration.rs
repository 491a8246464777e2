//! A tool's TypeScript declaration, and its block in the description of `exec`.

use super::typescript::{UNKNOWN, render};
use crate::engine::config::Config;
use crate::engine::registry::{Tool, ToolKind};
use crate::engine::release::Feature;

/// A type longer than this is shown as `unknown`.
const MAX_TYPE_BYTES: usize = 16_000;

/// Writes declarations within the size limit that the config sets.
#[derive(Clone, Copy)]
pub struct Declarer {
    max_input_bytes: usize,
    /// Whether an entry of `ALL_TOOLS` has its signature in a field of its own, and not in its description.
    pub(super) separates_signatures: bool,
}

impl Declarer {
    pub fn new(config: &Config) -> Self {
        Self {
            max_input_bytes: MAX_TYPE_BYTES.max(config.declaration_budget.unwrap_or(0)),
            separates_signatures: config.settings.feature(Feature::CodeModeAllToolsSchema).value,
        }
    }

    /// The type of the tool's argument.
    pub fn input_type(self, tool: &Tool) -> String {
        let server_budget = tool.server().map_or(0, |server| server.rules.budget);
        render(&tool.parameters().parse(), self.max_input_bytes.max(server_budget))
    }

    /// The line of TypeScript that declares the tool.
    pub fn signature(self, tool: &Tool) -> String {
        format!("declare const tools: {{ {} }};", self.method(tool))
    }

    /// The tool as a method of `tools`.
    pub(super) fn method(self, tool: &Tool) -> String {
        let render_types = || [self.input_type(tool), output_type(tool)];
        let [input, output] = match &tool.kind {
            // The entry remembers its types, so a later plan does not render them again.
            ToolKind::Mcp { server, entry } if tool.is_registered() => {
                entry.types((server.rules, self.max_input_bytes), render_types)
            }
            _ => render_types(),
        };
        let input = if tool.grammar().is_some() {
            "input: string".into()
        } else {
            format!("args: {input}")
        };
        format!("{}({input}): Promise<{output}>;", tool.name.nested())
    }

    /// What Codex appends to the tool's description.
    pub fn declaration(self, tool: &Tool) -> String {
        format!("\n\nexec tool declaration:\n```ts\n{}\n```", self.signature(tool))
    }

    /// The tool's section in the description of `exec`.
    pub fn block(self, tool: &Tool) -> String {
        let name = tool.name.nested();
        let joined = tool.name.joined();
        let heading = if name == joined {
            format!("### `{name}`")
        } else {
            format!("### `{name}` (`{joined}`)")
        };
        let body = format!("{}{}", tool.description(), self.declaration(tool));
        format!("{heading}\n{}", body.trim())
    }

    /// The end of the description of `exec`: the plain tools first, and then each namespace under its notes.
    pub fn blocks<'a>(self, declared: impl Iterator<Item = &'a Tool>) -> String {
        let mut declared: Vec<_> = declared.collect();
        declared.sort_by_key(|tool| (!tool.name.is_plain(), &tool.name));
        let mut sections = Vec::new();
        for members in declared.chunk_by(|left, right| left.name.namespace == right.name.namespace) {
            if let Some(notes) = members.iter().map(|tool| tool.notes()).find(|notes| !notes.is_empty()) {
                sections.push(format!("## {}\n{notes}", members[0].name.namespace));
            }
            sections.extend(members.iter().map(|tool| self.block(tool)));
        }
        sections.join("\n\n")
    }
}

fn output_type(tool: &Tool) -> String {
    match &tool.kind {
        ToolKind::Mcp { entry, .. } => match render(&entry.field("outputSchema"), MAX_TYPE_BYTES).as_str() {
            UNKNOWN => "CallToolResult".into(),
            structured => format!("CallToolResult<{structured}>"),
        },
        ToolKind::Extra(extra) if extra.grammar.is_none() => match &extra.output_schema {
            Some(schema) => render(schema, MAX_TYPE_BYTES),
            None => UNKNOWN.into(),
        },
        _ => UNKNOWN.into(),
    }
}
