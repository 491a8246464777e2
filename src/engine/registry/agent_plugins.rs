//! The limits to which Codex holds the tools of plugins in the Agent Plugins format.

use serde_json::json;

use super::{GateStep, Reason, Tool};
use crate::engine::input::PluginFormat;
use crate::engine::wire::{Namespace, Spec, schema};

/// A larger tool loses its parameters.
const MAX_TOOL_BYTES: usize = 8000;
/// The limit on all such tools together. Each counts with its namespace.
const MAX_TOTAL_BYTES: usize = 64_000;

/// Applies both limits. A tool that does not fit leaves room for a smaller one after it.
pub fn limit(tools: &mut [Tool]) {
    let mut total_bytes = 0;
    for tool in tools.iter_mut().filter(|tool| tool.is_registered()) {
        let Some(server) = tool
            .server()
            .filter(|server| server.config.plugin_format == PluginFormat::AgentPlugins)
        else {
            continue;
        };
        if tool.spec().to_json().len() > MAX_TOOL_BYTES {
            let any_object = json!({"type": "object", "properties": {}, "additionalProperties": true});
            tool.schema = Some(schema::convert(any_object, server.rules));
            tool.steps.push(GateStep::note(Reason::ParametersDropped));
        }

        let name = tool.name.namespace.to_string();
        let description = Namespace::describe(&name, tool.namespace_text());
        let bytes = Spec::Namespace(Namespace { name, description, tools: vec![tool.spec()] })
            .to_json()
            .len();
        if total_bytes + bytes > MAX_TOTAL_BYTES {
            tool.remove(Reason::OverPluginBudget);
        } else {
            total_bytes += bytes;
        }
    }
}
