//! Checks dynamic tools against the rules by which Codex's app-server refuses them.

use std::collections::HashSet;

use super::finding::Finding;
use super::kind::DYNAMIC_TOOL_REFUSED;
use crate::engine::input::{ExtraKind, ExtraTool};
use crate::engine::plan::Plan;
use crate::engine::registry::ToolKind;

const MAX_NAME_LENGTH: usize = 128;
const MAX_NAMESPACE_LENGTH: usize = 64;
const MAX_NAMESPACE_DESCRIPTION_LENGTH: usize = 1024;
const RESERVED_NAMESPACES: &str = "api_tool browser computer container file_search image_gen multi_tool_use python \
    python_user_visible submodel_delegator terminal tool_search web";

pub fn check(plan: &Plan) -> Vec<Finding> {
    let mut names = HashSet::new();
    let mut findings = Vec::new();
    for tool in plan.tools.iter() {
        let ToolKind::Extra(extra) = &tool.kind else { continue };
        if extra.kind != ExtraKind::Dynamic {
            continue;
        }

        let is_first_of_its_name = names.insert(&extra.name);
        if let Err(problem) = validate(extra) {
            findings.push(Finding::of_tool(DYNAMIC_TOOL_REFUSED, tool, problem));
        } else if !is_first_of_its_name {
            findings.push(Finding::of_tool(
                DYNAMIC_TOOL_REFUSED,
                tool,
                "another dynamic tool has the same name",
            ));
        }
    }
    findings
}

fn validate(tool: &ExtraTool) -> Result<(), String> {
    validate_name("its name", &tool.name.name, MAX_NAME_LENGTH)?;
    if tool.name.is_plain() {
        if tool.exposure.is_deferred() {
            return Err("a deferred dynamic tool needs a namespace".into());
        }
        return Ok(());
    }

    let namespace = &*tool.name.namespace;
    validate_name("its namespace", namespace, MAX_NAMESPACE_LENGTH)?;
    if RESERVED_NAMESPACES
        .split_whitespace()
        .any(|reserved| reserved == namespace)
    {
        return Err(format!("the namespace {namespace} is reserved"));
    }
    if tool.namespace_description.chars().count() > MAX_NAMESPACE_DESCRIPTION_LENGTH {
        return Err(format!(
            "its namespace's description has over {MAX_NAMESPACE_DESCRIPTION_LENGTH} characters"
        ));
    }
    Ok(())
}

/// The message starts with `what`, such as "its namespace".
fn validate_name(what: &str, name: &str, max_length: usize) -> Result<(), String> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        return Err(format!("{what} must be made of letters, digits, _ and -"));
    }
    if name.len() > max_length {
        return Err(format!("{what} has over {max_length} characters"));
    }
    if name == "mcp" || name.starts_with("mcp__") {
        return Err(format!("{what} is reserved for MCP tools"));
    }
    Ok(())
}
