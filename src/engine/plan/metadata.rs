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

        let is_search_listed = self.search_tool().placement.listed;
        let mut info = json!({});
        for tool in self.tools.iter() {
            let direct = tool.placement.listed;
            let nested = tool.placement.nested;
            let deferred = tool.placement.indexed && is_search_listed;
            if !(direct || nested || deferred) {
                continue;
            }
            let (namespace, name) = match tool.kind {
                ToolKind::Hosted => continue,
                ToolKind::Search(_) if direct => ("tool_search", "tool_search_tool"),
                _ => (&*tool.name.namespace, &*tool.name.name),
            };
            let code_mode_name = if nested { Some(tool.name.nested()) } else { None };
            let source = match tool
                .server()
                .map(|server| server.name_in_codex())
                .or(tool.frontend_server())
            {
                Some(name) => json!({"kind": "mcp", "server_name": name}),
                None => json!({"kind": "harness"}),
            };
            info[namespace]["name"] = namespace.into();
            info[namespace]["functions"][name] = json!({
                "name": name,
                "direct": direct,
                "code_mode_name": code_mode_name,
                "deferred": deferred,
                "source": source,
            });
        }
        Some(info)
    }
}
