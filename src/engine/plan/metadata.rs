//! `tool_namespaces_info`, which a Responses Lite request can carry for the provider. The model does not read it.

use serde_json::{Value, json};

use super::Plan;
use crate::engine::registry::ToolKind;

impl Plan {
    pub fn tool_namespaces_info(&self) -> Option<Value> {
        let wanted = self
            .config
            .settings
            .switch("features.tool_registry.turn_metadata_includes_tool_info");
        if !wanted.value || !self.config.lite.value {
            return None;
        }
        let search_is_listed = self.search_tool().placement.listed;
        let mut info = json!({});
        for tool in self.tools.iter() {
            let (direct, nested) = (tool.placement.listed, tool.placement.nested);
            let deferred = tool.placement.indexed && search_is_listed;
            let (namespace, name) = match tool.kind {
                _ if !(direct || nested || deferred) => continue,
                ToolKind::Hosted => continue,
                ToolKind::Search(_) if direct => ("tool_search", "tool_search_tool"),
                _ => (&*tool.name.namespace, &*tool.name.name),
            };
            let source = tool.server().map_or(
                json!({"kind": "harness"}),
                |server| json!({"kind": "mcp", "server_name": server.name()}),
            );
            info[namespace]["name"] = namespace.into();
            info[namespace]["functions"][name] = json!({
                "name": name,
                "direct": direct,
                "code_mode_name": nested.then(|| tool.name.nested()),
                "deferred": deferred,
                "source": source,
            });
        }
        Some(info)
    }
}
