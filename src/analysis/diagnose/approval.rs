//! Tells whether a call to an MCP tool needs an approval. Under `codex exec` there is nobody to give one.

use std::fmt;

use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::config::{Origin, full_access};
use crate::engine::input::Hints;
use crate::engine::plan::Plan;
use crate::engine::registry::Tool;
use crate::engine::release::Frontend;

#[derive(Clone, Debug)]
pub struct Approval {
    /// The setting that asks for an approval. If there is none, the tool's annotations are the cause.
    pub mode: Option<Origin>,
    /// Whether a Guardian review decides in place of a person, so that the call may still run under `codex exec`.
    pub is_reviewed: bool,
    /// The setting that lets this one tool run without an approval.
    pub waiver: SettingsChange,
}

/// Returns `None` if a call to the tool needs no approval.
pub fn approval(plan: &Plan, tool: &Tool) -> Option<Approval> {
    let server = &tool.server()?.config;
    let entry = tool.entry()?;
    let settings = &plan.config.settings;
    let is_set_to = |key, word: &str| settings.origin(&[key]).is_some_and(|origin| origin.value == word);

    let is_exec = plan.setup.frontend() == Frontend::Exec;
    let never_asks = is_set_to("approval_policy", "never");
    if full_access(settings).is_some() && (never_asks || (is_exec && plan.setup.release.behaviour.exec_never_asks)) {
        return None;
    }

    // The tool's own mode outranks its server's, and "auto" leaves the decision to the annotations.
    let tool_mode_path = server.path(&["tools", &entry.name, "approval_mode"]);
    let server_mode = settings.origin(&server.path(&["default_tools_approval_mode"]));
    let mode = settings
        .origin(&tool_mode_path)
        .or(server_mode)
        .filter(|mode| mode.value != "auto");
    let is_needed = match mode.as_ref().and_then(|mode| mode.value.as_str()) {
        Some("approve") => false,
        Some("prompt") => true,
        Some("writes") => entry.hints.read_only != Some(true),
        _ => annotations_need_approval(plan, &entry.hints),
    };
    if !is_needed {
        return None;
    }

    Some(Approval {
        mode,
        is_reviewed: is_set_to("approvals_reviewer", "auto_review") && !never_asks,
        waiver: SettingsChange::set(&plan.config, &tool_mode_path, "approve"),
    })
}

/// Codex assumes the worst of a tool that is not read-only: a missing annotation counts as destructive or open-world.
fn annotations_need_approval(plan: &Plan, hints: &Hints) -> bool {
    if hints.read_only == Some(true) {
        return hints.destructive == Some(true) && !plan.setup.release.behaviour.read_only_outranks_destructive;
    }
    hints.destructive != Some(false) || hints.open_world != Some(false)
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_reviewed {
            f.write_str("A call needs approval, which a Guardian review gives or refuses: ")?;
        } else {
            f.write_str("A call needs approval, which codex exec cannot give: ")?;
        }
        match &self.mode {
            Some(mode) => write!(f, "{mode}."),
            None => f.write_str("its annotations do not mark it as read-only or harmless."),
        }
    }
}
