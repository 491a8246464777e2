//! What Codex's app-server refuses in the dynamic tools that a client hands it.

use std::collections::HashSet;

use super::Finding;
use super::kind::DYNAMIC_TOOL_REFUSED;
use crate::engine::input::{ExtraKind, ExtraTool};
use crate::engine::plan::Plan;
use crate::engine::registry::ToolKind;

const LONGEST_NAME: usize = 128;
const LONGEST_NAMESPACE: usize = 64;
const LONGEST_NAMESPACE_DESCRIPTION: usize = 1024;
const RESERVED_NAMESPACES: &str = "api_tool browser computer container file_search image_gen multi_tool_use python \
    python_user_visible submodel_delegator terminal tool_search web";

pub fn check(plan: &Plan) -> Vec<Finding> {
    let mut names = HashSet::new();
    let findings = plan.tools.iter().filter_map(|tool| {
        let ToolKind::Extra(extra) = &tool.kind else {
            return None;
        };
        let is_repeat = extra.kind == ExtraKind::Dynamic && !names.insert(&extra.name);
        let fault = fault(extra).or(is_repeat.then(|| "another dynamic tool has the same name".into()))?;
        (extra.kind == ExtraKind::Dynamic).then(|| Finding::of_tool(DYNAMIC_TOOL_REFUSED, tool, fault))
    });
    findings.collect()
}

fn fault(tool: &ExtraTool) -> Option<String> {
    let namespace = &*tool.name.namespace;
    if let Some(fault) = name_fault(&tool.name.name, LONGEST_NAME) {
        Some(format!("its name {fault}"))
    } else if tool.name.is_plain() {
        tool.exposure
            .is_deferred()
            .then(|| "a deferred dynamic tool needs a namespace".into())
    } else if let Some(fault) = name_fault(namespace, LONGEST_NAMESPACE) {
        Some(format!("its namespace {fault}"))
    } else if RESERVED_NAMESPACES
        .split_whitespace()
        .any(|reserved| reserved == namespace)
    {
        Some(format!("the namespace {namespace} is reserved"))
    } else {
        (tool.namespace_description.chars().count() > LONGEST_NAMESPACE_DESCRIPTION)
            .then(|| format!("its namespace's description has over {LONGEST_NAMESPACE_DESCRIPTION} characters"))
    }
}

fn name_fault(name: &str, longest: usize) -> Option<String> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        Some("must be made of letters, digits, _ and -".into())
    } else if name.len() > longest {
        Some(format!("has over {longest} characters"))
    } else {
        (name == "mcp" || name.starts_with("mcp__")).then(|| "is reserved for MCP tools".into())
    }
}
